// What a session shows at its position. Nothing here moves it.

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/run/session.h"

namespace graphloupe {
namespace {

constexpr std::size_t deepestShown = 1000;

} // namespace

/// The frame whose values stand for the graph: the one that the current node can see or was called from, or else the
/// latest, unless that belongs to an earlier iteration of a graph around it.
const Frame* Session::visibleFrame(GraphId graph) const {
    const auto candidate = [&](GraphId wanted) -> const Frame* {
        if (!trace().latestFrame(wanted, state_.position)) {
            return nullptr;
        }
        for (const Frame* caller = view_.frame.get(); caller; caller = caller->caller.get()) {
            if (const Frame* seen = caller->enclosing(wanted)) {
                return seen;
            }
        }
        return trace().latestFrame(wanted, state_.position).get();
    };
    const Frame* found = candidate(graph);
    for (const Frame* frame = found; frame && frame->outer; frame = frame->outer.get()) {
        if (candidate(frame->outer->graph()) != frame->outer.get()) {
            return nullptr;
        }
    }
    return found;
}

RecordPtr Session::find(ValueRef value) const {
    if (!interpreter_ || !model_->contains(value.value)) {
        return nullptr;
    }
    const Program::Place& place = program_->place(value.value);
    if (place.kind == Program::Place::Kind::Weight) {
        return trace().weight(value.value);
    }
    if (place.kind != Program::Place::Kind::Slot) {
        return nullptr;
    }
    // A frame that is asked for by number may lie ahead, as the timeline does.
    if (value.ordinal >= 0) {
        const Scope frame = trace().frame(place.graph, value.ordinal);
        return frame ? frame->slots[place.slot].record : nullptr;
    }
    const Frame* frame = visibleFrame(place.graph);
    return frame && frame->slots[place.slot].since <= state_.position ? frame->slots[place.slot].record : nullptr;
}

RecordPtr Session::findShown(ValueRef value) const {
    RecordPtr record = find(value);
    // Live values are as the last step left them, which is how the node in view finds them, unless it wrote itself.
    const auto isAsLeft = [&] {
        const bool hasWritten = view_ && view_.hasBegun() && view_.step().kernel && view_.step().kernel->mutates;
        const bool isOperand = view_ && std::ranges::count((*model_)[view_.node()].inputs, value.value) > 0;
        return isOperand ? state_.position == trace().last() && !hasWritten : isAtEnd();
    };
    if (record && value.asOutput && record->hasChanged() && isAsLeft()) {
        if (std::optional<Datum> current = record->value.live->current()) {
            return engine_->store().add({std::move(*current), nullptr, record->value.madeUp});
        }
    }
    return record;
}

std::vector<RunState::Mark> Session::marks() const {
    std::vector<RunState::Mark> marks(model_->nodeLimit(), RunState::Mark::NotRun);
    const bool mayBeMadeUp = !engine_->madeUpWeights().empty();
    for (const GraphId graph : model_->graphs()) {
        const Frame* frame = visibleFrame(graph);
        if (!frame) {
            continue;
        }
        const auto isMadeUp = [&](ValueId output) { return output && trace().find(*frame, output)->value.madeUp; };
        for (std::size_t step = 0; step < frame->steps.size() && frame->steps[step].isDoneAt(state_.position); ++step) {
            const NodeId node = frame->plan->order[step];
            const bool madeUp = mayBeMadeUp && std::ranges::any_of((*model_)[node].outputs, isMadeUp);
            marks[node.index] = madeUp ? RunState::Mark::RanOnMadeUp : RunState::Mark::Ran;
        }
    }
    return marks;
}

RunState Session::state() const {
    RunState state = state_;
    if (!interpreter_) {
        return state;
    }
    state.node = view_ ? view_.node() : NodeId();
    for (Location at = view_; at && state.stack.size() < deepestShown; at = at.caller()) {
        state.stack.push_back(at.describe());
    }
    state.first = trace().first();
    state.last = trace().last();
    state.marks = marks();
    state.generatedInputs = program_->generatedInputs();
    state.madeUpWeights.assign(engine_->madeUpWeights().begin(), engine_->madeUpWeights().end());
    state.computedSteps = interpreter_->computedSteps();
    state.reusedSteps = interpreter_->reusedSteps();
    state.keptBytes = engine_->store().keptBytes();
    return state;
}

ValueSummary Session::summarize(ValueRef value) {
    const RecordPtr record = findShown(value);
    if (!record) {
        return {};
    }
    if (!record->digest) {
        record->digest = digestOf(fetch(value));
    }
    const Location producer{record->frame.lock(), record->step};
    const Record::Digest& digest = *record->digest;
    ValueSummary summary{true,        record->value.madeUp, record->isReplacement, digest.type,
                         digest.text, digest.statistics,    record->bytes};
    summary.kernel = producer ? producer.step().kernelText() : "";
    return summary;
}

Datum Session::fetch(ValueRef value) {
    if (!model_ || !model_->contains(value.value)) {
        fail("the model has no such value");
    }
    const Value& declared = (*model_)[value.value];
    if (declared.role == Value::Role::Constant && declared.constant->is(Datum::Kind::Graph)) {
        return *declared.constant;
    }
    const RecordPtr record = findShown(value);
    if (!record) {
        fail("'{}' has no value at this point of the run", printable(declared.name));
    }
    requireIntactFiles();
    Datum datum = inPlainForm(interpreter_->valueOf(record).datum);
    requireIntactFiles();
    return datum;
}

void Session::requireIntactFiles() const {
    if (engine_) {
        engine_->requireIntactFiles();
    }
}

TypeTable Session::types() const {
    TypeTable table;
    std::map<Sizes, std::map<DType, std::uint32_t>> known;
    const auto add = [&](Type type) {
        table.types.push_back(std::move(type));
        return static_cast<std::uint32_t>(table.types.size() - 1);
    };
    const auto indexOf = [&](const Record& record) {
        if (!record.value.datum.isTensor()) {
            return add(record.isWeight() && !record.isResident ? (*model_)[record.origin.value].constant->type()
                                                               : record.type());
        }
        const Tensor& tensor = record.value.datum.tensor();
        const auto [entry, isNew] = known[tensor.sizes].try_emplace(tensor.dtype);
        return entry->second = isNew ? add(tensor.type()) : entry->second;
    };
    for (const GraphId graph : interpreter_ ? model_->graphs() : std::vector<GraphId>()) {
        const Frame* frame = visibleFrame(graph);
        for (std::size_t index = 0; frame && index < frame->slots.size(); ++index) {
            const Slot& slot = frame->slots[index];
            if (slot.record && slot.since <= state_.position) {
                table.entries.push_back({frame->plan->values[index], indexOf(*slot.record)});
            }
        }
    }
    return table;
}

std::vector<TimelineStep> Session::timeline(std::uint64_t first, std::uint64_t count, NodeId node) const {
    std::vector<TimelineStep> steps;
    if (!interpreter_) {
        return steps;
    }
    for (std::uint64_t position = std::max(first, trace().first()); position < trace().last() && steps.size() < count;
         ++position) {
        const Location& at = trace().at(position);
        if (!node || at.node() == node) {
            steps.push_back({position, at.step().end, at.describe(), at.frame->depth, at.step().totalSeconds});
        }
    }
    return steps;
}

} // namespace graphloupe
