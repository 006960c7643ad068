#pragma once

#include "core/ir/model.h"

namespace graphloupe::edits {

/// Leaves of the model only what computes `outputs` from `inputs`. What else they need becomes a further input, unless
/// it is a constant. The outputs belong to one graph, at any depth.
void keepOnlyBetween(Model& model, std::vector<ValueId> inputs, const std::vector<ValueId>& outputs);

} // namespace graphloupe::edits
