#pragma once

#include "core/passes/dimension/axis_tracker.h"

namespace graphloupe::passes::dimension {

/// One way in which the result of a Reshape may follow its data.
struct Reading {
    Sizes sizes;
    /// In the result, one for each of the data's.
    std::vector<Factor> factors;
    /// The sizes allow another reading that is as likely.
    bool isGuess = false;
};

/// What a Reshape makes of data with these sizes. Nothing where they do not fit.
std::optional<Sizes> reshapedSizes(const Sizes& data, Sizes target, bool copiesAtZero);

/// The likeliest first. `result` is as it was before the change, and `unchanged` what the node gives now, if anything.
/// A size of 1 may lie on either side of a border between two axes, so it has several readings.
std::vector<Reading> readingsOf(const Trace& data, const Sizes& result, const std::optional<Sizes>& unchanged);

} // namespace graphloupe::passes::dimension
