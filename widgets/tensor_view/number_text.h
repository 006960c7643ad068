#pragma once

#include "core/analysis/statistics.h"

#include <QString>

namespace graphloupe {

/// Rounded to `digits` significant ones, except that a whole number of moderate size stays whole.
QString numberText(double number, int digits = 5);
/// `802,816`.
QString countText(std::int64_t count);
/// `1.25 ms`.
QString durationText(double seconds);
/// Exact, unless it is a float.
QString cellText(const Tensor& tensor, std::int64_t index);
/// `-1.5 to 2`, or `3 NaN` where that is the news.
QString rangeText(const Statistics& statistics);

} // namespace graphloupe
