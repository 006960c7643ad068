#include "widgets/debugger/call_stack_panel.h"

#include "core/analysis/graph_titles.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/value_list.h"

#include <QtWidgets>

#include <ranges>
#include <set>

namespace graphloupe {
namespace {

constexpr std::size_t mostOfEachSort = 100;

/// Whether a node that has yet to finish reads it.
bool isStillNeeded(const DebugSession& session, ValueId value, const StackFrame& frame) {
    const Model& model = session.model();
    const std::vector<RunState::Mark>& marks = session.state().marks;
    return std::ranges::any_of(model[value].uses, [&](const Use& use) {
        const NodeId user = ancestorIn(model, use.node ? use.node : model[use.graph].owner, frame.graph);
        return user &&
               (user == frame.node || user.index >= marks.size() || marks[user.index] == RunState::Mark::NotRun);
    });
}

/// The graph's inputs, then the results that are still needed with the newest first, then its outputs.
std::vector<ListedValue> liveValues(const DebugSession& session, const StackFrame& frame) {
    const Model& model = session.model();
    const Graph& graph = model[frame.graph];
    std::vector<ListedValue> values;
    for (const ValueId input : graph.inputs | std::views::take(mostOfEachSort)) {
        values.push_back({input, "input"});
    }
    const std::set<ValueId> outputs(graph.outputs.begin(), graph.outputs.end());
    const std::size_t most = frame.node ? values.size() + mostOfEachSort : 0;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend() && values.size() < most; ++node) {
        for (const ValueId value : model[*node].outputs) {
            if (session.hasValue(value) && !outputs.contains(value) && !constantOf(model, value) &&
                isStillNeeded(session, value, frame)) {
                values.push_back({value, "value"});
            }
        }
    }
    for (const ValueId output : graph.outputs | std::views::take(mostOfEachSort)) {
        if (output) {
            values.push_back({output, "output", true});
        }
    }
    return values;
}

} // namespace

CallStackPanel::CallStackPanel(DebugSession& session)
    : SessionPanel(session),
      frames_(makeList(tr("Call stack"), {tr("Graph"), tr("Iteration"), tr("Operator"), tr("Node")},
                       tr("The call stack shows while a run is paused."))),
      values_(makeValueList(tr("Live values"), {})) {
    frames_->header()->setSectionResizeMode(QHeaderView::Stretch);
    frames_->header()->setStretchLastSection(false);
    frames_->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    shortenNamesIn(*frames_, 0);
    shortenNamesIn(*frames_, 3);
    auto* splitter = new QSplitter;
    splitter->addWidget(frames_);
    splitter->addWidget(values_);
    splitter->setHandleWidth(1);
    splitter->setSizes({4000, 5000});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(splitter);
    followRun();
    connect(frames_, &QTreeWidget::currentItemChanged, this,
            [this](QTreeWidgetItem* row) { chooseFrame(frames_->indexOfTopLevelItem(row)); });
    connect(values_, &QTreeWidget::itemClicked, this, [this](const QTreeWidgetItem* row) {
        session_.document().navigation().select(Selection::of(valueOf(row)));
    });
}

void CallStackPanel::chooseFrame(int index) {
    if (index < 0 || !session_.isAtRest() || index >= std::ssize(session_.state().stack)) {
        return;
    }
    session_.selectFrame(index);
    if (const NodeId node = session_.state().stack[index].node) {
        session_.document().navigation().goTo(node);
    }
}

void CallStackPanel::refresh() {
    const Model& model = session_.model();
    const std::vector<StackFrame> stack = session_.isAtRest() ? session_.state().stack : std::vector<StackFrame>();
    const QSignalBlocker quiet(frames_);
    frames_->clear();
    for (const StackFrame& frame : stack) {
        new QTreeWidgetItem(frames_, {displayText(graphTitle(model, frame.graph)),
                                      frame.iteration < 0 ? QString() : QString::number(frame.iteration),
                                      frame.node ? displayText(model[frame.node].op) : QString(),
                                      frame.node ? nodeName(model, frame.node) : QString()});
    }
    frames_->setCurrentItem(frames_->topLevelItem(static_cast<int>(session_.selectedFrame())));
    const StackFrame frame = stack.empty() ? StackFrame{model.entry} : stack[session_.selectedFrame()];
    fillValueList(values_, session_, liveValues(session_, frame), context());
}

} // namespace graphloupe
