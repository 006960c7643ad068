#pragma once

#include "core/formats/paste/dumps.h"

/// The steps from text as it was pasted to text that a format can read. What is not part of a dump's lines is
/// overwritten with spaces, so that every statement keeps its line and column.
namespace graphloupe {

struct CleanText {
    std::string text;
    /// The same before its prefixes were blanked. Empty where it had none.
    std::string withPrefixes;
    std::vector<FoundDump> dumps;
};

/// All the steps below, for a text whose characters are normalized.
CleanText cleanPaste(std::string text, TextFormats formats);

/// Plain line ends, spaces and quotes, and no terminal colours.
void normalizeCharacters(std::string& text);
/// Replaces the string literals that hold a dump with what they say. Tells whether there were any.
bool unquoteDumps(std::string& text, TextFormats formats);
/// Breaks a line that holds most of the text before each of the line numbers left in it.
void splitAtLineNumbers(std::string& text);
/// The same for the prefixes of a log.
void splitAtPrefixes(std::string& text, TextFormats formats);
/// The text with that line broken wherever `format.startsLine` says; nothing where that changes nothing.
std::optional<std::string> splitJoinedLines(std::string_view text, const TextFormat& format);

/// What is left of a line: the steps below take from its front.
using Line = std::span<char>;
inline std::string_view textOf(Line line) {
    return {line.data(), line.size()};
}
/// Blanks `count` bytes, and leaves `line` at the next that is not a space.
void blankFront(Line& line, std::size_t count);

/// Tells whether it found any.
bool blankLineNumbers(std::span<Line> lines);

/// What all prefixes of one kind have in common: their words and signs, with `0` for each number.
std::string formOfPrefix(std::string_view prefix);

struct FoundPrefixes {
    /// Each line that has one, and its length.
    std::vector<std::pair<Line*, std::size_t>> lengths;
    /// The dumps of the text as it is, where they had to be found on the way.
    std::optional<std::vector<FoundDump>> dumps;
};

/// Learns their forms from what stands before the first lines of dumps. `lines` lie in `text`.
FoundPrefixes findPrefixes(std::string_view text, std::span<Line> lines, TextFormats formats);

} // namespace graphloupe
