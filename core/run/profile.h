#pragma once

#include "core/run/run_state.h"

/// Where the time and the memory of a run went, up to its current position. No time includes warm-up.
namespace graphloupe {

struct AliveValue {
    ValueId value;
    /// From 0 in a loop's body, else -1.
    std::int64_t iteration = -1;
    Type type;
    /// Memory that several values share counts for the first of them.
    std::uint64_t bytes = 0;

    static auto fields(auto& self) { return std::tie(self.value, self.iteration, self.type, self.bytes); }
};

/// A value is alive from the step that makes it to the last that reads it, as in a runtime that frees memory at once.
/// Weights and constants do not count, nor does what a kernel needs within its step.
struct MemoryPeak {
    std::uint64_t bytes = 0;
    /// The first step that needs this much. No node where nothing has run.
    NodeId node;
    std::uint64_t position = 0;
    /// The largest first.
    std::vector<AliveValue> values;

    static auto fields(auto& self) { return std::tie(self.bytes, self.node, self.position, self.values); }
};

struct ProfiledStep {
    NodeId node;
    std::int64_t iteration = -1;
    /// The position at which its outputs exist; 0 while it is under way.
    std::uint64_t end = 0;
    /// In its own kernel.
    double seconds = 0;
    std::uint64_t liveBytes = 0;
};

struct RunProfile {
    std::vector<NodeProfile> nodes;
    double seconds = 0;
    /// What has been left out.
    double warmUpSeconds = 0;
    MemoryPeak peak;
    /// Of the weights and constants that were read.
    std::uint64_t weightBytes = 0;
    /// A very long run has forgotten this many of its first steps. They count in the times, and not in the peak.
    std::uint64_t forgottenSteps = 0;
    /// Those that follow them.
    std::vector<ProfiledStep> steps;

    static auto fields(auto& self) {
        return std::tie(self.nodes, self.seconds, self.warmUpSeconds, self.peak, self.weightBytes, self.forgottenSteps,
                        self.steps);
    }
};

struct ProfileOptions {
    /// Those of each node's outputs, which take a pass over every value the first time.
    bool withStatistics = false;
    bool withSteps = false;
};

} // namespace graphloupe
