#include "widgets/debugger/call_stack_panel.h"

#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/value_list.h"

#include <QtWidgets>

namespace graphloupe {

CallStackPanel::CallStackPanel(DebugSession& session)
    : SessionPanel(session),
      frames_(makeList(tr("Call stack"), {tr("Graph"), tr("Iteration"), tr("Operator"), tr("Node")},
                       tr("The call stack shows while a run is paused."))),
      values_(makeValueList(tr("Inputs and outputs of the graph"), {})) {
    frames_->header()->setSectionResizeMode(QHeaderView::Stretch);
    auto* splitter = new QSplitter;
    splitter->addWidget(frames_);
    splitter->addWidget(values_);
    splitter->setHandleWidth(1);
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
        new QTreeWidgetItem(frames_, {displayText(graphLabel(model, frame.graph)),
                                      frame.iteration < 0 ? QString() : QString::number(frame.iteration),
                                      frame.node ? displayText(model[frame.node].op) : QString(),
                                      frame.node ? nodeName(model, frame.node) : QString()});
    }
    frames_->setCurrentItem(frames_->topLevelItem(static_cast<int>(session_.selectedFrame())));
    const Graph& graph = model[stack.empty() ? model.entry : stack[session_.selectedFrame()].graph];
    std::vector<ListedValue> values;
    for (const auto& [ids, icon] : {std::pair(&graph.inputs, "input"), std::pair(&graph.outputs, "output")}) {
        for (const ValueId value : *ids | std::views::take(100)) {
            if (value) {
                values.push_back({value, icon, ids == &graph.outputs});
            }
        }
    }
    fillValueList(values_, session_, values, context());
}

} // namespace graphloupe
