#pragma once

#include "core/dialects/aten/rules/walk.h"

/// The operators that only check something. ONNX has no exceptions, so what cannot be decided is taken to pass.
namespace graphloupe::aten {

bool isAssertion(const Operator& op);
lower::Operands lowerAssertion(Walk& walk, NodeId node, const lower::Operands& inputs);

} // namespace graphloupe::aten
