#pragma once

#include "core/passes/precision/converted_weights.h"

#include <functional>

namespace graphloupe::passes::precision {

/// A value that must not be rounded.
struct Hazard {
    ValueId value;
    /// As a clause. Empty where it only follows from another hazard.
    std::string reason;
};

/// Leaves room for inputs that are somewhat larger than the samples.
double safeMagnitude(DType dtype);

/// The values that are too large or too small for the new dtype, and those that such a constant may reach on other
/// inputs than the samples. `observed` gives the largest magnitude of a computed value, or 0.
std::vector<Hazard> rangeHazards(const Ports& ports, const ConvertedWeights& weights,
                                 const std::function<double(ValueId)>& observed);

} // namespace graphloupe::passes::precision
