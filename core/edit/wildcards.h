#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Patterns for names: `*` stands for any text. Nothing else is special, since names hold brackets and dots.
namespace graphloupe {

/// What each `*` stands for, the earlier ones as short as can be. Nothing where the whole text does not match.
std::optional<std::vector<std::string_view>> matchWildcards(std::string_view pattern, std::string_view text);
/// The pattern with its first `*` replaced by the first part, and so on. It has no more of them than there are parts.
std::string fillWildcards(std::string_view pattern, const std::vector<std::string_view>& parts);

} // namespace graphloupe
