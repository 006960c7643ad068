#pragma once

#include "core/formats/atomic_file.h"
#include "core/ir/progress.h"
#include "core/ir/tensor.h"

#include <map>
#include <tuple>

namespace graphloupe {

/// The file of weights that goes with a model being saved. It takes a name that is not in use, so the model at that
/// path stays whole until the very moment it is replaced.
class DataFile {
public:
    explicit DataFile(const std::filesystem::path& modelPath);

    /// As the model must name it.
    std::string location() const { return path_.filename().string(); }
    /// Streams the tensor's bytes, unless the same stretch of the same file is here already, and gives their offset.
    std::uint64_t append(const Tensor& tensor, Progress& progress);
    /// First the data and then the model.
    void commitWith(AtomicFile& model);

private:
    std::filesystem::path path_;
    AtomicFile file_;
    std::map<std::tuple<const SourceFile*, std::uint64_t, std::uint64_t>, std::uint64_t> offsets_;
};

/// Deletes the data files of earlier saves to this path that no model in its folder uses any more.
void removeUnusedDataFiles(const std::filesystem::path& modelPath);

} // namespace graphloupe
