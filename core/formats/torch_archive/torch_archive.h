#pragma once

#include "core/formats/byte_source.h"
#include "core/formats/read.h"

/// TorchScript archives. Loading one runs code of its own, so libtorch reads and writes them in the worker.
namespace graphloupe {

/// Also true of the files of PyTorch's that hold no graph, so that reading can say what they are.
bool isTorchFile(const ByteSource& source);
/// The lite interpreter's other container, which is not a zip file.
inline bool isFlatbufferArchive(const ByteSource& source) {
    return source.read(4, 4).view() == "PTMF";
}

Model readTorchArchive(const ByteSource& source, const ReadOptions& options, Progress& progress);

/// Only such a model can be saved as an archive, since the classes of its modules are not in the graph.
bool isFromTorchArchive(const Model& model);
std::vector<std::string> torchArchiveLosses(const Model& model, Format format);
void saveTorchArchive(const Model& model, const std::filesystem::path& path, Format format, Progress& progress);

/// The worker's services. The first takes a file and an entry and gives a Model. The second takes a file and the Model
/// that was read from it, and gives the bytes of an archive, or none if the file holds just that model.
constexpr std::string_view readArchiveService = "torch.read";
constexpr std::string_view writeArchiveService = "torch.write";

} // namespace graphloupe
