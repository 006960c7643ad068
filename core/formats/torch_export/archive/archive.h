#pragma once

#include "core/formats/byte_source.h"
#include "core/formats/read.h"

/// The `.pt2` files of `torch.export.save`.
namespace graphloupe::fx {

inline constexpr std::string_view archiveFormatName = "torch-export";

/// Nothing where the source is no such archive. Its programs are the model's dumps.
std::optional<Model> readArchive(const ByteSource& source, const ReadOptions& options, Progress& progress);
/// All that the model's own archive holds beside the program is kept.
void saveArchive(const Model& model, const std::filesystem::path& path, Progress& progress);
std::vector<std::string> archiveLosses(const Model& model);

} // namespace graphloupe::fx
