#pragma once

#include "core/formats/paste/scanner.h"

#include <string>

/// The smallest parts of .dat and .ir text. None of them runs past the end of a line.
namespace graphloupe::mindspore {

/// At one of `([{`: everything up to its match, both included. Angle brackets do not count, as they need not pair.
std::string_view takeGroup(Scanner& scanner);
/// Up to the next comma or closing bracket outside all brackets, without spaces at its ends.
std::string_view takeItem(Scanner& scanner);
/// At a double quote: the string's text. MindSpore escapes nothing, so it ends at the quote that a delimiter follows.
std::string_view takeString(Scanner& scanner);

enum class NameKind : std::uint8_t { Value, Graph };

/// What follows `%` or `@`. A name that MindSpore could not have written stands in quotes, percent-encoded.
std::string takeName(Scanner& scanner, NameKind kind);
std::string nameText(std::string_view name, NameKind kind);
std::string quotedName(std::string_view name);

} // namespace graphloupe::mindspore
