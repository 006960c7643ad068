#include "widgets/debugger/profile_panel.h"

#include "widgets/common/plain_text.h"
#include "widgets/debugger/profile_table.h"
#include "widgets/theme/theme.h"

#include <QtWidgets>

namespace graphloupe {
namespace {

using ProfileView = ProfileTable::View;
using ProfileColumn = ProfileTable::Column;

/// Makes its texts only when they are shown, since a model may have 100,000 nodes.
class ProfileItem : public QTreeWidgetItem {
public:
    ProfileItem(const ProfileTable& table, const ProfileTable::Row& row) : row(row), table_(table) {
        setChildIndicatorPolicy(ProfileTable::partsOf(row).empty() ? DontShowIndicator : ShowIndicator);
    }

    QVariant data(int index, int role) const override {
        const auto column = static_cast<ProfileColumn>(index);
        switch (role) {
        case Qt::DisplayRole: return table_.text(row, column);
        case Qt::ToolTipRole: return plainToolTip(table_.description(row));
        case Qt::TextAlignmentRole: return QVariant::fromValue(ProfileTable::alignmentOf(column));
        case Qt::ForegroundRole:
            return column == ProfileColumn::Range && ProfileTable::hasNonFinite(row) ? theme::color(theme::Color::Error)
                                                                                     : QVariant();
        default: return {};
        }
    }

    bool operator<(const QTreeWidgetItem& other) const override {
        return table_.isLess(row, static_cast<const ProfileItem&>(other).row,
                             static_cast<ProfileColumn>(treeWidget()->sortColumn()));
    }

