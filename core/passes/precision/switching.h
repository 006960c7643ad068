#pragma once

#include "core/passes/precision/converted_weights.h"

namespace graphloupe::passes::precision {

/// The model in the new dtype, with a Cast wherever that meets what is kept. Casts that the change makes needless go.
Model switchedModel(const Ports& ports, const ConvertedWeights& weights, const Kept& kept);

} // namespace graphloupe::passes::precision
