#pragma once

#include "core/dialects/aten/rules/operators.h"

/// Python's floats have 64 bits, and their operators differ from those of tensors with the same names.
namespace graphloupe::aten {

/// Null where there is none.
const lower::Rule* pythonFloatRule(std::string_view name);
/// The result of a node that computes with plain floats, or makes one from ints. Nothing for any other node.
std::optional<lower::Operand> lowerOnPythonFloats(lower::Builder& builder, const Model& model, NodeId node,
                                                  const Operator& op, const lower::Operands& operands);
/// The operands for the node's rule: TorchScript's `tensor` takes floats through float32, whatever the dtype.
lower::Operands withDefaultFloats(lower::Builder& builder, const Model& model, NodeId node, const Operator& op,
                                  lower::Operands operands);
/// With float64 tensors in place of the floats, for an output.
lower::Operand withWideFloats(lower::Builder& builder, const lower::Operand& operand);

} // namespace graphloupe::aten
