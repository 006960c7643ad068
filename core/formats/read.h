#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

/// Opens a model of any format, recognised by its content. A broken model opens as far as it can, with diagnostics;
/// what holds no model at all is an Error that names the cause.
namespace graphloupe {

struct ReadOptions {
    /// Which dump of a log, from 0.
    std::size_t dumpIndex = 0;
    /// The function or method to make the entry. Empty for the format's own choice.
    std::string entry;
    /// Where the bytes came from, to find their external data by. `readModel` sets it.
    std::filesystem::path path;
};

/// Weights stay in their files.
Model readModel(const std::filesystem::path& path, const ReadOptions& options = {},
                Progress& progress = Progress::unwatched());
/// From the clipboard or standard input.
Model readModelFromMemory(std::string bytes, const ReadOptions& options = {},
                          Progress& progress = Progress::unwatched());

} // namespace graphloupe
