#pragma once

#include "core/formats/paste/streams.h"

/// Lines that a terminal or a mail program broke at its width.
namespace graphloupe {

struct WrapSigns {
    /// Of the longest line within a dump, in characters.
    std::size_t width = 0;
    /// The indentation that all those lines have, be it a prefix that was blanked.
    std::size_t margin = 0;
    /// How many lines follow a full one, and begin as other lines do not.
    std::size_t oddLines = 0;
    /// Whether one of them begins at the margin after an indented line, or is full itself. No printer does that.
    bool isEvident = false;
};

WrapSigns findWrapSigns(std::span<const Stream> streams);
/// Of the longest line, in characters.
std::size_t widthOfText(std::string_view text);

enum class WrapStyle : std::uint8_t {
    TrimmedColumn, ///< At the last column, and a space at the end of a line was dropped.
    Column,        ///< At the last column.
    EveryFullLine, ///< The same, however the next line begins.
    Words,         ///< Before the first word that does not fit.
};

/// Nothing where no line is joined. Each line that was joined leaves an empty one, so that the others keep their
/// numbers. `margin` columns are taken off all lines first.
std::optional<std::string> joinWrappedLines(std::string_view text, std::size_t width, std::size_t margin,
                                            WrapStyle style);

} // namespace graphloupe
