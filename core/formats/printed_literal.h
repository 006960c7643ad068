#pragma once

#include "core/ir/type.h"

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string_view>

/// Values as Python, NumPy and PyTorch print them: `[1. nan]`, `(True, None)`, `tensor([.5], dtype=torch.float16)`.
namespace graphloupe {

/// JSON as it is, and anything else as the JSON that says the same to datumFromJson. `wanted` outranks a printed dtype.
/// Throws an Error that names the place.
nlohmann::json literalAsJson(std::string_view text, const Type& wanted = {});

/// A number or a truth value in any of their spellings. NaN and the infinities become strings, as in numberToJson.
std::optional<nlohmann::json> printedNumber(std::string_view word);

/// Throws an Error where the text has the `...` that stands for elements which were left out.
void refuseIfAbbreviated(std::string_view word);

} // namespace graphloupe
