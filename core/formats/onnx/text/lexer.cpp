#include "core/formats/onnx/text/lexer.h"

namespace graphloupe::onnx_format {

std::string_view Lexer::requireWord(std::string_view wanted) {
    const std::string_view found = word();
    if (found.empty()) {
        failExpecting(wanted);
    }
    return found;
}

std::optional<std::size_t> Lexer::closingQuote(bool multiline) const {
    const std::string_view all = text();
    const char quote = peek();
    bool crossedLine = false;
    for (std::size_t i = position() + 1; i < all.size(); ++i) {
        if (all[i] == '\\') {
            ++i;
        } else if (all[i] == quote) {
            // A quote that was never closed would otherwise end at the next string's beginning.
            const bool endsString = i + 1 == all.size() || std::string_view(",:>])} \n").find(all[i + 1]) != all.npos;
            return !crossedLine || endsString ? std::optional(i) : std::nullopt;
        } else if (all[i] == '\n') {
            if (!multiline) {
                break;
            }
            crossedLine = true;
        }
    }
    return std::nullopt;
}

std::string_view Lexer::quoted(bool multiline) {
    if (next() != '"' && peek() != '\'') {
        failExpecting("a string");
    }
    const std::optional<std::size_t> close = closingQuote(multiline);
    if (!close) {
        fail("the string has no closing quote");
    }
    const std::string_view content = text().substr(position() + 1, *close - position() - 1);
    seek(*close + 1);
    return content;
}

std::string_view Lexer::numberText() {
    static constexpr CharSet isNumberChar = CharSet::word("+-.");
    next();
    return takeWhile(isNumberChar);
}

void Lexer::skipToken(bool multilineStrings) {
    static constexpr CharSet matters("{}\"#/");
    std::size_t depth = 0;
    do {
        const char c = next();
        if (c == '"') {
            const std::optional<std::size_t> close = closingQuote(multilineStrings);
            seek(close ? *close + 1 : lineEnd(text(), position()));
        } else if (depth > 0 && !matters(c)) {
            takeWhile([](char other) { return !matters(other); });
        } else if (word().empty()) {
            depth += c == '{' ? 1 : 0;
            depth -= c == '}' && depth > 0 ? 1 : 0;
            advance();
        }
    } while (depth > 0 && !atEnd());
}

} // namespace graphloupe::onnx_format
