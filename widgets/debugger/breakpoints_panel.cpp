#include "widgets/debugger/breakpoints_panel.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/tensor_view/number_text.h"

#include <QtWidgets>

namespace graphloupe {
namespace {

using Kind = Breakpoint::Kind;

struct KindText {
    const char* title;
    /// What to type for it, or null.
    const char* hint;
};

// In the order of Breakpoint::Kind.
constexpr std::array<KindText, 9> kinds{{
    {QT_TR_NOOP("Node"), QT_TR_NOOP("Name, or the selected node")},
    {QT_TR_NOOP("Operator"), QT_TR_NOOP("Conv")},
    {QT_TR_NOOP("Name pattern"), QT_TR_NOOP("*layer.3*attention*")},
    {QT_TR_NOOP("NaN appears"), nullptr},
    {QT_TR_NOOP("Inf appears"), nullptr},
    {QT_TR_NOOP("Magnitude above"), QT_TR_NOOP("1e4")},
    {QT_TR_NOOP("Beyond float16's range"), nullptr},
    {QT_TR_NOOP("All zeros"), nullptr},
    {QT_TR_NOOP("Shape differs from the declared one"), nullptr},
}};

QStringList describe(const Model& model, const Breakpoint& breakpoint) {
    QString title = BreakpointsPanel::tr(kinds[static_cast<std::size_t>(breakpoint.kind)].title);
    if (breakpoint.kind == Kind::Magnitude) {
        title += ' ' + numberText(breakpoint.limit);
    }
    const QString place = breakpoint.kind == Kind::Operator || breakpoint.kind == Kind::Pattern
                              ? displayText(breakpoint.text)
                          : !breakpoint.node                ? BreakpointsPanel::tr("any node")
                          : model.contains(breakpoint.node) ? nodeName(model, breakpoint.node)
                                                            : BreakpointsPanel::tr("a deleted node");
    return {title, place};
}

} // namespace

BreakpointsPanel::BreakpointsPanel(DebugSession& session)
    : SessionPanel(session), kind_(new QComboBox), text_(new QLineEdit),
      selectedOnly_(new QCheckBox(tr("Selected node only"))),
      list_(makeList(tr("Breakpoints"), {tr("Stop on"), tr("Where")},
                     tr("Press F9 on a node, or add a condition above."))) {
    for (const KindText& kind : kinds) {
        kind_->addItem(tr(kind.title));
    }
    kind_->setAccessibleName(tr("Kind of breakpoint"));
    kind_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    kind_->setMinimumContentsLength(16);
    kind_->view()->setMinimumWidth(kind_->view()->sizeHintForColumn(0) + 24);
    text_->setAccessibleName(tr("Node, operator, pattern or limit"));
    list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
    list_->setColumnWidth(0, 36 * fontMetrics().horizontalAdvance('0'));
    auto* addButton = new QPushButton(tr("Add"));
    auto* removeButton = new QPushButton(tr("Remove"));
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(8, 6, 8, 0);
    for (QWidget* part : std::initializer_list<QWidget*>{kind_, text_, selectedOnly_, addButton, removeButton}) {
        bar->addWidget(part, part == text_ ? 1 : 0);
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addLayout(bar);
    layout->addWidget(list_);
    adaptToKind();

    removeOnDelete(list_, [this] { removeSelected(); });
    connect(kind_, &QComboBox::currentIndexChanged, this, &BreakpointsPanel::adaptToKind);
    connect(text_, &QLineEdit::returnPressed, this, &BreakpointsPanel::add);
    connect(addButton, &QPushButton::clicked, this, &BreakpointsPanel::add);
    connect(removeButton, &QPushButton::clicked, this, &BreakpointsPanel::removeSelected);
    connect(&session, &DebugSession::breakpointsChanged, this, &BreakpointsPanel::invalidate);
    connect(list_, &QTreeWidget::itemChanged, this, [this](QTreeWidgetItem* row) {
        auto breakpoints = session_.breakpoints();
        breakpoints[list_->indexOfTopLevelItem(row)].enabled = row->checkState(0) == Qt::Checked;
        session_.setBreakpoints(std::move(breakpoints));
    });
    connect(list_, &QTreeWidget::itemActivated, this, [this](QTreeWidgetItem* row) {
        const NodeId node = session_.breakpoints()[list_->indexOfTopLevelItem(row)].breakpoint.node;
        if (session_.model().contains(node)) {
            session_.document().navigation().goTo(node);
        }
    });
}

void BreakpointsPanel::adaptToKind() {
    const char* hint = kinds[kind_->currentIndex()].hint;
    text_->clear();
    text_->setEnabled(hint != nullptr);
    text_->setPlaceholderText(hint ? tr(hint) : QString());
    selectedOnly_->setVisible(static_cast<Kind>(kind_->currentIndex()) >= Kind::Nan);
}

Breakpoint BreakpointsPanel::entered() const {
    Breakpoint breakpoint{static_cast<Kind>(kind_->currentIndex())};
    const std::string text = text_->text().trimmed().toStdString();
    if (breakpoint.kind == Kind::Node ? text.empty() : !selectedOnly_->isHidden() && selectedOnly_->isChecked()) {
        breakpoint.node = session_.document().navigation().selection().node();
        if (!breakpoint.node) {
            fail("Select one node for the breakpoint.");
        }
    } else if (breakpoint.kind == Kind::Node) {
        breakpoint.node = findNode(session_.model(), text);
    }
    if (breakpoint.kind == Kind::Magnitude) {
        breakpoint.limit = parseDouble(text).value_or(-1);
        if (!(breakpoint.limit >= 0)) {
            fail("The limit must be a number, such as 1e4.");
        }
    } else if (breakpoint.kind == Kind::Operator || breakpoint.kind == Kind::Pattern) {
        if (text.empty()) {
            fail("Type the operator or the pattern to stop on.");
        }
        breakpoint.text = text;
    }
    return breakpoint;
}

void BreakpointsPanel::add() {
    try {
        const Breakpoint breakpoint = entered();
        auto breakpoints = session_.breakpoints();
        std::erase_if(breakpoints, [&](const auto& listed) { return listed.breakpoint == breakpoint; });
        breakpoints.push_back({breakpoint});
        session_.setBreakpoints(std::move(breakpoints));
        text_->clear();
    } catch (const Error& error) {
        session_.tell(displayText(error.what()), Severity::Error);
    }
}

void BreakpointsPanel::removeSelected() {
    std::vector<DebugSession::ListedBreakpoint> kept;
    for (int row = 0; row < std::ssize(session_.breakpoints()); ++row) {
        if (row >= list_->topLevelItemCount() || !list_->topLevelItem(row)->isSelected()) {
            kept.push_back(session_.breakpoints()[row]);
        }
    }
    list_->clear();
    session_.setBreakpoints(std::move(kept));
}

void BreakpointsPanel::refresh() {
    const QSignalBlocker quiet(list_);
    const int current = list_->indexOfTopLevelItem(list_->currentItem());
    list_->clear();
    for (const auto& [breakpoint, enabled] : session_.breakpoints()) {
        auto* row = new QTreeWidgetItem(list_, describe(session_.model(), breakpoint));
        row->setCheckState(0, enabled ? Qt::Checked : Qt::Unchecked);
    }
    list_->setCurrentItem(list_->topLevelItem(current));
}

} // namespace graphloupe
