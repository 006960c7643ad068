#pragma once

#include "core/ir/ids.h"

#include <atomic>

namespace graphloupe {

/// Where the interpreter is, in memory that the worker shares with its client: it outlasts the worker's death.
struct Beacon {
    /// NodeId::none between runs of kernels.
    std::atomic<std::uint32_t> node = NodeId::none;
    std::atomic<std::uint64_t> position = 0;
    /// The time in kernels so far, and so about what a replay would take.
    std::atomic<float> seconds = 0;
};

} // namespace graphloupe
