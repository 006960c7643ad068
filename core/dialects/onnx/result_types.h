#pragma once

#include "core/ir/model.h"

namespace graphloupe {

/// lower::Target::resultTypes, by libonnx's rule for the operator.
std::vector<Type> onnxResultTypes(const Model& model, const Node& node, std::span<const Type> operands,
                                  std::span<const Tensor* const> constants);

} // namespace graphloupe
