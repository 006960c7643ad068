#pragma once

#include "core/ir/model.h"
#include "core/run/inputs.h"

/// Puts the weights that a file left out into the model, to be saved or exported.
namespace graphloupe {

/// A copy in which every weight has its data, and the numbers that a trace wrapped in tensors are numbers. Adds the
/// names of the weights that had to be made up to `madeUp`.
Model withAllWeights(const Model& source, const RunSetup& setup, std::vector<std::string>& madeUp);
/// A copy with those that `setup` gives, and no other change. Adds their names to `taken`.
Model withGivenWeights(const Model& source, const RunSetup& setup, std::vector<std::string>& taken);

} // namespace graphloupe
