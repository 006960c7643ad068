#pragma once

#include "core/dialects/onnx/node_view.h"

#include <functional>

namespace onnx {
class OpSchema;
}

namespace graphloupe::inference {

/// From the types of a nested graph's inputs to those of its outputs.
using NestedInference = std::function<std::vector<Type>(GraphId, const std::vector<Type>&)>;

/// The types of the node's outputs by libonnx's own rule for the operator. It throws where the inputs do not fit, and
/// gives unknown types for a node that is malformed.
std::vector<Type> inferWithLibrary(const NodeView& view, const onnx::OpSchema& schema, const NestedInference& nested);

} // namespace graphloupe::inference
