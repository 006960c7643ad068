#pragma once

#include <string>

namespace graphloupe {

/// One field, quoted, that no spreadsheet takes for a formula.
std::string csvField(const std::string& text);

} // namespace graphloupe
