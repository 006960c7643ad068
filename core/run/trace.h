#pragma once

#include "core/run/program.h"

#include <unordered_map>

/// What a run has done: its frames, their steps and their values.
namespace graphloupe {

struct Step {
    std::uint64_t position = 0;
    /// The position at which its outputs exist; 0 while it is under way.
    std::uint64_t end = 0;
    float seconds = 0;
    float totalSeconds = 0;
    /// The parts of those two that a profile leaves out.
    float warmUp = 0;
    float totalWarmUp = 0;
    /// Null where the user supplied the results.
    std::shared_ptr<Kernel> kernel;
    /// The kernel's name in this step; it may differ in the next iteration.
    const std::string* kernelName = nullptr;
    /// Its kernel gave the outputs from the inputs alone, so that it may be run again or left out.
    bool isPure = false;
    /// It is the first of its node, and has been timed only once.
    bool mayBeCold = false;

    bool isDoneAt(std::uint64_t at) const { return end != 0 && end <= at; }
    float warmSeconds() const { return std::max(seconds - warmUp, 0.0F); }
    float warmTotalSeconds() const { return std::max(totalSeconds - totalWarmUp, 0.0F); }
    std::string kernelText() const { return kernelName ? *kernelName : "supplied by you"; }
};

struct Slot {
    RecordPtr record;
    /// The position from which it exists.
    std::uint64_t since = 0;
    bool isPinned = false;

    void unpin();
};

struct Frame {
    ~Frame();

    const Plan* plan = nullptr;
    KernelTable* table = nullptr;
    std::int64_t ordinal = 0;
    std::int64_t iteration = -1;
    std::uint32_t depth = 0;
    /// The frame whose values it may read.
    Scope outer;
    Scope caller;
    std::uint32_t callerStep = 0;
    /// Positions. The end is set once it has been left.
    std::uint64_t begin = 0;
    std::optional<std::uint64_t> end;
    /// Whether a closure refers to it.
    bool isCaptured = false;

    std::vector<Slot> slots;
    /// Those that have begun, in the plan's order.
    std::vector<Step> steps;

    GraphId graph() const { return plan->graph; }
    /// Itself, or the frame of that graph among those whose values it may read.
    const Frame* enclosing(GraphId wanted) const;
};

/// A step that has begun, or is the next of its frame.
struct Location {
    Scope frame;
    std::uint32_t index = 0;

    explicit operator bool() const { return bool(frame); }
    NodeId node() const { return frame->plan->order[index]; }
    bool hasBegun() const { return index < frame->steps.size(); }
    Step& step() const { return frame->steps[index]; }
    Location caller() const { return {frame->caller, frame->callerStep}; }
    /// Also to the steps that called it.
    void addWarmUp(float seconds) const;
    StackFrame describe() const { return {frame->graph(), node(), frame->iteration, frame->ordinal}; }
};

class Trace {
public:
    /// What is left of the steps before `first()`.
    struct Forgotten {
        std::uint64_t count = 0;
        double seconds = 0;
        double totalSeconds = 0;
        double warmUp = 0;
    };

    /// Remembers the last `capacity` steps.
    Trace(std::shared_ptr<Program> program, std::size_t capacity);
    Trace(const Trace&) = delete;
    Trace& operator=(const Trace&) = delete;
    ~Trace();

    Program& program() const { return *program_; }
    std::uint64_t first() const { return first_; }
    std::uint64_t last() const { return first_ + timeline_.size(); }
    const Location& at(std::uint64_t position) const { return timeline_[position - first_]; }
    const std::unordered_map<NodeId, Forgotten>& forgotten() const { return forgotten_; }

    /// Null where it has not run yet, or is forgotten.
    Scope frame(GraphId graph, std::int64_t ordinal) const;
    /// The last frame of the graph to have begun by `position`.
    Scope latestFrame(GraphId graph, std::uint64_t position) const;
    /// What `value` holds for a node of `frame`. Null for a closure, and where it has no value yet.
    const RecordPtr& find(const Frame& frame, ValueId value) const;
    const RecordPtr& weight(ValueId value) const;

    /// Sets its ordinal.
    void addFrame(const Scope& frame);
    Step& addStep(const Scope& frame);
    /// For a step that has run graphs, and may have been forgotten meanwhile.
    void endCall(const Location& call, double totalSeconds);
    void noteCaptured(const Scope& frame);
    /// Stands in for a weight throughout the run.
    void replaceWeight(ValueId value, RecordPtr record) { replacedWeights_[value] = std::move(record); }
    /// The run will not go on, so all its data may be dropped.
    void unpinAll();

private:
    struct Frames {
        std::int64_t firstOrdinal = 0;
        std::deque<Scope> kept;
    };

    std::shared_ptr<Program> program_;
    std::size_t capacity_;
    std::uint64_t first_ = 0;
    std::deque<Location> timeline_;
    std::unordered_map<GraphId, Frames> frames_;
    std::vector<std::weak_ptr<Frame>> captured_;
    std::unordered_map<NodeId, Forgotten> forgotten_;
    std::map<ValueId, RecordPtr> replacedWeights_;
};

} // namespace graphloupe
