#include "widgets/debugger/canvas_link.h"

#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "widgets/canvas/canvas.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/value_list.h"
#include "widgets/tensor_view/number_text.h"

namespace graphloupe {
namespace {

std::vector<ValueId> madeUpValues(const Model& model, const RunState& state) {
    std::vector<ValueId> values = state.generatedInputs;
    const std::unordered_set<std::string_view> names(state.madeUpWeights.begin(), state.madeUpWeights.end());
    for (ValueId value{0}; !names.empty() && value.index < model.valueLimit(); ++value.index) {
        if (model.contains(value) && model[value].constant &&
            (names.contains(model[value].name) || names.contains(sourceName(model, value)))) {
            values.push_back(value);
        }
    }
    return values;
}

} // namespace

CanvasLink::CanvasLink(DebugSession& session, Canvas& canvas)
    : session_(session), canvas_(canvas), literals_(session, canvas) {
    canvas.setValueReader(
        {std::bind_front(&EdgeLiterals::textOf, &literals_), std::bind_front(peekValue, std::ref(session))});
    connect(&session, &DebugSession::replacementsChanged, this, &CanvasLink::showReplacements);
    settled_.setSingleShot(true);
    settled_.setInterval(100);
    connect(&settled_, &QTimer::timeout, this, &CanvasLink::showMeasurements);
    connect(&session, &DebugSession::changed, this, &CanvasLink::showMarks);
    connect(&session, &DebugSession::runStopped, this, &CanvasLink::seekStartOfGroup);
    connect(&session, &DebugSession::breakpointsChanged, this, &CanvasLink::showBreakpoints);
    connect(&session.document(), &Document::modelReplaced, this, [this] { absorbed_.clear(); });
    connect(&canvas, &Canvas::breakpointToggled, &session, &DebugSession::toggleBreakpoint);
    connect(&canvas, &Canvas::groupsChanged, this, &CanvasLink::hideAbsorbedNodes);
    hideAbsorbedNodes();
}

CanvasLink::~CanvasLink() {
    canvas_.setValueReader({});
}

std::vector<NodeId> CanvasLink::foldedNodes() const {
    const RunState& state = session_.state();
    const GroupId group =
        state.node && !state.isAfterNode && canvas_.groups() ? canvas_.foldedGroupOf(state.node) : GroupId();
    return group ? canvas_.groups()->nodesIn(group) : std::vector<NodeId>();
}

std::vector<NodeId> CanvasLink::enclosingNodes() const {
    const NodeId node = session_.state().node;
    const auto tree = canvas_.groups();
    if (!node || !tree) {
        return {};
    }
    const GroupId folded = canvas_.foldedGroupOf(node);
    const GroupId group = folded ? (*tree)[folded].parent : tree->groupOf(node);
    return group && group != GroupTree::root ? tree->nodesIn(group) : std::vector<NodeId>();
}

void CanvasLink::stepOver() {
    session_.command(
        [nodes = foldedNodes()](RunClient& client) { nodes.empty() ? client.stepOver() : client.stepPast(nodes); });
}

void CanvasLink::stepInto() {
    if (session_.isAtRest() && !foldedNodes().empty()) {
        canvas_.setOpen(canvas_.foldedGroupOf(session_.state().node), true);
        canvas_.reveal(session_.state().node, false);
    } else {
        session_.command(&RunClient::stepInto);
    }
}

void CanvasLink::stepOut() {
    session_.command(
        [nodes = enclosingNodes()](RunClient& client) { nodes.empty() ? client.stepOut() : client.stepPast(nodes); });
}

bool CanvasLink::canStepOut() const {
    return session_.state().stack.size() > 1 || !enclosingNodes().empty();
}

void CanvasLink::stepBack() {
    steppingBack_ = true;
    session_.command(&RunClient::stepBack);
}

// A step back lands on the last node of a folded group, and goes on to its first.
void CanvasLink::seekStartOfGroup() {
    const RunState& state = session_.state();
    const std::vector<NodeId> nodes = std::exchange(steppingBack_, false) ? foldedNodes() : std::vector<NodeId>();
    if (nodes.empty() || state.stack.empty()) {
        return;
    }
    const std::uint64_t count = std::min<std::uint64_t>(state.position - state.first, 200'000);
    const auto seek = [this, members = std::set(nodes.begin(), nodes.end()),
                       frame = state.stack[0]](const Reply<std::vector<TimelineStep>>& reply) {
        std::optional<std::uint64_t> start;
        for (const TimelineStep& step : reply.value | std::views::reverse) {
            if (step.frame.graph != frame.graph || isHidden(step.frame.node)) {
                continue;
            }
            if (step.frame.ordinal != frame.ordinal || !members.contains(step.frame.node)) {
                break;
            }
            start = step.position;
        }
        if (start) {
            session_.command([start](RunClient& client) { client.seek(*start); });
        }
    };
    session_.client().timeline(state.position - count, count, {}, this, seek);
}

void CanvasLink::revealCurrent() {
    const RunState& state = session_.state();
    if (state.node) {
        session_.document().navigation().showGraph(session_.model()[state.node].graph);
        canvas_.reveal(state.node, !state.message.empty() || state.reason == RunState::Reason::Breakpoint);
    }
}

void CanvasLink::showMarks() {
    const RunState& state = session_.state();
    if (session_.isRunning()) {
        settled_.start();
        return;
    }
    RunMarks marks;
    if (session_.isActive()) {
        for (const StackFrame& frame : state.stack) {
            if (frame.node) {
                marks.current.push_back(frame.node);
            }
        }
        marks.failed = state.status == RunStatus::Failed ? state.node : NodeId();
        marks.ran.resize(session_.model().nodeLimit());
        for (std::size_t i = 0; i < std::min(state.marks.size(), marks.ran.size()); ++i) {
            marks.ran[i] = state.marks[i] != RunState::Mark::NotRun;
        }
        settled_.start();
    } else {
        showMeasurements();
    }
    canvas_.setRunMarks(std::move(marks));
    canvas_.setMadeUp(madeUpValues(session_.model(), state));
}

void CanvasLink::showBreakpoints() {
    std::vector<NodeId> nodes;
    for (const auto& [breakpoint, enabled] : session_.breakpoints()) {
        if (enabled && session_.model().contains(breakpoint.node)) {
            nodes.push_back(breakpoint.node);
        }
    }
    canvas_.setBreakpoints(nodes);
}

void CanvasLink::showReplacements() {
    const Model& model = session_.model();
    const auto marksOf = [&](const QString& title, const QString& symbol, const QColor& color, const auto& values) {
        NodeMarks marks{title, symbol, color};
        std::set<NodeId> producers;
        for (const ValueId value : values) {
            if (model.contains(value)) {
                marks.values.push_back(value);
                producers.insert(model[value].producer);
            }
        }
        producers.erase(NodeId());
        marks.nodes.assign(producers.begin(), producers.end());
        return marks;
    };
    canvas_.setMarks({marksOf(tr("Replaced"), "R", QColor(0x9333ea), session_.replacedValues()),
                      marksOf(tr("From a replaced value"), "r", QColor(0xb588e8), session_.derivedValues())});
}

void CanvasLink::setOverlay(Measure measure) {
    measure_ = measure;
    canvas_.setOverlay({});
    showMeasurements();
}

void CanvasLink::showMeasurements() {
    if (!std::exchange(measured_, session_.isAtRest()) && !session_.isAtRest()) {
        return;
    }
    if (!session_.isAtRest()) {
        canvas_.setRealTypes(nullptr);
        if (measure_ != Measure::None) {
            canvas_.setOverlay({});
        }
        return;
    }
    session_.client().types(this, [this](const Reply<std::vector<std::pair<ValueId, Type>>>& reply) {
        const auto types = std::make_shared<std::unordered_map<ValueId, Type>>(reply.value.begin(), reply.value.end());
        canvas_.setRealTypes([types](ValueId value) { return types->contains(value) ? types->at(value) : Type(); });
    });
    if (measure_ != Measure::None) {
        session_.client().profile(measure_ == Measure::Range, this,
                                  [this](const Reply<std::vector<NodeProfile>>& reply) { showOverlay(reply.value); });
    }
}

void CanvasLink::showOverlay(const std::vector<NodeProfile>& profile) {
    Overlay overlay;
    const auto fill = [&](const auto& numberOf) {
        for (const NodeProfile& entry : profile) {
            overlay.values[entry.node] = numberOf(entry);
        }
    };
    switch (measure_) {
    case Measure::None: return;
    case Measure::Time:
        overlay = {.title = tr("Time"), .text = durationText};
        fill([](const NodeProfile& entry) { return entry.seconds; });
        break;
    case Measure::Size:
        overlay = {.title = tr("Output size"),
                   .text = [](double bytes) { return displayText(byteCountText(std::llround(bytes))); }};
        fill([](const NodeProfile& entry) { return static_cast<double>(entry.bytes); });
        break;
    case Measure::Range:
        overlay = {.title = tr("Value range"), .combine = Overlay::Combine::Max, .text = [](double limit) {
                       return std::isfinite(limit) ? "±" + numberText(limit, 3) : tr("NaN/Inf");
                   }};
        fill([](const NodeProfile& entry) {
            return entry.statistics.nanCount + entry.statistics.infCount > 0 ? qInf()
                                                                             : entry.statistics.largestMagnitude();
        });
    }
    canvas_.setOverlay(std::move(overlay));
}

void CanvasLink::hideAbsorbedNodes() {
    const Model& model = session_.model();
    if (const auto tree = canvas_.groups(); tree && model.contains(tree->graph())) {
        std::vector<NodeId>& nodes = absorbed_[tree->graph()] = model[tree->graph()].nodes;
        std::erase_if(nodes, [&](NodeId node) { return !tree->isAbsorbed(node); });
    }
    std::vector<NodeId> hidden;
    for (const GraphId graph : model.graphs()) {
        // Until a graph has been drawn, its constants are the best guess.
        const bool drawn = absorbed_.contains(graph);
        std::ranges::copy_if(
            drawn ? absorbed_.at(graph) : model[graph].nodes, std::back_inserter(hidden), [&](NodeId node) {
                return model.contains(node) && (drawn || (model[node].outputs.size() == 1 && model[node].outputs[0] &&
                                                          constantOf(model, model[node].outputs[0])));
            });
    }
    std::ranges::sort(hidden);
    if (std::exchange(hidden_, hidden) != hidden) {
        session_.client().setHiddenNodes(std::move(hidden));
    }
}

} // namespace graphloupe
