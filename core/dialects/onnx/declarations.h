#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

#include <unordered_set>

/// Keeps the types that an ONNX file declares for computed values true. Runtimes trust them over the graph.
namespace graphloupe::inference {

/// Gives the declarations that the edits since `before` have put in doubt their inferred types; sizes that can no
/// longer be told become unknown. Those that the graph contradicts are mended too, and `exempt` ones never.
void followEdits(const Model& before, Model& after, const std::unordered_set<ValueId>& exempt, Progress& progress);

/// Declares what inference finds for the outputs of the model that have no type.
void declareOutputs(Model& model, Progress& progress);

} // namespace graphloupe::inference
