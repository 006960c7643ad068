#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace graphloupe::aten::composites {

struct Token {
    enum class Kind : std::uint8_t { Name, Number, String, Symbol, LineEnd, Indent, Dedent, End };

    Kind kind = Kind::End;
    /// Part of the text that was split. A string keeps its quotes.
    std::string_view text;
    int line = 0;
};

/// As in Python, indentation makes blocks, and a line goes on while a bracket is open. A name may hold `::` and `.`.
std::vector<Token> tokensOf(std::string_view text);

} // namespace graphloupe::aten::composites
