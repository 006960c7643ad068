#pragma once

#include "core/dialects/aten/rules/walk.h"

/// The operators that look at a tensor's memory, such as `as_strided`. Their rules take the tensor to be all of that
/// memory, in order.
namespace graphloupe::aten {

bool dependsOnStrides(const Operator& op);
/// Inputs for which the rule is right: `as_strided` of a view is that of its base. Throws where there are none.
lower::Operands withMemoryInOrder(Walk& walk, const Operator& op, lower::Operands inputs);

} // namespace graphloupe::aten
