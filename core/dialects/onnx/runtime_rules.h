#pragma once

#include "core/dialects/onnx/node_view.h"

namespace graphloupe::inference::runtime {

using Types = std::vector<Type>;

/// Unknown where the input is left out.
Type typeAt(const NodeView& view, std::size_t slot);
/// Unknown where the input lacks the axis. A negative one counts from the end.
Symbolic sizeAt(const NodeView& view, std::size_t slot, std::int64_t axis);
Type tensorType(const NodeView& view, DType dtype, const std::optional<SymbolicShape>& shape);

Types attention(const NodeView& view);
Types multiHeadAttention(const NodeView& view);
Types groupQueryAttention(const NodeView& view);

} // namespace graphloupe::inference::runtime
