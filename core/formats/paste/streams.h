#pragma once

#include "core/formats/paste/cleaning.h"

namespace graphloupe {

/// The lines of a text that one process wrote.
struct Stream {
    /// The part of its prefix that sets it apart: `rank1`. Empty where the text is one stream.
    std::string name;
    std::string text;
    std::vector<FoundDump> dumps;
    /// For each of its lines, that of the whole text, from 0. Empty where it is the whole text.
    std::vector<std::size_t> lineNumbers;

    /// Puts empty lines in place of those of the other streams, so that places are those of the whole text.
    void restoreLineNumbers();
};

/// One stream, unless the dumps read better when the lines are sorted by a part of their prefixes.
std::vector<Stream> separateStreams(CleanText clean, TextFormats formats, Progress& progress);

Soundness soundnessOf(std::span<const Stream> streams, Progress& progress);

} // namespace graphloupe
