#pragma once

#include "core/ir/model.h"

#include <functional>

namespace graphloupe {

/// Is given a tensor with the node in whose attribute it is, or the value that holds it.
using TensorVisitor = std::function<void(const Tensor&, NodeId, ValueId)>;

/// Every tensor in a constant, an attribute or the annex. A sparse one is followed by its values and its indices.
void forEachTensor(const Model& model, const TensorVisitor& visit);
/// The files that the tensors lie in, each once, without the model's own.
std::vector<std::shared_ptr<const SourceFile>> dataFilesOf(const Model& model);
bool hasMissingTensor(const Model& model);

} // namespace graphloupe
