#include "core/formats/mindspore/text_tokens.h"

#include <QByteArray>

namespace graphloupe::mindspore {
namespace {

constexpr CharSet isPunctuation("([{}]),\"\n");
constexpr CharSet endsName("([{}]),:\" \t\n");
constexpr CharSet followsString(",)]}:\n");

/// Stops at a closing bracket that has no partner, at the line's end and, outside brackets, at a comma if asked.
void skipBalanced(Scanner& scanner, bool stopsAtComma) {
    for (int depth = 0;;) {
        scanner.takeWhile([](char c) { return !isPunctuation(c); });
        const char c = scanner.peek();
        if (scanner.atLineEnd() || (c == ',' && stopsAtComma && depth == 0)) {
            return;
        }
        if (c == '"') {
            scanner.advance();
            scanner.takeWhile([](char inside) { return inside != '"' && inside != '\n'; });
            scanner.accept('"');
            continue;
        }
        if (c != ',') {
            depth += c == '(' || c == '[' || c == '{' ? 1 : -1;
        }
        if (depth < 0) {
            return;
        }
        scanner.advance();
    }
}

/// Generated names hold a word in brackets, `[CNode]8`, unlike the hint after a callee, `%5[f]()`.
bool acceptBracketedWord(Scanner& scanner) {
    Scanner ahead = scanner;
    if (ahead.accept('[') && !ahead.takeWhile(isWordChar).empty() && ahead.accept(']') && isWordChar(ahead.peek())) {
        scanner.seek(ahead.position());
        return true;
    }
    return false;
}

} // namespace

std::string_view takeGroup(Scanner& scanner) {
    const std::size_t begin = scanner.position();
    const char opener = scanner.peek();
    scanner.advance();
    skipBalanced(scanner, false);
    scanner.expect(opener == '(' ? ')' : opener == '[' ? ']' : '}');
    return scanner.since(begin);
}

std::string_view takeItem(Scanner& scanner) {
    const std::size_t begin = scanner.position();
    skipBalanced(scanner, true);
    return trimmed(scanner.since(begin));
}

std::string_view takeString(Scanner& scanner) {
    const std::size_t quote = scanner.position();
    scanner.advance();
    while (true) {
        scanner.takeWhile([](char c) { return c != '"' && c != '\n'; });
        const std::string_view inside = scanner.since(quote + 1);
        if (!scanner.accept('"')) {
            throw SyntaxError("this string has no closing quote", quote);
        }
        Scanner ahead = scanner;
        ahead.skipSpaces();
        if (ahead.atEnd() || followsString(ahead.peek())) {
            return inside;
        }
    }
}

std::string takeName(Scanner& scanner, NameKind kind) {
    if (scanner.peek() == '"') {
        const std::string_view encoded = scanner.takeQuoted();
        return QByteArray::fromPercentEncoding(QByteArray(encoded.data(), std::ssize(encoded))).toStdString();
    }
    const std::size_t begin = scanner.position();
    while (true) {
        scanner.takeWhile([](char c) { return !endsName(c); });
        const char next = scanner.peek(1);
        if (kind == NameKind::Value && scanner.peek() == ':' && (isWordChar(next) || next == '[')) {
            scanner.advance();
        } else if (!acceptBracketedWord(scanner)) {
            return std::string(scanner.since(begin));
        }
    }
}

std::string nameText(std::string_view name, NameKind kind) {
    const bool isPlainText = QByteArrayView(name).isValidUtf8() && name.find_first_of("\"\r") == std::string_view::npos;
    if (Scanner scanner(name); isPlainText && !name.empty() && takeName(scanner, kind) == name) {
        return std::string(name);
    }
    return quotedName(name);
}

std::string quotedName(std::string_view name) {
    return '"' + QByteArray(name.data(), std::ssize(name)).toPercentEncoding(" ()[],:/").toStdString() + '"';
}

} // namespace graphloupe::mindspore
