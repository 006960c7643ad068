#include "core/run/trace.h"

namespace graphloupe {

void Slot::unpin() {
    if (std::exchange(isPinned, false)) {
        record->store->release(record);
    }
}

Frame::~Frame() {
    std::ranges::for_each(slots, &Slot::unpin);
    // One by one, since a deep recursion in the model must not become one here.
    outer.reset();
    while (caller && caller.use_count() == 1) {
        caller = Scope(std::move(caller->caller));
    }
}

const Frame* Frame::enclosing(GraphId wanted) const {
    const Frame* frame = this;
    while (frame && frame->graph() != wanted) {
        frame = frame->outer.get();
    }
    return frame;
}

void Location::addWarmUp(float seconds) const {
    step().warmUp += seconds;
    for (Location at = *this; at && seconds > 0; at = at.caller()) {
        at.step().totalWarmUp += seconds;
    }
}

Trace::Trace(std::shared_ptr<Program> program, std::size_t capacity)
    : program_(std::move(program)), capacity_(capacity) {}

Trace::~Trace() {
    unpinAll();
    // A frame that holds a closure over itself would otherwise never be freed.
    for (const auto& entry : captured_) {
        if (const Scope frame = entry.lock()) {
            std::ranges::for_each(frame->slots, &Slot::unpin);
            frame->slots.clear();
        }
    }
}

Scope Trace::frame(GraphId graph, std::int64_t ordinal) const {
    const auto found = frames_.find(graph);
    if (found == frames_.end()) {
        return nullptr;
    }
    const std::int64_t index = ordinal - found->second.firstOrdinal;
    return index >= 0 && index < std::ssize(found->second.kept) ? found->second.kept[index] : nullptr;
}

Scope Trace::latestFrame(GraphId graph, std::uint64_t position) const {
    const auto found = frames_.find(graph);
    if (found == frames_.end()) {
        return nullptr;
    }
    const std::deque<Scope>& kept = found->second.kept;
    const auto after = std::ranges::upper_bound(kept, position, {}, &Frame::begin);
    return after == kept.begin() ? nullptr : *std::prev(after);
}

const RecordPtr& Trace::find(const Frame& frame, ValueId value) const {
    static const RecordPtr none;
    if (!value) {
        return none;
    }
    const Program::Place& place = program_->place(value);
    if (place.kind == Program::Place::Kind::Weight) {
        return weight(value);
    }
    const Frame* holder = place.kind == Program::Place::Kind::Slot ? frame.enclosing(place.graph) : nullptr;
    return holder ? holder->slots[place.slot].record : none;
}

const RecordPtr& Trace::weight(ValueId value) const {
    const auto replaced = replacedWeights_.find(value);
    return replaced != replacedWeights_.end() ? replaced->second : program_->weight(value);
}

void Trace::addFrame(const Scope& frame) {
    Frames& frames = frames_[frame->graph()];
    frame->ordinal = frames.firstOrdinal + std::ssize(frames.kept);
    frames.kept.push_back(frame);
    while (frames.kept.front()->end && (*frames.kept.front()->end < first_ || frames.kept.size() > capacity_)) {
        frames.kept.pop_front();
        ++frames.firstOrdinal;
    }
}

Step& Trace::addStep(const Scope& frame) {
    frame->steps.push_back({.position = last()});
    timeline_.push_back({frame, static_cast<std::uint32_t>(frame->steps.size() - 1)});
    if (timeline_.size() > capacity_) {
        Forgotten& forgotten = forgotten_[timeline_.front().node()];
        const Step& oldest = timeline_.front().step();
        ++forgotten.count;
        forgotten.seconds += oldest.warmSeconds();
        forgotten.totalSeconds += oldest.end != 0 ? oldest.warmTotalSeconds() : 0;
        forgotten.warmUp += oldest.warmUp;
        timeline_.pop_front();
        ++first_;
    }
    return frame->steps.back();
}

void Trace::endCall(const Location& call, double totalSeconds) {
    Step& step = call.step();
    step.totalSeconds = static_cast<float>(totalSeconds);
    if (step.position < first_) {
        forgotten_[call.node()].totalSeconds += step.warmTotalSeconds();
    }
}

void Trace::noteCaptured(const Scope& frame) {
    if (!std::exchange(frame->isCaptured, true)) {
        captured_.push_back(frame);
    }
}

void Trace::unpinAll() {
    for (const auto& [graph, frames] : frames_) {
        for (const Scope& frame : frames.kept) {
            std::ranges::for_each(frame->slots, &Slot::unpin);
        }
    }
}

} // namespace graphloupe
