#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

/// Edits as they arrive from a chat, a web page or a word processor.
namespace graphloupe {

/// With plain quotes and spaces in place of curly and no-break ones. Those within plain quotes are meant, and stay.
std::string withPlainPunctuation(std::string_view text);

/// Also from within a Markdown code fence. Throws an Error with line and column.
nlohmann::json parsePastedJson(std::string_view text);

} // namespace graphloupe
