#pragma once

#include "core/base/progress.h"
#include "core/ir/datum.h"

#include <algorithm>
#include <limits>
#include <optional>

namespace graphloupe {

/// An element of B agrees with A's if they differ by at most `absolute + relative * max(|a|, median |A|)`. The median
/// is there because a sum that happens to cancel is no more exact than its terms.
struct Tolerance {
    /// Converters clamp a mask's "minus infinity" to -65504 or to -10000, and scores are added to it.
    static constexpr double highestClampedMask = -5000;

    double relative = 1e-3;
    double absolute = 1e-5;
    /// Numbers up to this are a mask's "minus infinity". NaN where the models have no mask.
    double maskLevel = std::numeric_limits<double>::quiet_NaN();

    /// Whether one is masked, and the other low enough to be that mask after a conversion has clamped it.
    bool isMasked(double a, double b) const {
        return std::min(a, b) <= maskLevel && a <= highestClampedMask && b <= highestClampedMask;
    }
};

/// Nothing unless one of the two is given. The other then has its default.
std::optional<Tolerance> givenTolerance(std::optional<double> relative, std::optional<double> absolute);

/// How far a value B is from its reference A. NaN against NaN, or an infinity against itself, is no error; against
/// anything else it is an infinite one.
struct ErrorMeasures {
    /// False where kinds or element counts differ; nothing else is measured then.
    bool comparable = true;
    bool withinTolerance = true;
    double maxAbsolute = 0;
    /// `maxAbsolute` over A's largest magnitude.
    double maxRelative = 0;
    double cosine = 1;
    /// Signal to noise in decibels; infinite for equal values.
    double snr = std::numeric_limits<double>::infinity();
    /// The flat position of the largest error, counted through all tensors of a list.
    std::int64_t worstIndex = 0;

    bool isExact() const { return comparable && maxAbsolute == 0; }
};

/// Dtypes may differ, and so may dimensions of size 1. Lists and tuples are measured over all their items.
ErrorMeasures measureError(const Datum& a, const Datum& b, Tolerance tolerance = {},
                           Progress& progress = Progress::unwatched());

/// A complex tensor as its real and imaginary parts, and any other as it is.
Tensor asReal(Tensor tensor);
/// Of evenly spread elements that are finite, not zero and above `maskLevel`.
double medianMagnitude(const Tensor& tensor, double maskLevel);

/// B − A as float32, or float64 where either needs it, in B's shape. Throws unless both are tensors of as many numbers.
Tensor difference(const Datum& a, const Datum& b);

} // namespace graphloupe
