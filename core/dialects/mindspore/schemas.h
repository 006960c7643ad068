#pragma once

#include "core/analysis/schema.h"

/// The signatures of MindSpore's primitives, taken from the rules that run them.
namespace graphloupe::mindspore {

/// Null for an operator without a rule.
const OperatorSchema* primitiveSchema(std::string_view op);
/// By name, without the lower-case spellings of early releases.
std::vector<const OperatorSchema*> primitiveSchemas();

} // namespace graphloupe::mindspore
