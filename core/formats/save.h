#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

/// Writes a model in a format of its own dialect.
namespace graphloupe {

/// Those that the model can be saved in, the most fitting first.
std::vector<Format> saveFormats(const Model& model);
/// The one of those that the path's extension stands for, if any.
std::optional<Format> saveFormatFor(const Model& model, const std::filesystem::path& path);

/// What the format cannot hold exactly, a sentence each, to be told before writing.
std::vector<std::string> lossesOnSave(const Model& model, Format format);

/// Throws where `path` is the model's own file, and that holds more than the model does.
void requireSourceSurvives(const Model& model, const std::filesystem::path& path);

/// The edits that made `edited` of `original`, and that the saved file would not show.
std::vector<std::string> editsLostOnSave(const Model& original, const Model& edited, Format format);

/// A data file that the replaced model used, and the saved one does not. Other models may.
struct UnusedDataFile {
    std::filesystem::path path;
    std::uint64_t size = 0;
    /// The model that was saved came from another file, which uses it.
    bool isUsedBySource = false;
};

/// Whatever interrupts it, `path` holds a whole model with its data afterwards: the old one or the new one. No other
/// file is changed or deleted.
std::vector<UnusedDataFile> saveModel(const Model& model, const std::filesystem::path& path, Format format,
                                      Progress& progress = Progress::unwatched());
/// Refuses a file that the model at `savedPath` has meanwhile taken into use again.
void moveToTrash(const UnusedDataFile& file, const std::filesystem::path& savedPath);

} // namespace graphloupe
