#include "core/formats/paste/cleaning.h"
#include "core/formats/paste/scanner.h"

#include <algorithm>

namespace graphloupe {
namespace {

constexpr std::size_t longestField = 160;
constexpr CharSet isPathChar = CharSet::word("./\\-<>");
constexpr CharSet isClockChar("0123456789:.,");

bool isLevel(std::string_view word) {
    static constexpr std::string_view levels[] = {"DUMP",    "DEBUG", "UPDATE",   "INFO",  "WARN",
                                                  "WARNING", "ERROR", "CRITICAL", "TRACE", "VERBOSE"};
    return std::ranges::find(levels, word) != std::end(levels);
}

/// `0` stands for any digit.
bool atPattern(const Scanner& in, std::string_view pattern) {
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        if (pattern[i] == '0' ? !isDigit(in.peek(i)) : in.peek(i) != pattern[i]) {
            return false;
        }
    }
    return true;
}

bool acceptTimestamp(Scanner& in) {
    if (atPattern(in, "0000-00-00 00:") || atPattern(in, "0000-00-00T00:") || atPattern(in, "0000/00/00 00:") ||
        atPattern(in, "00/00/0000 00:") || atPattern(in, "0000-00-00-00:")) {
        in.advance(11);
    } else if (atPattern(in, "00-00 00:00") || atPattern(in, "00/00 00:00")) {
        in.advance(6);
    } else if (!atPattern(in, "00:00:00")) {
        return false;
    }
    in.takeWhile(isClockChar);
    if (in.accept('+') || (atPattern(in, "-00") && in.accept('-'))) {
        in.takeWhile(isClockChar);
    }
    in.accept('Z');
    return true;
}

/// `pass.cpp:12] `, or `dump.txt:12:` as grep prints it.
bool acceptSourcePlace(Scanner& in) {
    return in.takeWhile(isPathChar).find('.') != std::string_view::npos && in.accept(':') &&
           !in.takeWhile(isDigit).empty() && (in.accept(']') || in.accept(':'));
}

/// `I1225 12:00:00.123456 4711 pass.cc:12] `
bool acceptGlog(Scanner& in) {
    if (!CharSet("IWEFDV")(in.peek())) {
        return false;
    }
    in.advance();
    const bool hasDate = in.takeWhile(isDigit).size() >= 4;
    if (!in.accept(' ') || (hasDate && !acceptTimestamp(in))) {
        return false;
    }
    in.takeWhile([](char c) { return isDigit(c) || c == ' '; });
    return acceptSourcePlace(in);
}

bool isLogField(std::string_view inside) {
    if (inside.find('"') != std::string_view::npos) {
        return false;
    }
    Scanner in(inside);
    const std::string_view word = in.takeWhile([](char c) { return isWordChar(c) && !isDigit(c); });
    if (isLevel(word) || ((word == "rank" || word == "default") && isDigit(in.peek())) ||
        (word.starts_with("__") && in.atEnd()) || inside.find("pid=") != std::string_view::npos) {
        return true;
    }
    for (; !in.atEnd(); in.advance()) {
        if (atPattern(in, "0:00:00") || atPattern(in, ".cpp:0") || atPattern(in, ".cc:0") || atPattern(in, ".py:0") ||
            atPattern(in, ".h:0")) {
            return true;
        }
    }
    return false;
}

/// What is inside the brackets that are next, or nothing.
std::string_view takeField(Scanner& in) {
    if (in.peek() != '[' && in.peek() != '(') {
        return {};
    }
    const std::size_t length = in.rest().substr(0, longestField).find(in.peek() == '[' ? ']' : ')');
    if (length == std::string_view::npos) {
        return {};
    }
    const std::string_view inside = in.rest().substr(1, length - 1);
    in.advance(length + 1);
    in.accept(':');
    return inside;
}

bool acceptSureField(Scanner& in) {
    return isLogField(takeField(in));
}

/// `INFO`, and the `INFO:root:` of Python's default format.
bool acceptLevel(Scanner& in) {
    if (!isLevel(in.takeWhile(isWordChar))) {
        return false;
    }
    if (!in.accept(':')) {
        return in.peek() == ' ' || in.peek() == '\t';
    }
    if (Scanner name = in; !name.takeWhile(CharSet::word(".")).empty() && name.accept(':')) {
        in = name;
    }
    return true;
}

/// `trainer-1  | `, as containers' logs have it.
bool acceptColumn(Scanner& in) {
    if (isDigit(in.peek()) || in.takeWhile([](char c) { return isPathChar(c) || c == ':'; }).empty()) {
        return false;
    }
    in.skipSpaces();
    return in.accept('|');
}

// The next three would also match the start of some statements, so they count only after one of the above.

bool acceptSeparator(Scanner& in) {
    return (in.accept('-') || in.accept('|')) && (in.atEnd() || in.peek() == ' ');
}

bool acceptLoggerName(Scanner& in) {
    const std::string_view name = in.takeWhile(isPathChar);
    const bool isModule = name == "root" || name == "__main__" || name.find('.') != std::string_view::npos;
    return !name.empty() && !isDigit(name[0]) && (in.accept(" - ") || (isModule && in.accept(": ")));
}

bool acceptOtherField(Scanner& in) {
    if (in.peek() != '[') {
        return false;
    }
    const std::string_view inside = takeField(in);
    return !inside.empty() && inside.find_first_of(",\"%") == std::string_view::npos &&
           (!isDigit(inside[0]) || inside.find('/') != std::string_view::npos);
}

using Field = bool (*)(Scanner&);

bool acceptAny(Scanner& in, std::initializer_list<Field> fields) {
    const std::size_t begin = in.position();
    for (const Field field : fields) {
        if (field(in)) {
            in.skipSpaces();
            return true;
        }
        in.seek(begin);
    }
    return false;
}

std::size_t logPrefixLength(std::string_view line) {
    const auto acceptSure = [](Scanner& in) {
        return acceptAny(in,
                         {acceptSureField, acceptTimestamp, acceptGlog, acceptLevel, acceptSourcePlace, acceptColumn});
    };
    Scanner in(line);
    if (!acceptSure(in)) {
        return 0;
    }
    while (acceptSure(in) || acceptAny(in, {acceptSeparator, acceptLoggerName, acceptOtherField})) {
    }
    return in.position();
}

/// A mail's `>`, a diff's `+`, pytest's `E`, or the bar of a quotation.
char quoteMark(Line line) {
    const bool standsAlone = line.size() == 1 || line[1] == ' ';
    return line[0] == '>' || line[0] == '+' || line[0] == '|' || (line[0] == 'E' && standsAlone) ? line[0] : '\0';
}

} // namespace

bool blankLogPrefixes(std::span<Line> lines) {
    static constexpr CharSet mayStartPrefix = CharSet::word("[(./");
    bool found = false;
    for (Line& line : lines) {
        if (const std::size_t length = mayStartPrefix(line[0]) ? logPrefixLength(textOf(line)) : 0; length > 0) {
            blankFront(line, length);
            found = true;
        }
    }
    return found;
}

// One such line alone may be the dump's own: ONNX's syntax closes its header with `>`.
bool blankQuoteMarks(std::span<Line> lines) {
    bool found = false;
    for (std::size_t first = 0; first < lines.size();) {
        const char mark = quoteMark(lines[first]);
        std::size_t end = first + 1;
        while (mark != '\0' && end < lines.size() && quoteMark(lines[end]) == mark) {
            ++end;
        }
        if (end - first > 1) {
            found = true;
            for (Line& line : lines.subspan(first, end - first)) {
                blankFront(line, 1);
            }
        }
        first = end;
    }
    return found;
}

} // namespace graphloupe
