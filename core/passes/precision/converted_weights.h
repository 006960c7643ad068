#pragma once

#include "core/base/progress.h"
#include "core/passes/precision/ports.h"

namespace graphloupe::passes::precision {

struct ConvertedWeight {
    Tensor tensor;
    /// Of the finite elements, before they were rounded.
    double largestMagnitude = 0;
};

using ConvertedWeights = std::unordered_map<ValueId, ConvertedWeight>;

/// Every weight that the change concerns, in the new dtype. Large ones go piece by piece into a file without a name.
ConvertedWeights convertWeights(const Ports& ports, Progress& progress);

} // namespace graphloupe::passes::precision
