#include "core/formats/torch_archive/format.h"

#include "core/formats/torch_archive/torch_archive.h"

namespace graphloupe {

FileFormat torchArchiveFormat() {
    return {.info = {.name = "torchscript-archive",
                     .title = "TorchScript archive",
                     .extension = ".pt",
                     .otherExtensions = {".ptl", ".pth"},
                     .holdsModule = true},
            .read =
                [](const ByteSource& source, const ReadOptions& options, Progress& progress) {
                    return isTorchFile(source) ? std::optional(readTorchArchive(source, options, progress))
                                               : std::nullopt;
                },
            .save =
                [](const Model& model, const SaveTarget& target, Format format, Progress& progress) {
                    saveTorchArchive(model, target.path, format, progress);
                    return std::vector<std::filesystem::path>();
                },
            .losses = torchArchiveLosses,
            .drops = {.types = true, .resultNames = true, .nodeNames = true, .properties = true},
            .takes = isFromTorchArchive};
}

} // namespace graphloupe
