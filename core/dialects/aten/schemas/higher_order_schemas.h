#pragma once

#include "core/ir/operator_schema.h"

namespace graphloupe {

/// For the inspector: names the operands of `higher_order.cond` and the like, without their graphs. Null for any other.
const OperatorSchema* higherOrderSchema(std::string_view op);

} // namespace graphloupe
