#include "core/formats/paste/scanner.h"

#include "core/base/limits.h"
#include "core/base/text.h"

#include <algorithm>
#include <span>

namespace graphloupe {
namespace {

constexpr std::string_view openers = "([{<";
constexpr std::string_view closers = ")]}>";
constexpr CharSet isStructure("([{<>}])\"");

} // namespace

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && isWhitespace(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && isWhitespace(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::size_t lineBegin(std::string_view text, std::size_t offset) {
    return text.substr(0, offset).rfind('\n') + 1;
}

std::size_t lineEnd(std::string_view text, std::size_t offset) {
    return std::min(text.find('\n', offset), text.size());
}

std::size_t findSign(std::string_view line, std::string_view sign) {
    std::size_t place = line.find(sign);
    while (place != std::string_view::npos && place > 0 && isLetter(line[place - 1]) && isLetter(sign[0])) {
        place = line.find(sign, place + 1);
    }
    return place;
}

bool endsInsideString(std::string_view line) {
    return line.size() < 8192 && std::ranges::count(line, '"') % 2 == 1;
}

void Scanner::expect(char c) {
    if (!accept(c)) {
        failExpecting(fmt::format("'{}'", c));
    }
}

void Scanner::expect(std::string_view token) {
    if (!accept(token)) {
        failExpecting(fmt::format("'{}'", token));
    }
}

std::string_view Scanner::takeLine() {
    return since(std::exchange(position_, lineEnd(text_, position_)));
}

std::string_view Scanner::takeQuoted() {
    const std::size_t begin = position_ + 1;
    for (std::size_t end = text_.find(peek(), begin); end != std::string_view::npos;
         end = text_.find(peek(), end + 1)) {
        const bool isEscaped = (end - 1 - text_.find_last_not_of('\\', end - 1)) % 2 == 1;
        if (isEscaped) {
            continue;
        }
        const std::string_view inside = text_.substr(begin, end - begin);
        if (inside.find('\n') != std::string_view::npos) {
            break;
        }
        position_ = end + 1;
        return inside;
    }
    fail("this string has no closing quote");
}

std::string_view Scanner::takeBracketed() {
    const std::size_t begin = position_;
    if (openers.find(peek()) == std::string_view::npos) {
        failExpecting("a bracket");
    }
    std::string awaited;
    do {
        takeWhile([](char c) { return !isStructure(c); });
        const char c = peek();
        if (atEnd()) {
            throw SyntaxError(fmt::format("this '{}' is never closed", text_[begin]), begin);
        }
        if (c == '"') {
            takeQuoted();
            continue;
        }
        if (const std::size_t kind = openers.find(c); kind != std::string_view::npos) {
            awaited += closers[kind];
        } else if (c != '>') {
            while (awaited.size() > 1 && awaited.back() == '>') {
                awaited.pop_back();
            }
            if (awaited.back() != c) {
                failExpecting(fmt::format("'{}'", awaited.back()));
            }
            awaited.pop_back();
        } else if (awaited.back() == '>' && text_[position_ - 1] != '-') {
            awaited.pop_back();
        }
        ++position_;
    } while (!awaited.empty());
    return since(begin);
}

std::string_view Scanner::takeUntil(const CharSet& stops) {
    const std::size_t begin = position_;
    while (true) {
        takeWhile([&](char c) { return !stops(c) && !isStructure(c); });
        const char c = peek();
        if (atEnd() || stops(c) || c == ')' || c == ']' || c == '}') {
            return since(begin);
        }
        if (c == '"') {
            takeQuoted();
        } else if (c == '>') {
            ++position_;
        } else {
            takeBracketed();
        }
    }
}

void Scanner::fail(const std::string& message) const {
    throw SyntaxError(message, position_);
}

void Scanner::failExpecting(std::string_view wanted) const {
    std::string_view found = rest().substr(0, 24);
    found = found.substr(0, found.find('\n'));
    fail(fmt::format("expected {}, but found {}", wanted,
                     trimmed(rest()).empty() ? "the end of the text"
                     : found.empty()         ? "the end of the line"
                                             : fmt::format("'{}'", printable(found))));
}

Scanner::Nesting::Nesting(Scanner& scanner) : depth_(scanner.depth_) {
    if (depth_ >= limits::textNesting) {
        scanner.fail(fmt::format("this is nested more than {} deep", limits::textNesting));
    }
    ++depth_;
}

LineIndex::LineIndex(std::string_view text) : starts_{0} {
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', end + 1)) {
        starts_.push_back(end + 1);
    }
}

std::uint32_t LineIndex::lineOf(std::size_t offset) const {
    constexpr std::size_t reach = 32;
    const std::size_t first = recent_ - std::min(recent_, reach);
    const std::size_t last = recent_ + reach;
    const bool isNear = last < starts_.size() && starts_[first] <= offset && offset < starts_[last];
    const auto lines = isNear ? std::span(starts_).subspan(first, last - first) : std::span(starts_);
    recent_ = std::to_address(std::ranges::upper_bound(lines, offset)) - starts_.data();
    return static_cast<std::uint32_t>(recent_);
}

SourceSpan LineIndex::span(std::size_t begin, std::size_t end) const {
    const std::uint32_t line = lineOf(begin);
    const bool isOneLine = line == starts_.size() || end <= starts_[line];
    return {line, static_cast<std::uint32_t>(begin - starts_[line - 1] + 1), isOneLine ? line : lineOf(end - 1)};
}

Diagnostic LineIndex::diagnostic(Severity severity, std::string message, std::size_t offset,
                                 Diagnostic::Kind kind) const {
    return {.severity = severity, .message = std::move(message), .span = span(offset, offset), .kind = kind};
}

Diagnostic LineIndex::unreadStatement(const SyntaxError& error) const {
    return diagnostic(Severity::Error, fmt::format("cannot read this statement: {}", error.what()), error.offset,
                      Diagnostic::Kind::Unread);
}

} // namespace graphloupe
