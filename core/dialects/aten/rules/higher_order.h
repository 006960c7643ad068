#pragma once

#include "core/dialects/aten/rules/walk.h"

/// The operators of `torch.export` that take graphs: `cond`, `while_loop`, `map`, `scan`, and the wrappers for autocast
/// and gradients. Their graphs get all that they read through their inputs.
namespace graphloupe::aten {

bool isHigherOrder(const Operator& op);
lower::Operands lowerHigherOrder(Walk& walk, NodeId node, const lower::Operands& inputs);

/// The result of the node's rule in the precision that autocast chose, which the node's declared dtype tells.
lower::Operand applyWithAutocast(Walk& walk, NodeId node, lower::Operands operands);

} // namespace graphloupe::aten
