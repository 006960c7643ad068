#pragma once

#include "core/run/profile.h"
#include "core/run/trace.h"

namespace graphloupe {

struct MemoryOverTime {
    /// For each step from the trace's first.
    std::vector<std::uint64_t> liveBytes;
    MemoryPeak peak;
    std::uint64_t weightBytes = 0;
};

/// Of the remembered steps before `position`. It is worked out afterwards, so that a run pays nothing for it.
MemoryOverTime memoryOverTime(const Trace& trace, std::uint64_t position);

} // namespace graphloupe
