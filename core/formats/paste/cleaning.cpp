#include "core/formats/paste/cleaning.h"

#include "core/formats/paste/scanner.h"

#include <algorithm>

namespace graphloupe {
namespace {

struct Replacement {
    std::string_view from;
    std::string_view to;
};

constexpr Replacement oddSpaces[] = {{"\u00A0", " "}, {"\u2002", " "},  {"\u2003", " "}, {"\u2007", " "},
                                     {"\u2009", " "}, {"\u202F", " "},  {"\u3000", " "}, {"\u200B", ""},
                                     {"\uFEFF", ""},  {"\u2028", "\n"}, {"\f", " "},     {"\x1A", ""},
                                     {{"\0", 1}, ""}};
constexpr Replacement curlyQuotes[] = {{"\u201C", "\""}, {"\u201D", "\""}, {"\u2033", "\""}};
constexpr Replacement entities[] = {{"&lt;", "<"},  {"&gt;", ">"},   {"&quot;", "\""}, {"&#34;", "\""},
                                    {"&#39;", "'"}, {"&nbsp;", " "}, {"&amp;", "&"}};
constexpr Replacement lineEnds[] = {{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}};

bool occursOutsideStrings(std::string_view text, std::string_view part) {
    bool inString = false;
    std::size_t position = 0;
    for (std::size_t found = text.find(part); found != std::string_view::npos; found = text.find(part, found + 1)) {
        for (; position < found; ++position) {
            const char c = text[position];
            position += inString && c == '\\' ? 1 : 0;
            inString = c != '\n' && inString != (c == '"');
        }
        if (!inString) {
            return true;
        }
    }
    return false;
}

void replaceAll(std::string& text, const Replacement& replacement) {
    std::size_t found = text.find(replacement.from);
    if (found == std::string::npos) {
        return;
    }
    std::string result;
    result.reserve(text.size());
    std::size_t position = 0;
    for (; found != std::string::npos; found = text.find(replacement.from, position)) {
        result.append(text, position, found - position).append(replacement.to);
        position = found + replacement.from.size();
    }
    text = std::move(result.append(text, position));
}

// Where they occur in strings alone, they are the model's own.
void replaceIfPasted(std::string& text, std::span<const Replacement> replacements) {
    if (std::ranges::any_of(replacements, [&](const Replacement& r) { return occursOutsideStrings(text, r.from); })) {
        for (const Replacement& replacement : replacements) {
            replaceAll(text, replacement);
        }
    }
}

/// Whether no replacement can apply, found in one pass instead of one for each.
bool isPlain(std::string_view text) {
    unsigned char isOdd = 0;
    for (const char c : text) {
        isOdd |= static_cast<unsigned char>((static_cast<signed char>(c) < ' ' && c != '\n' && c != '\t') || c == '&');
    }
    return isOdd == 0;
}

void removeTerminalCodes(std::string& text) {
    if (text.find('\x1B') == std::string::npos) {
        return;
    }
    std::string plain;
    for (Scanner in(text); !in.atEnd();) {
        plain += in.takeWhile([](char c) { return c != '\x1B'; });
        if (in.accept("\x1B[")) {
            in.takeWhile([](char c) { return isDigit(c) || c == ';'; });
        }
        in.advance();
    }
    text = std::move(plain);
}

std::vector<Line> nonBlankLines(std::string& text) {
    std::vector<Line> lines;
    for (std::size_t begin = 0; begin < text.size();) {
        const std::size_t end = lineEnd(text, begin);
        Line line(text.data() + begin, end - begin);
        blankFront(line, 0);
        if (!line.empty()) {
            lines.push_back(line);
        }
        begin = end + 1;
    }
    return lines;
}

bool blankFences(Line line) {
    const std::size_t length = line.size();
    if (Scanner in(textOf(line)); in.at("```") || in.at("~~~")) {
        in.takeWhile([](char c) { return c == '`' || c == '~'; });
        const std::size_t fenceEnd = in.position();
        in.takeWhile([](char c) { return isWordChar(c) || c == '+' || c == '-'; });
        const bool namesLanguage = in.atEnd() || (in.peek() == ' ' && in.since(fenceEnd) != "module");
        blankFront(line, namesLanguage ? in.position() : fenceEnd);
    }
    if (const std::string_view rest = trimmed(textOf(line)); rest.ends_with("```")) {
        std::ranges::fill(line.subspan(rest.size() - 3), ' ');
        return true;
    }
    return line.size() != length;
}

/// Prefixes, line numbers and fences come in any order: a numbered log, quoted in a mail.
CleanText withoutMargins(std::string text, TextFormats formats) {
    constexpr int mostLayers = 8;
    CleanText clean{std::move(text)};
    std::vector<Line> lines = nonBlankLines(clean.text);
    for (int layer = 0; layer < mostLayers; ++layer) {
        if (std::ranges::count_if(lines, blankFences) > 0) {
            lines = nonBlankLines(clean.text);
        }
        FoundPrefixes prefixes = findPrefixes(clean.text, lines, formats);
        if (prefixes.lengths.empty() && !blankLineNumbers(lines)) {
            clean.dumps = prefixes.dumps ? std::move(*prefixes.dumps) : findAllDumps(clean.text, formats);
            return clean;
        }
        if (!prefixes.lengths.empty() && clean.withPrefixes.empty()) {
            clean.withPrefixes = clean.text;
        }
        for (const auto& [line, length] : prefixes.lengths) {
            blankFront(*line, length);
        }
        std::erase_if(lines, [](Line line) { return line.empty(); });
    }
    clean.dumps = findAllDumps(clean.text, formats);
    return clean;
}

} // namespace

void blankFront(Line& line, std::size_t count) {
    std::ranges::fill(line.first(count), ' ');
    while (count < line.size() && (line[count] == ' ' || line[count] == '\t')) {
        ++count;
    }
    line = line.subspan(count);
}

void normalizeCharacters(std::string& text) {
    if (text.find('\r') != std::string::npos) {
        for (const Replacement& replacement : lineEnds) {
            replaceAll(text, replacement);
        }
    }
    if (isPlain(text)) {
        return;
    }
    removeTerminalCodes(text);
    replaceIfPasted(text, oddSpaces);
    replaceIfPasted(text, curlyQuotes);
    replaceIfPasted(text, entities);
}

CleanText cleanPaste(std::string text, TextFormats formats) {
    // A notebook's file quotes an output that may be quoted itself.
    for (int depth = 0; depth < 3 && unquoteDumps(text, formats); ++depth) {
        normalizeCharacters(text);
    }
    splitAtLineNumbers(text);
    splitAtPrefixes(text, formats);
    CleanText clean = withoutMargins(std::move(text), formats);
    for (const TextFormat& format : formats) {
        if (std::optional<std::string> split = splitJoinedLines(clean.text, format)) {
            if (CleanText restored = withoutMargins(std::move(*split), formats);
                !format.findDumps(restored.text).empty()) {
                return restored;
            }
        }
    }
    return clean;
}

} // namespace graphloupe
