#pragma once

#include "core/formats/byte_source.h"
#include "core/formats/data_file.h"
#include "core/formats/losses.h"
#include "core/formats/paste/text_format.h"
#include "core/formats/read.h"

namespace graphloupe {

/// How models are spelt in one kind of file. core/catalog registers each, and everything else about it, from `--format`
/// to the file dialogs, follows from this.
struct FileFormat {
    FormatInfo info;

    /// Nothing where the source is not of this format. The model's `path` and `file` are left to the caller.
    std::optional<Model> (*read)(const ByteSource&, const ReadOptions&, Progress&) = nullptr;
    /// It has no signature, so it is asked only after all that have one.
    bool isAskedLast = false;
    /// For a format that may be pasted, within a log or with line numbers. Its dumps may be of related formats too.
    TextFormat text;

    /// Null for a format that is only read. Gives the data files that the saved model uses.
    std::vector<std::filesystem::path> (*save)(const Model&, const SaveTarget&, Format, Progress&) = nullptr;
    /// What it cannot hold exactly, a sentence each. Null where it holds everything.
    std::vector<std::string> (*losses)(const Model&, Format) = nullptr;
    DroppedEdits drops;
    bool hasDataFiles = false;
    /// Null where it can save every model of its dialect.
    bool (*takes)(const Model&) = nullptr;
};

/// In the order of allFormats.
std::span<const FileFormat> allFileFormats();

} // namespace graphloupe
