#pragma once

#include "core/formats/paste/text_format.h"

#include <span>

/// The steps from text as it was pasted to text that a format can read. What is not part of a dump's lines is
/// overwritten with spaces, so that every statement keeps its line and column.
namespace graphloupe {

/// All the steps but splitJoinedLines.
std::string cleanPaste(std::string text);

/// Plain line ends, spaces and quotes, and no terminal colours.
void normalizeCharacters(std::string& text);
/// Turns a dump that was copied as one string literal, with `\n` for its line breaks, into the dump.
void unquoteLiteral(std::string& text);
/// Breaks a line that holds most of the text before each of the line numbers left in it.
void splitAtLineNumbers(std::string& text);
/// The text with that line broken wherever `format.startsLine` says; nothing where that changes nothing.
std::optional<std::string> splitJoinedLines(std::string_view text, const TextFormat& format);

/// What is left of a line: the steps below take from its front.
using Line = std::span<char>;
inline std::string_view textOf(Line line) {
    return {line.data(), line.size()};
}
/// Blanks `count` bytes, and leaves `line` at the next that is not a space.
void blankFront(Line& line, std::size_t count);

// These tell whether they found anything.
bool blankLogPrefixes(std::span<Line> lines);
bool blankQuoteMarks(std::span<Line> lines);
bool blankLineNumbers(std::span<Line> lines);

} // namespace graphloupe
