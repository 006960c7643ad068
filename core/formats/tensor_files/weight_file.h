#pragma once

#include "core/base/progress.h"
#include "core/ir/datum.h"

#include <filesystem>
#include <optional>

namespace graphloupe {

/// What a file of tensors without a graph holds, to look at.
struct WeightFile {
    /// As in JSON.
    std::string_view formatName;
    std::string_view formatTitle;
    /// Tensors and plain values by their dotted paths, in the file's order.
    std::vector<NamedDatum> entries;
};

/// Nothing where it is no such file, and so may be a model.
std::optional<WeightFile> readWeightFile(const std::filesystem::path& path, Progress& progress = Progress::unwatched());

} // namespace graphloupe