    const ProfileTable::Row row;

private:
    const ProfileTable& table_;
};

QList<QTreeWidgetItem*> profileItems(const ProfileTable& table, const std::vector<ProfileTable::Row>& rows) {
    QList<QTreeWidgetItem*> items;
    for (const ProfileTable::Row& row : rows) {
        items << new ProfileItem(table, row);
    }
    return items;
}

QString pathOfItem(const QTreeWidgetItem* item) {
    return item ? pathOfItem(item->parent()) + '\n' + item->text(0) : QString();
}

} // namespace

ProfilePanel::ProfilePanel(DebugSession& session, const QList<QAction*>& overlays)
    : SessionPanel(session), view_(new QComboBox), summary_(plainLabel()),
      list_(makeList(tr("Profile"), {}, tr("Run the model to see where its time and memory go."))) {
    view_->setAccessibleName(tr("Profile view"));
    view_->addItems(
        {tr("Time by node"), tr("Time by operator"), tr("Time by group"), tr("Peak memory"), tr("Output ranges")});
    view_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    auto* onNodes = new QToolButton;
    onNodes->setText(tr("On Nodes"));
    onNodes->setToolTip(tr("Show a measure on the nodes of the canvas"));
    onNodes->setPopupMode(QToolButton::InstantPopup);
    onNodes->setMenu(new QMenu(onNodes));
    onNodes->menu()->addActions(overlays);
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(8, 4, 8, 2);
    bar->addWidget(view_);
    bar->addStretch();
    bar->addWidget(onNodes);

    summary_->setObjectName("profileSummary");
    summary_->setWordWrap(true);
    summary_->setContentsMargins(8, 0, 8, 2);
    theme::setLook(summary_, theme::Look::Muted);

    list_->setIndentation(fontMetrics().height() * 3 / 4);
    shortenNamesIn(*list_, 0);
    list_->header()->setStretchLastSection(false);
    list_->viewport()->installEventFilter(this);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(bar);
    layout->addWidget(summary_);
    layout->addWidget(list_, 1);
    showTable(std::make_shared<ProfileTable>());
    followRun();

    connect(view_, &QComboBox::currentIndexChanged, this, &ProfilePanel::invalidate);
    connect(list_, &QTreeWidget::itemExpanded, this, &ProfilePanel::fillParts);
    connect(list_, &QTreeWidget::itemCollapsed, this,
            [this](const QTreeWidgetItem* item) { opened_.remove(pathOfItem(item)); });
    connect(list_, &QTreeWidget::itemSelectionChanged, this, [this] {
        const auto* item = static_cast<ProfileItem*>(list_->selectedItems().value(0));
        const auto goTo = [this](auto element) {
            if (session_.model().contains(element)) {
                session_.document().navigation().goTo(element);
            }
        };
        if (item) {
            item->row.alive ? goTo(item->row.alive->value) : goTo(item->row.timed->sum.node);
        }
    });
}

void ProfilePanel::refresh() {
    summing_.cancel();
    const auto view = static_cast<ProfileView>(view_->currentIndex());
    if (!session_.isAtRest()) {
        return showTable(std::make_shared<ProfileTable>(view));
    }
    const auto showMessage = [this, view](const QString& message) {
        showTable(std::make_shared<ProfileTable>(view));
        summary_->setText(message);
        summary_->show();
    };
    if (list_->topLevelItemCount() == 0) {
        showMessage(tr("Measuring…"));
    }
    session_.client().measure({.withStatistics = true}, context(), [=, this](Reply<RunProfile> reply) {
        if (!reply.error.empty()) {
            return showMessage(displayText(reply.error));
        }
        summing_.start(
            [view, model = session_.document().snapshot(),
             profile = std::move(reply.value)](Progress& progress) mutable {
                return std::make_shared<const ProfileTable>(view, std::move(model), std::move(profile), progress);
            },
            [this](const std::shared_ptr<const ProfileTable>& table) { showTable(table); }, showMessage);
    });
}

void ProfilePanel::showTable(const std::shared_ptr<const ProfileTable>& table) {
    const bool isOtherView = !table_ || table_->view() != table->view();
    {
        const QSignalBlocker quiet(list_);
        list_->setSortingEnabled(false);
        list_->clear();
        table_ = table;
        list_->addTopLevelItems(profileItems(*table_, table_->rows()));
    }
    if (isOtherView) {
        setUpColumns();
    }
    list_->setSortingEnabled(true);
    if (table_->view() == ProfileView::Groups) {
        reopenParts(list_->invisibleRootItem());
    }
    const bool showsRandom = table_->view() == ProfileView::Ranges && !session_.state().madeUpWeights.empty();
    summary_->setText(showsRandom ? tr("These ranges come from random weights") : table_->summary());
    summary_->setToolTip(plainToolTip(table_->explanation()));
    summary_->setVisible(!summary_->text().isEmpty());
}

void ProfilePanel::setUpColumns() {
    list_->setColumnCount(ProfileTable::columnCount);
    for (int index = 0; index < ProfileTable::columnCount; ++index) {
        const auto column = static_cast<ProfileColumn>(index);
        list_->headerItem()->setText(index, table_->title(column));
        // Not at the right like the numbers, where the sort arrow would cover the title.
        const bool isAtRight = ProfileTable::alignmentOf(column).testFlag(Qt::AlignRight);
        list_->headerItem()->setTextAlignment(index, isAtRight ? Qt::AlignCenter : ProfileTable::alignmentOf(column));
    }
    list_->setRootIsDecorated(table_->view() == ProfileView::Groups);
    list_->header()->setSortIndicator(static_cast<int>(table_->columns().front()), Qt::DescendingOrder);
    fitColumns();
}

void ProfilePanel::fitColumns() {
    const QFontMetrics metrics = list_->fontMetrics();
    const int padding = 3 * metrics.horizontalAdvance('0');
    QHeaderView* header = list_->header();
    header->setSectionResizeMode(0, QHeaderView::Stretch);
    std::array<bool, ProfileTable::columnCount> isShown{true};
    // Names get more of a wide panel.
    const int total = list_->viewport()->width();
    int room = total - std::max(17 * metrics.horizontalAdvance('0'), total / 4);
    for (const ProfileColumn column : table_->columns()) {
        const int index = static_cast<int>(column);
        const int width = std::max(metrics.horizontalAdvance(ProfileTable::widestText(column)),
                                   metrics.horizontalAdvance(table_->title(column)) + 2 * metrics.height()) +
                          padding;
        room -= width;
        isShown[index] = room >= 0 || column == table_->columns().front();
        header->setSectionHidden(index, !isShown[index]);
        header->resizeSection(index, width);
    }
    for (int index = 0; index < ProfileTable::columnCount; ++index) {
        header->setSectionHidden(index, !isShown[index]);
    }
}

bool ProfilePanel::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::Resize && table_) {
        fitColumns();
    }
    return SessionPanel::eventFilter(watched, event);
}

void ProfilePanel::fillParts(QTreeWidgetItem* item) {
    opened_.insert(pathOfItem(item));
    if (item->childCount() == 0) {
        item->addChildren(profileItems(*table_, ProfileTable::partsOf(static_cast<ProfileItem*>(item)->row)));
        reopenParts(item);
    }
}

void ProfilePanel::reopenParts(QTreeWidgetItem* item) {
    for (int index = 0; index < item->childCount(); ++index) {
        QTreeWidgetItem* part = item->child(index);
        const bool hasParts = part->childIndicatorPolicy() == QTreeWidgetItem::ShowIndicator;
        // A group that is all there is tells nothing while it is closed.
        if (hasParts && (item->childCount() == 1 || opened_.contains(pathOfItem(part)))) {
            part->setExpanded(true);
        }
    }
}

} // namespace graphloupe
