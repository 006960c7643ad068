#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What all text formats share. They see text that is already clean: UTF-8 with `\n` between lines and plain spaces,
/// in which line numbers, log prefixes and Markdown fences are blanked out. Indentation may be lost or arbitrary, and
/// anything may surround a dump.
namespace graphloupe {

/// A part of the text that holds one model.
struct Dump {
    Format format{};
    std::size_t begin = 0;
    std::size_t end = 0;
    /// The pass that printed it, where the text says so.
    std::string title;
};

struct TextFormat {
    /// In order. It is asked of every text, also of prose and of other formats, so it is quick and finds a dump only
    /// by a sure sign. Where dumps of two formats overlap, the one that begins first counts.
    std::vector<Dump> (*findDumps)(std::string_view text) = nullptr;
    /// Fills a model whose `format`, `sourceText`, `dumps` and `dumpIndex` are set. What it cannot read becomes a
    /// diagnostic. It throws an Error only where there is no graph to show at all.
    void (*read)(Model& model, const Dump& dump, Progress& progress) = nullptr;
    /// For a format in which line ends matter, if only to end a comment. In text that lost its line breaks and has no
    /// line numbers to find them by, this is asked at each word: did a line begin here? `line` is what would be the
    /// line before, and `rest` runs from the word to the end of the text.
    bool (*startsLine)(std::string_view line, std::string_view rest) = nullptr;
    /// Unlike the others, this sees a line that is not cleaned yet: where in it does a line begin that opens a dump or
    /// a graph? npos for nowhere. What stands before that place is a sample of the text's prefixes.
    std::size_t (*findFirstLine)(std::string_view line) = nullptr;
};

/// The dump with that index, or nothing where no format finds one in the text. `path` is where its data files lie.
std::optional<Model> readText(std::string_view bytes, std::span<const TextFormat> formats, std::size_t dumpIndex,
                              const std::filesystem::path& path, Progress& progress);

} // namespace graphloupe
