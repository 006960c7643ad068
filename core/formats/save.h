#pragma once

#include "core/ir/model.h"
#include "core/ir/progress.h"

/// Writes a model in a format of its own family.
namespace graphloupe {

/// Those that the model can be saved in, the most fitting first.
std::vector<Format> saveFormats(const Model& model);
/// The one of those that the path's extension stands for, if any.
std::optional<Format> saveFormatFor(const Model& model, const std::filesystem::path& path);

/// What the format cannot hold exactly, a sentence each, to be told before writing.
std::vector<std::string> lossesOnSave(const Model& model, Format format);

/// Whatever interrupts it, `path` holds a whole model with its data afterwards: the old one or the new one.
void saveModel(const Model& model, const std::filesystem::path& path, Format format,
               Progress& progress = Progress::unwatched());

} // namespace graphloupe
