#pragma once

#include "core/analysis/shapes.h"
#include "core/ir/model.h"

namespace graphloupe {

/// A traced module records the shapes of its inputs and no others, and its dialect infers none. A run finds them.

/// Whether the model is such a module, and small enough to be run without being asked.
bool needsSampleShapes(const Model& model, const InferredShapes& declared);
/// Adds the types that a run on generated inputs gives, as far as it gets.
InferredShapes withSampleShapes(const Snapshot& model, InferredShapes declared, Progress& progress);

} // namespace graphloupe
