#pragma once

#include <atomic>
#include <cstdint>

namespace graphloupe {

/// Where the interpreter is, in memory that the worker shares with its client: it outlasts the worker's death.
struct WorkerPosition {
    /// The index of its id, which is that of no node between runs of kernels.
    std::atomic<std::uint32_t> node = UINT32_MAX;
    std::atomic<std::uint64_t> position = 0;
    /// The time in kernels so far, and so about what a replay would take.
    std::atomic<float> seconds = 0;
    /// How far a service has got, from 0 to 1. Negative unless it tells.
    std::atomic<float> fraction = -1;
};

} // namespace graphloupe
