#pragma once

#include "core/ir/model.h"
#include "core/ir/operator_schema.h"

namespace graphloupe {

/// Null for an operator that the model's dialect does not know.
const OperatorSchema* schemaOf(const Model& model, NodeId node);

} // namespace graphloupe
