#pragma once

#include "core/ir/model.h"

#include <limits>

namespace graphloupe {

/// How finely a value can hold numbers.
struct Precision {
    /// The distance between neighbours, for integer codes, or for narrow floats near 0.
    double step = 0;
    /// For floats narrower than float32: that distance as a share of the number.
    double relativeStep = 0;
    /// What codes are clipped to.
    double lowest = -std::numeric_limits<double>::infinity();
    double highest = std::numeric_limits<double>::infinity();
    /// Beyond this a float becomes infinite.
    double largestFinite = std::numeric_limits<double>::infinity();
};

bool isNarrowFloat(DType dtype);
/// Of a plain tensor. All zero and unbounded, unless it is a narrow float.
Precision precisionOf(DType dtype);
/// Of codes with the scale 1 and the zero point 0.
Precision precisionOfCodes(DType dtype);

/// The `maskLevel` of a Tolerance, from the huge negative numbers among the constants and `inputs`. With `isCoarse`,
/// huge is whatever float16 cannot hold.
double maskLevelOf(const Model& model, std::span<const Datum> inputs, bool isCoarse);

} // namespace graphloupe
