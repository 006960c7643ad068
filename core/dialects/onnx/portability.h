#pragma once

#include "core/lower/builder.h"

namespace graphloupe::lower {

/// Nodes that give what ONNX specifies for this operator, and give it in ONNX Runtime too. Mostly that is the one node.
/// A dtype that either lacks is widened to one that holds it exactly, and without such a one this throws an Error.
/// A kernel that is known to be wrong is replaced or corrected.
Operands portableNodes(Builder& builder, std::string_view op, const Operands& tensors, const Settings& settings,
                       std::size_t resultCount);

} // namespace graphloupe::lower
