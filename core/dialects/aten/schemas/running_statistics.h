#pragma once

#include "core/ir/model.h"

namespace graphloupe {

/// The inputs that a normalisation updates in training, which most of their schemas do not tell.
struct RunningStatistics {
    std::size_t mean = 3;
    std::size_t variance = 4;
    /// The flag that says whether it trains. None where it always does.
    std::optional<std::size_t> training;

    std::size_t momentum = 6;
    /// They are the means over the batch of each instance's own.
    bool arePerInstance = false;
};

/// Nothing for a node that has none, or that only reads them.
std::optional<RunningStatistics> runningStatisticsOf(const Node& node);

} // namespace graphloupe
