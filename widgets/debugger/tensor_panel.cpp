#include "widgets/debugger/tensor_panel.h"

#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/tensor_view/tensor_view.h"

#include <QHeaderView>
#include <QtWidgets>

namespace graphloupe {
namespace {

constexpr int operandRows = 4;

/// Also an input's default, for as long as there is no run to say what the input holds.
const Datum* storedValue(const Model& model, ValueId value) {
    return model[value].constant ? &*model[value].constant : constantOf(model, value);
}

bool isLeftOut(const Datum& stored) {
    return stored.isTensor() && stored.tensor().isMissing();
}

QList<TensorView::Badge> badgesOf(const DebugSession& session, ValueId value, const ValueSummary& summary) {
    if (summary.replaced) {
        return {{TensorPanel::tr("replaced"), TensorPanel::tr("You put this in place of what the model computes.")}};
    }
    if (session.derivedValues().contains(value)) {
        return {
            {TensorPanel::tr("from replaced"), TensorPanel::tr("This was computed from a value that you replaced.")}};
    }
    if (summary.madeUp) {
        return {{TensorPanel::tr("random weights"),
                 TensorPanel::tr(
                     "This is, or was computed from, random numbers in place of a weight that the file left out.")}};
    }
    if (session.isGenerated(value)) {
        return {{TensorPanel::tr("generated"),
                 TensorPanel::tr("This input was generated. Give your own in the Inputs panel.")}};
    }
    return {};
}

} // namespace

TensorPanel::TensorPanel(DebugSession& session, QAction* loadWeights, QList<QAction*> runActions)
    : SessionPanel(session), stopMessage_(plainLabel()), operands_(makeValueList(tr("Inputs and outputs"), {})),
      runRow_(new QWidget), run_(new QSpinBox), view_(new TensorView),
      pin_(iconButton("pin", tr("Keep showing this value when the selection changes"))),
      compute_(new QAction(tr("Run Up to Here"), this)), loadWeights_(loadWeights), runActions_(std::move(runActions)) {
    buildLayout();
    followRun();
    connect(&session.document(), &Document::selectionChanged, this, [this] {
        picked_ = {};
        Q_EMIT valueChanged();
        if (!pin_->isChecked()) {
            invalidate();
        }
    });
    connect(&session.document(), &Document::modelChanged, this, [this] {
        view_->markStale();
        local_ = {};
    });
    connect(&session.document(), &Document::modelReplaced, this, [this] { pin_->setChecked(false); });
    connect(theme::notifier(), &theme::Notifier::changed, this, [this] {
        local_ = {};
        invalidate();
    });
    connect(pin_, &QToolButton::toggled, this, &TensorPanel::invalidate);
    connect(compute_, &QAction::triggered, this, &TensorPanel::compute);
    connect(run_, &QSpinBox::valueChanged, this, &TensorPanel::showRun);
    connect(operands_, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* row) {
        picked_ = valueOf(row);
        Q_EMIT valueChanged();
        invalidate();
    });
    connect(operands_, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* row) {
        const NodeId producer = session_.model()[valueOf(row)].producer;
        producer ? session_.document().navigation().goTo(producer)
                 : session_.document().navigation().goTo(valueOf(row));
    });
    connect(view_, &TensorView::notice, this, [this](const QString& message, bool isError) {
        session_.tell(message, isError ? Severity::Error : Severity::Note);
    });
}

