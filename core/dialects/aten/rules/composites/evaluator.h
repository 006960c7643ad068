#pragma once

#include "core/dialects/aten/rules/composites/library.h"

#include <map>

namespace graphloupe::aten::composites {

using Variables = std::map<std::string, lower::Operand>;

/// Runs a definition's body at export time. What it computes on tensors becomes ONNX nodes.
lower::Operand evaluate(const std::vector<Statement>& body, Variables variables, lower::Builder& builder,
                        const Model& source, const Library& library);

} // namespace graphloupe::aten::composites
