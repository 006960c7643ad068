#pragma once

#include "core/formats/paste/scanner.h"

#include <charconv>
#include <optional>

namespace graphloupe::onnx_format {

/// The tokens that ONNX's three text encodings share. Its own functions skip blanks and `#` and `//` comments first.
class Lexer : public Scanner {
public:
    using Scanner::Scanner;

    /// The first character of the next token, or 0 at the end.
    char next() {
        skipWhitespace();
        while (peek() == '#' || (peek() == '/' && peek(1) == '/')) {
            takeLine();
            skipWhitespace();
        }
        return peek();
    }
    bool isDone() { return next() == 0 && atEnd(); }
    bool take(char c) { return next() == c && accept(c); }
    void require(char c) {
        next();
        expect(c);
    }
    /// Empty where none is next.
    std::string_view word() {
        next();
        return takeWhile(isWordChar);
    }
    std::string_view peekWord() { return Lexer(*this).word(); }
    std::string_view requireWord(std::string_view wanted);
    /// What is between the quotes, with its escapes. It runs over line ends only where `multiline` allows it.
    std::string_view quoted(bool multiline = false);
    /// The characters of a number, or of a name such as `-inf`.
    std::string_view numberText();

    template <typename Number>
    Number number() {
        next();
        const std::size_t start = position();
        return toNumber<Number>(numberText(), start);
    }

    template <typename Number>
    Number toNumber(std::string_view text, std::size_t offset) {
        Number number{};
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
        const std::string_view tail = text.substr(end - text.data());
        if constexpr (std::is_floating_point_v<Number>) {
            if (error == std::errc() && (tail.empty() || tail == "f")) {
                return number;
            }
            if (error == std::errc::result_out_of_range && sizeof(Number) < sizeof(double)) {
                return static_cast<Number>(toNumber<double>(text, offset));
            }
        } else if (error == std::errc() &&
                   (tail.empty() ||
                    (text.starts_with("0x") &&
                     std::from_chars(end + 1, text.data() + text.size(), number, 16).ec == std::errc()))) {
            return number;
        }
        seek(offset);
        failExpecting(std::is_floating_point_v<Number> ? "a number" : "a whole number in the field's range");
    }

    /// Passes over one token of any kind, or a whole `{...}`. It never throws.
    void skipToken(bool multilineStrings = false);

private:
    std::optional<std::size_t> closingQuote(bool multiline) const;
};

} // namespace graphloupe::onnx_format
