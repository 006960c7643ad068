#pragma once

#include "core/formats/paste/text_format.h"

#include <span>

/// Asking all text formats at once.
namespace graphloupe {

using TextFormats = std::span<const TextFormat>;

struct FoundDump {
    Dump dump;
    TextFormat reader;
};

/// In order, and without overlaps.
std::vector<FoundDump> findAllDumps(std::string_view text, TextFormats formats);
/// Where the first line of a dump of any format begins within the line, or npos.
std::size_t findAnyFirstLine(std::string_view line, TextFormats formats);
/// The same for a statement that defines a `%value`, which is all that an excerpt has.
std::size_t findValueStatement(std::string_view line);

/// How well dumps read. Where a text can be taken in two ways, this decides.
struct Soundness {
    /// Those with nodes and without flaws.
    std::size_t wholeDumps = 0;
    /// Unread statements, ends that are cut off, and values that are defined nowhere.
    std::size_t flaws = 0;
    /// Uses of values that are defined.
    std::size_t links = 0;

    void add(const Model& model);
    /// Reads them all.
    void add(std::string_view text, std::span<const FoundDump> dumps, Progress& progress);
    bool isBetterThan(const Soundness& other) const;
};

} // namespace graphloupe