void TensorPanel::buildLayout() {
    stopMessage_->setObjectName("stopMessage");
    stopMessage_->setWordWrap(true);
    stopMessage_->setContentsMargins(8, 6, 8, 4);
    stopMessage_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    stopMessage_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    theme::setLook(stopMessage_, theme::Look::Error);
    operands_->setHeaderHidden(true);
    operands_->header()->setSectionResizeMode(2, QHeaderView::Fixed);
    operands_->setColumnWidth(2, fontMetrics().horizontalAdvance("-0.1234 to 0.1234") + 20);
    operands_->setStyleSheet("QTreeView::item { padding: 1px 2px; }");
    operands_->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(operands_, &QWidget::customContextMenuRequested, this, [this](QPoint point) {
        picked_ = valueOf(operands_->currentItem());
        Q_EMIT valueChanged();
        if (!actions().isEmpty()) {
            QMenu::exec(actions(), operands_->mapToGlobal(point));
        }
    });

    pin_->setCheckable(true);

    view_->addTool(pin_);
    QToolButton* detach = iconButton("pop-out", tr("Open in a window of its own"));
    connect(detach, &QToolButton::clicked, this, &TensorPanel::popOut);
    view_->addTool(detach);
    run_->setAccessibleName(tr("Iteration or call"));
    auto* runLayout = new QHBoxLayout(runRow_);
    runLayout->setContentsMargins(8, 4, 8, 2);
    runLayout->addWidget(plainLabel(run_->accessibleName()));
    runLayout->addWidget(run_, 1);
    auto* line = new QFrame;
    theme::setLook(line, theme::Look::Bar);
    line->setFixedHeight(1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    for (QWidget* part : std::initializer_list<QWidget*>{stopMessage_, operands_, line, runRow_}) {
        layout->addWidget(part);
    }
    layout->addWidget(view_, 1);
}

ValueId TensorPanel::pickedValue() const {
    return isVisible() && session_.model().contains(picked_) ? picked_ : ValueId();
}

ValueId TensorPanel::shownValue() const {
    return isVisible() && session_.model().contains(shown_) ? shown_ : ValueId();
}

void TensorPanel::refresh() {
    const Model& model = session_.model();
    const Selection selection = pin_->isChecked() && model.contains(shown_)
                                    ? Selection::of(shown_)
                                    : session_.document().navigation().selection();
    std::vector<ListedValue> values = operandsOf(model, selection.nodes);
    for (ListedValue& operand : values) {
        operand.asReturned = operand.icon != "output" && selection.node() && selection.node() == session_.state().node;
    }
    for (const ValueId value : selection.values) {
        values.push_back({value, "value", std::ranges::count(model[model.entry].outputs, value) > 0});
    }
    showStopMessage(selection);
    fillValueList(operands_, session_, values, context(), [=, this](const std::vector<ValueSummary>& summaries) {
        operands_->setVisible(!values.empty() && !selection.value());
        if (values.empty()) {
            shown_ = {};
            local_ = {};
            runRow_->hide();
            view_->showMessage({}, tr("Select an edge, a node or a weight to see its tensor."));
        } else {
            const std::size_t index = mostTelling(values, summaries);
            const QSignalBlocker quiet(operands_);
            operands_->setFixedHeight(operands_->sizeHintForRow(0) * operandRows + 2 * operands_->frameWidth());
            operands_->setCurrentItem(operands_->topLevelItem(static_cast<int>(index)));
            showValue(values[index], summaries[index]);
        }
        Q_EMIT valueChanged();
    });
}

void TensorPanel::showStopMessage(const Selection& selection) {
    const RunState& state = session_.state();
    const bool concerns = !state.node || selection.node() == state.node;
    stopMessage_->setVisible(session_.isAtRest() && concerns && state.status == RunStatus::Failed);
    stopMessage_->setText(displayText(state.message).left(600));
}

// What the user clicked, or stopped the run, or the node has made, or else what it has most recently been given.
std::size_t TensorPanel::mostTelling(const std::vector<ListedValue>& values,
                                     const std::vector<ValueSummary>& summaries) const {
    const auto rank = [&](std::size_t i) {
        const auto& [value, icon, asReturned] = values[i];
        const bool exists = summaries[i].exists;
        const NodeId producer = session_.model()[value].producer;
        const Datum* stored = storedValue(session_.model(), value);
        const bool isLargeWeight = stored && stored->isTensor() && stored->tensor().sizes.size() > 1;
        return std::tuple(value == picked_, exists && value == session_.state().value, exists && icon == "output",
                          exists && icon == "input", exists && icon == "input" && producer ? producer.index + 1 : 0,
                          isLargeWeight, icon == "output");
    };
    return std::ranges::max(std::views::iota(std::size_t{0}, values.size()), {}, rank);
}

void TensorPanel::showValue(const ListedValue& listed, const ValueSummary& summary) {
    const ValueId value = shown_ = listed.value;
    const Datum* stored = constantOf(session_.model(), value);
    const bool isAsStored = stored && stored->isTensor() && !isLeftOut(*stored) && !summary.replaced;
    offerEarlierRuns(isAsStored ? ValueId() : value);
    if (!summary.exists || isAsStored) {
        showWithoutRun(value);
        return;
    }
    local_ = {};
    view_->setSource(session_.sourceOf(session_.refer(value, listed.asReturned)), valueName(session_.model(), value),
                     badgesOf(session_, value, summary));
    if (value == session_.state().value || session_.state().isAfterNode ||
        session_.state().status == RunStatus::Failed) {
        view_->revealNonFinite();
    }
}

void TensorPanel::showWithoutRun(ValueId value) {
    const Model& model = session_.model();
    const QString name = valueName(model, value);
    const Datum* stored = storedValue(model, value);
    if (stored && !isLeftOut(*stored) && !(session_.isRunning() && session_.isReplaced(value))) {
        const std::pair wanted(value, session_.document().snapshot());
        if (std::exchange(local_, wanted) != wanted) {
            view_->setSource(localSource(*stored), name);
        }
        return;
    }
    local_ = {};
    if (stored && isLeftOut(*stored)) {
        view_->showMessage(
            name,
            session_.choices().weights.empty()
                ? tr("The file has no data for this weight. A run uses random numbers, unless you load it.")
                : tr("The file has no data for this weight. It shows once a run has used it."),
            loadWeights_);
    } else if (session_.isRunning()) {
        view_->showMessage(name, tr("Running…"));
    } else if (model[value].role == Value::Role::Undefined) {
        view_->showMessage(name, tr("Nothing in the model defines this value."));
    } else if (session_.state().status == RunStatus::Failed || session_.state().status == RunStatus::Finished) {
        view_->showMessage(name, tr("The run did not compute this value."));
    } else {
        view_->showMessage(name, tr("This value has not been computed yet."), compute_);
    }
}

void TensorPanel::popOut() {
    auto* panel = new TensorPanel(session_, loadWeights_, runActions_);
    panel->addActions(runActions_);
    panel->shown_ = shown_;
    panel->view_->setPage(view_->page());
    panel->pin_->setChecked(true);
    panel->setParent(this, Qt::Window);
    panel->setAttribute(Qt::WA_DeleteOnClose);
    panel->setBackgroundRole(QPalette::Base);
    panel->setAutoFillBackground(true);
    panel->setWindowTitle(session_.document().title());
    panel->resize(900, 700);
    panel->show();
}

void TensorPanel::compute() {
    const Value& value = session_.model()[shown_];
    const std::vector<NodeId>& nodes = session_.model()[value.graph].nodes;
    const NodeId target = value.producer || nodes.empty() ? value.producer : nodes.front();
    session_.command([target, after = static_cast<bool>(value.producer)](
                         RunClient& client) { target ? client.runToNode(target, after) : client.resume(); },
                     false);
}

void TensorPanel::offerEarlierRuns(ValueId value) {
    const auto offer = [this](std::int64_t last) {
        const QSignalBlocker quiet(run_);
        run_->setRange(0, static_cast<int>(std::min<std::int64_t>(last, INT_MAX)));
        run_->setValue(run_->maximum());
        run_->setSuffix(tr(" of 0 … %1").arg(last));
        runRow_->setVisible(last > 0);
    };
    const Model& model = session_.model();
    const RunState& state = session_.state();
    const GraphId graph = value && session_.isAtRest() ? model[value].graph : GraphId();
    const auto frame = std::ranges::find(state.stack, graph, &StackFrame::graph);
    if (frame != state.stack.end() || !graph || graph == model.entry || model[graph].nodes.empty()) {
        offer(frame == state.stack.end() ? 0 : frame->ordinal);
        return;
    }
    const std::uint64_t count = std::min<std::uint64_t>(state.position - state.first, 50'000);
    session_.client().timeline(state.position - count, count, model[graph].nodes.front(), context(),
                               [offer, position = state.position](Reply<std::vector<TimelineStep>> reply) {
                                   std::erase_if(reply.value,
                                                 [&](const TimelineStep& step) { return step.position >= position; });
                                   offer(reply.value.empty() ? 0 : reply.value.back().frame.ordinal);
                               });
}

void TensorPanel::showRun(int ordinal) {
    if (!session_.isAtRest() || !session_.model().contains(shown_)) {
        return;
    }
    const ValueRef reference{shown_, ordinal};
    session_.client().summarize(
        {reference}, context(), [this, reference](const Reply<std::vector<ValueSummary>>& reply) {
            const QString name = valueName(session_.model(), reference.value);
            if (reply.error.empty() && reply.value[0].exists) {
                view_->setSource(session_.sourceOf(reference), name,
                                 badgesOf(session_, reference.value, reply.value[0]));
            } else {
                view_->showMessage(name, reply.error.empty() ? tr("This value was not computed then.")
                                                             : displayText(reply.error));
            }
        });
}

} // namespace graphloupe
