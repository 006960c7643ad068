#include "core/formats/torch_mlir/syntax.h"

#include <algorithm>
#include <charconv>

namespace graphloupe::mlir {

void skipBlank(Scanner& in) {
    for (in.skipWhitespace(); in.peek() == '/' && in.peek(1) == '/'; in.skipWhitespace()) {
        in.takeLine();
    }
}

std::string parseString(Scanner& in) {
    if (in.peek() != '"') {
        in.failExpecting("a string");
    }
    const std::string_view text = in.takeQuoted();
    std::string bytes;
    for (std::size_t i = 0; i < text.size(); ++i) {
        unsigned char code = 0;
        if (text[i] != '\\') {
            bytes += text[i];
        } else if (const char* digits = &text[++i];
                   i + 1 < text.size() && std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2) {
            bytes += static_cast<char>(code);
            ++i;
        } else {
            bytes += text[i] == 'n' ? '\n' : text[i] == 't' ? '\t' : text[i];
        }
    }
    return bytes;
}

std::string printString(std::string_view bytes) {
    std::string text = "\"";
    for (const char c : bytes) {
        if (c < ' ' || c > '~' || c == '"' || c == '\\') {
            text += fmt::format("\\{:02X}", static_cast<unsigned char>(c));
        } else {
            text += c;
        }
    }
    return text + '"';
}

std::string parseKey(Scanner& in) {
    if (in.peek() == '"') {
        return parseString(in);
    }
    if (!isIdentifierChar(in.peek())) {
        in.failExpecting("a name");
    }
    return std::string(in.takeWhile(isIdentifierChar));
}

std::string printKey(std::string_view name) {
    const auto isPlain = [](char c) { return c > ' ' && c <= '~' && isIdentifierChar(c); };
    const bool isBare = !name.empty() && isWordChar(name[0]) && !isDigit(name[0]) && std::ranges::all_of(name, isPlain);
    return isBare ? std::string(name) : printString(name);
}

bool atModule(std::string_view text) {
    Scanner in(text);
    if (in.at("\"builtin.module\"(") || in.at("\"module\"(")) {
        return true;
    }
    in.accept("builtin.");
    if (!in.acceptWord("module")) {
        return false;
    }
    in.skipSpaces();
    return in.peek() == '{' || in.peek() == '@' || in.at("attributes {");
}

bool atFunction(std::string_view text) {
    Scanner in(text);
    if (in.at("\"func.func\"(") || in.at("\"builtin.func\"(") || in.at("\"util.func\"(")) {
        return true;
    }
    if (const std::string_view name = in.takeWhile(isIdentifierChar); name != "func" && !name.ends_with(".func")) {
        return false;
    }
    in.skipSpaces();
    in.takeWhile(isWordChar);
    in.skipSpaces();
    return in.peek() == '@';
}

bool atAlias(std::string_view text) {
    Scanner in(text);
    return (in.accept('#') || in.accept('!')) && !in.takeWhile(isNameChar).empty() && in.at(" = ");
}

bool atResults(std::string_view text) {
    Scanner in(text);
    do {
        in.skipSpaces();
        if (!in.accept('%') || in.takeWhile(isNameChar).empty()) {
            return false;
        }
        if (in.accept(':')) {
            in.takeWhile(isDigit);
        }
        in.skipSpaces();
    } while (in.accept(','));
    return in.peek() == '=';
}

bool atOperationName(std::string_view text) {
    Scanner in(text);
    const bool isQuoted = in.accept('"');
    const std::string_view name = in.takeWhile(isIdentifierChar);
    const bool hasDialect =
        name.find('.') != std::string_view::npos && name[0] >= 'a' && name[0] <= 'z' && !name.ends_with('.');
    return isQuoted ? hasDialect && in.at("\"(")
                    : hasDialect || name == "return" || name == "call" || (name == "assert" && in.at(" %"));
}

} // namespace graphloupe::mlir
