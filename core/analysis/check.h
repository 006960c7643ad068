#pragma once

#include "core/analysis/shapes.h"

namespace graphloupe {

/// All that is wrong with a model, errors first: what its reader found, faults of structure, what its dialect
/// objects to, and the conflicts in `shapes`. Each has its node, value and span where there is one. No large
/// weight is read.
std::vector<Diagnostic> checkModel(const Model& model, const InferredShapes& shapes,
                                   Progress& progress = Progress::unwatched());

} // namespace graphloupe
