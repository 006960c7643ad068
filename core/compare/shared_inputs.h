#pragma once

#include "core/compare/numeric.h"

namespace graphloupe {

/// Pairs of input names, A's first.
using InputMapping = std::vector<std::pair<std::string, std::string>>;

/// `(image: float32[1,3,224,224])`
std::string signatureText(const Model& model);

/// `mapping`, and then the other inputs by name or else by position, as far as there are any on both sides.
InputMapping completeMapping(const Model& a, const Model& b, const InputMapping& mapping);

/// Gives both setups the same inputs: what A's or else B's setup has for a pair, or else a generated value, converted
/// to each model's dtype. Throws an Error with both signatures where an input has no partner or does not fit it.
/// Returns the names of the generated ones, as A calls them.
std::vector<std::string> shareInputs(ComparedModel& a, ComparedModel& b, const InputMapping& mapping = {});

} // namespace graphloupe
