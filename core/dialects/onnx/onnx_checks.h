#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

namespace graphloupe {

/// Adds what ONNX's checker would object to. That stops at the first fault and wants the weights, so it is asked
/// about one node at a time, and its rules for graphs and models are repeated here.
void checkOnnxRules(const Model& model, std::vector<Diagnostic>& problems, Progress& progress);

} // namespace graphloupe
