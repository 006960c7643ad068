#pragma once

#include "core/dialects/onnx/library_inference.h"

namespace graphloupe::inference {

/// What follows for the outputs of an operator from its inputs. `schema` is null for one that libonnx does not know.
/// Throws where the inputs do not fit.
std::vector<Facts> inferOperator(const NodeView& view, const onnx::OpSchema* schema, const NestedInference& nested);

} // namespace graphloupe::inference
