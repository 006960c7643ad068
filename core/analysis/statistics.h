#pragma once

#include "core/base/progress.h"
#include "core/ir/datum.h"

#include <limits>
#include <span>

namespace graphloupe {

/// A complex element counts as its magnitude. Strings, and tensors whose data is missing, have a `count` at most.
struct Statistics {
    std::int64_t count = 0;
    std::int64_t finiteCount = 0;
    std::int64_t nanCount = 0;
    std::int64_t infCount = 0;
    std::int64_t zeroCount = 0;
    /// Over the finite elements; NaN where there are none.
    double min = std::numeric_limits<double>::quiet_NaN();
    double max = std::numeric_limits<double>::quiet_NaN();
    double mean = std::numeric_limits<double>::quiet_NaN();
    /// Flat positions, or -1.
    std::int64_t firstNan = -1;
    std::int64_t firstInf = -1;

    /// Of the finite elements; 0 where there are none.
    double largestMagnitude() const;
    bool isAllZeros() const { return count > 0 && zeroCount == count; }
    /// Takes in the elements that follow these.
    void append(const Statistics& next);
};

Statistics computeStatistics(std::span<const double> numbers);
/// Reads piece by piece, so a weight on disk is never in memory whole.
Statistics computeStatistics(const Tensor& tensor, Progress& progress = Progress::unwatched());
/// A number counts as one element, and a container as the elements of all its items in a row.
Statistics computeStatistics(const Datum& datum, Progress& progress = Progress::unwatched());

/// Whether any element is NaN or infinite. Several times cheaper than statistics, which then tell which it is.
bool hasNonFinite(const Tensor& tensor);
bool hasNonFinite(const Datum& datum);

} // namespace graphloupe
