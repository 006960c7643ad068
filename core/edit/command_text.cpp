#include "core/edit/command_text.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/pasted_script.h"
#include "core/formats/literal.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <ranges>

namespace graphloupe {
namespace {

using nlohmann::json;

constexpr std::string_view blanks = " \t\r\n";

std::string_view withoutBlanks(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Up to the first blank outside quotes and brackets.
std::string_view takeWord(std::string_view& text) {
    std::size_t end = 0;
    char quote = 0;
    int depth = 0;
    for (; end < text.size() && (quote != 0 || depth > 0 || blanks.find(text[end]) == blanks.npos); ++end) {
        const char character = text[end];
        if (quote != 0) {
            end += quote == '"' && character == '\\' ? 1 : 0;
            quote = character == quote ? '\0' : quote;
        } else if (character == '"' || character == '\'') {
            quote = character;
        } else {
            depth += character == '[' || character == '{' ? 1 : character == ']' || character == '}' ? -1 : 0;
        }
    }
    if (quote != 0 || depth > 0) {
        fail("a {} is not closed in '{}'", quote != 0 ? "quote" : "bracket", printable(text));
    }
    const std::string_view word = text.substr(0, end);
    text = withoutBlanks(text.substr(end));
    return word;
}

/// Under these keys a bare word is text, even where it looks like a number, as the names in many exports do.
bool holdsNames(std::string_view op, std::string_view key) {
    return isAmong(key, "value node nodes graph name from key file operator domain select keep connect inputs") ||
           (key == "outputs" && op != "add-node") ||
           (key == "to" && isAmong(op, "rename rewire set-metadata reorder-inputs reorder-outputs"));
}

json commandValue(std::string_view text, bool isName) {
    if (text.size() > 1 && text.front() == '\'' && text.back() == '\'') {
        return std::string(text.substr(1, text.size() - 2));
    }
    if (text.starts_with('"')) {
        std::string escaped;
        for (const char character : text) {
            escaped +=
                character == '\n' ? "\\n" : std::string(1, character == '\t' || character == '\r' ? ' ' : character);
        }
        return parseJson(escaped);
    }
    const bool isList = text.starts_with('[') && text.ends_with(']');
    if (text.starts_with('{') || (isList && text.find_first_of("[{\"", 1) != text.npos)) {
        return parseJson(text);
    }
    if (isList) {
        json items = json::array();
        for (const auto item : std::views::split(withoutBlanks(text.substr(1, text.size() - 2)), ',')) {
            items.push_back(commandValue(withoutBlanks(std::string_view(item.begin(), item.end())), isName));
        }
        return items;
    }
    if (text == "null" || (!isName && json::accept(text))) {
        return parseJson(text);
    }
    const std::optional<double> number = isName ? std::nullopt : parseDouble(text);
    return number && std::isfinite(*number) ? json(*number) : json(std::string(text));
}

} // namespace

Edit parseEditCommand(std::string_view text) {
    const std::string plain = withPlainPunctuation(text);
    text = withoutBlanks(plain);
    // The shell has left the curly quotes around the whole command, and a chat its backticks.
    while (text.size() > 1 && text.front() == text.back() && text.find_first_of("`'\"") == 0) {
        text = withoutBlanks(text.substr(1, text.size() - 2));
    }
    const std::string op(takeWord(text));
    json fields = json::object({{"op", op}});
    while (!text.empty()) {
        const std::string_view word = takeWord(text);
        const std::size_t equals = word.find('=');
        if (equals == word.npos) {
            fail("expected KEY=VALUE, but found '{}'; put a value with spaces in quotes", printable(word));
        }
        const std::string_view path = word.substr(0, equals);
        const std::string key(path.substr(0, path.find('.')));
        const bool isNested = key.size() < path.size();
        const std::string inner(isNested ? path.substr(key.size() + 1) : "");
        if (fields.contains(key) && (!isNested || !fields[key].is_object() || fields[key].contains(inner))) {
            fail("'{}' is given twice", printable(path));
        }
        const bool isName = inner != "id" && (holdsNames(op, key) || inner == "file" || inner == "name");
        (isNested ? fields[key][inner] : fields[key]) = commandValue(word.substr(equals + 1), isName);
    }
    return editFromFields(fields);
}

} // namespace graphloupe
