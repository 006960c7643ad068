#pragma once

#include "core/analysis/shapes.h"

namespace graphloupe {

/// Also in nested graphs and functions.
InferredShapes inferOnnxShapes(const Model& model, Progress& progress);

} // namespace graphloupe
