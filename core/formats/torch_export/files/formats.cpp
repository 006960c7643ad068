#include "core/formats/torch_export/files/formats.h"

#include "core/formats/stored_tensors.h"
#include "core/formats/torch_export/archive/archive.h"
#include "core/formats/torch_export/text/dumps.h"
#include "core/formats/torch_export/text/text.h"

namespace graphloupe::fx {

std::vector<FileFormat> formats() {
    const FileFormat archive{
        .info = {.name = archiveFormatName, .title = "torch.export archive", .extension = ".pt2", .holdsWeights = true},
        .read = readArchive,
        .save =
            [](const Model& model, const SaveTarget& target, Format, Progress& progress) {
                saveArchive(model, target.path, progress);
                return std::vector<std::filesystem::path>();
            },
        .losses = [](const Model& model, Format) { return archiveLosses(model); },
        .drops = {.properties = true},
        .takes = [](const Model& model) { return !model.sourceText || !hasMissingTensor(model); }};
    FileFormat text = printedFormat<printProgram>({textFormatName, "FX graph", ".txt", {".py", ".md"}}, textFormat());
    text.info.needsConstantNodes = false;
    return {archive, text};
}

} // namespace graphloupe::fx
