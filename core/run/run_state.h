#pragma once

#include "core/analysis/statistics.h"
#include "core/ir/datum.h"

#include <string>
#include <tuple>
#include <vector>

/// What a debug session tells of itself.
///
/// A *step* is one execution of one node. Steps are numbered in the order they begin, so those of a loop's body follow
/// the loop's own. *Position* p is the moment before step p. The *ordinal* of a frame counts the earlier runs of the
/// same graph, and so tells one iteration's or call's values from another's.
namespace graphloupe {

struct Breakpoint {
    enum class Kind : std::uint8_t {
        // These stop before the node.
        Node,
        Operator, ///< `text` is the operator, in any case.
        Pattern,  ///< `text` has `*` and `?`, and matches the node's name or that of a value it defines.
        // These stop after the node, on one of its outputs.
        Nan,       ///< At the node that made it, and not at those that pass it on.
        Inf,       ///< Likewise.
        Magnitude, ///< Above `limit`.
        BeyondFloat16,
        AllZeros,
        ShapeMismatch, ///< With the declared shape.
    };

    Kind kind = Kind::Node;
    /// For a condition: the only node to check, or none for all.
    NodeId node;
    std::string text;
    double limit = 0;

    static auto fields(auto& self) { return std::tie(self.kind, self.node, self.text, self.limit); }
    bool operator==(const Breakpoint&) const = default;
};

struct StackFrame {
    GraphId graph;
    /// The current node, or in outer frames the one that runs the next inner frame.
    NodeId node;
    /// From 0 in a loop's body, else -1.
    std::int64_t iteration = -1;
    std::int64_t ordinal = 0;
};

enum class RunStatus : std::uint8_t { Idle, Running, Paused, Finished, Failed };

struct RunState {
    enum class Reason : std::uint8_t { Step, Target, Breakpoint, Interrupted };
    enum class Mark : std::uint8_t { NotRun, Ran, RanOnMadeUp };

    RunStatus status = RunStatus::Idle;
    /// Why it is paused.
    Reason reason = Reason::Step;
    /// The node that is next, or that failed, or with `isAfterNode` that has just run. None where the run has finished,
    /// or failed before its first node.
    NodeId node;
    bool isAfterNode = false;
    /// The output that met a condition, or the input or weight that could not be had.
    ValueId value;
    /// The failure, or what the condition found.
    std::string message;
    /// Which of the breakpoints was hit, or -1.
    int breakpoint = -1;
    /// The innermost first, and at most 1,000.
    std::vector<StackFrame> stack;

    /// The timeline runs from `first`, which is 0 unless a very long run has forgotten its start, to `last`.
    std::uint64_t position = 0;
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    /// By NodeId::index: whether it has run by `position`. In a loop that is under way, in this iteration.
    std::vector<Mark> marks;

    /// The inputs that were generated, and the weights that were made up so far.
    std::vector<ValueId> generatedInputs;
    std::vector<std::string> madeUpWeights;
    /// Kernels run, and results taken over from before an edit or a replacement, since the run last began.
    std::uint64_t computedSteps = 0;
    std::uint64_t reusedSteps = 0;
    std::uint64_t keptBytes = 0;

    static auto fields(auto& self) {
        return std::tie(self.status, self.reason, self.node, self.isAfterNode, self.value, self.message,
                        self.breakpoint, self.stack, self.position, self.first, self.last, self.marks,
                        self.generatedInputs, self.madeUpWeights, self.computedSteps, self.reusedSteps, self.keptBytes);
    }
};

struct ValueRef {
    ValueId value;
    /// Of a frame of the value's graph; -1 for the one in view, or else the last before the current position.
    std::int64_t ordinal = -1;
    /// As the graph returns it or the current node receives it, after any in-place operators, and not as it was made.
    bool asOutput = false;
};

struct ValueSummary {
    /// False where the run has not got to it at the current position. Nothing else is set then.
    bool exists = false;
    bool madeUp = false;
    bool replaced = false;
    Type type;
    /// One line, with the elements if they are few.
    std::string text;
    Statistics statistics;
    std::uint64_t bytes = 0;
    /// The kernel that computed it; empty for inputs and weights.
    std::string kernel;

    static auto fields(auto& self) {
        return std::tie(self.exists, self.madeUp, self.replaced, self.type, self.text, self.statistics, self.bytes,
                        self.kernel);
    }
};

/// A node's steps up to the current position.
struct NodeProfile {
    NodeId node;
    std::uint64_t count = 0;
    /// In its own kernel; `totalSeconds` includes the graphs that it ran.
    double seconds = 0;
    double totalSeconds = 0;
    /// Of its outputs, the last time it ran.
    std::uint64_t bytes = 0;
    Statistics statistics;
    std::string kernel;

    static auto fields(auto& self) {
        return std::tie(self.node, self.count, self.seconds, self.totalSeconds, self.bytes, self.statistics,
                        self.kernel);
    }
};

struct TimelineStep {
    std::uint64_t position = 0;
    /// The position at which its outputs exist; 0 while it is under way.
    std::uint64_t end = 0;
    StackFrame frame;
    std::uint32_t depth = 0;
    double seconds = 0;
};

} // namespace graphloupe
