#pragma once

#include "core/dialects/aten/rules/composites/library.h"

namespace graphloupe::aten::composites {

/// The functions that definitions have beside PyTorch's operators. None where there is no such function.
std::optional<lower::Operand> callBuiltin(lower::Builder& builder, std::string_view name, const Arguments& arguments);

} // namespace graphloupe::aten::composites
