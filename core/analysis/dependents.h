#pragma once

#include "core/analysis/effects.h"

#include <vector>

namespace graphloupe {

/// The values that are computed from `sources`, also through nested graphs, loops and writes in place. It goes by the
/// graph alone, so it includes branches that a run does not take.
ValueSet dependentValues(const Model& model, const std::vector<ValueId>& sources);

} // namespace graphloupe
