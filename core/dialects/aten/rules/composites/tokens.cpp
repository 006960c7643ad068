#include "core/dialects/aten/rules/composites/tokens.h"

#include <algorithm>
#include <cctype>

namespace graphloupe::aten::composites {
namespace {

bool isWordCharacter(char character) {
    return std::isalnum(static_cast<unsigned char>(character)) || character == '_' || character == '.';
}

/// The token that `rest` begins with.
Token firstToken(std::string_view rest) {
    using enum Token::Kind;
    if (rest[0] == '"') {
        return {String, rest.substr(0, std::min(rest.find('"', 1), rest.size() - 1) + 1)};
    }
    for (const std::string_view symbol : {"...", "**", "//", "==", "!=", "<=", ">="}) {
        if (rest.starts_with(symbol)) {
            return {Symbol, rest.substr(0, symbol.size())};
        }
    }
    if (!isWordCharacter(rest[0])) {
        return {Symbol, rest.substr(0, 1)};
    }
    const bool isNumber = std::isdigit(static_cast<unsigned char>(rest[0]));
    const std::string_view joint = isNumber ? "e-" : "::";
    std::size_t length = 0;
    while (length < rest.size() && (isWordCharacter(rest[length]) || rest.substr(length).starts_with(joint))) {
        length += rest.substr(length).starts_with(joint) ? joint.size() : 1;
    }
    return {isNumber ? Number : Name, rest.substr(0, length)};
}

std::string_view withoutIndent(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(" \r"), text.size()));
}

} // namespace

std::vector<Token> tokensOf(std::string_view text) {
    using enum Token::Kind;
    std::vector<Token> tokens;
    std::vector<std::size_t> indents{0};
    int openBrackets = 0;
    int number = 0;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        ++number;
        std::string_view rest = withoutIndent(line);
        if (rest.empty() || rest[0] == '#') {
            continue;
        }
        const std::size_t indent = openBrackets > 0 ? indents.back() : line.size() - rest.size();
        for (; indent < indents.back(); indents.pop_back()) {
            tokens.push_back({Dedent, {}, number});
        }
        if (indent > indents.back()) {
            indents.push_back(indent);
            tokens.push_back({Indent, {}, number});
        }
        while (!rest.empty() && rest[0] != '#') {
            Token& token = tokens.emplace_back(firstToken(rest));
            token.line = number;
            openBrackets += int(token.text == "(" || token.text == "[") - int(token.text == ")" || token.text == "]");
            rest = withoutIndent(rest.substr(token.text.size()));
        }
        if (openBrackets == 0) {
            tokens.push_back({LineEnd, {}, number});
        }
    }
    tokens.insert(tokens.end(), indents.size() - 1, {Dedent, {}, number});
    tokens.push_back({End, {}, number});
    return tokens;
}

} // namespace graphloupe::aten::composites
