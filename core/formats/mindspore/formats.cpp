#include "core/formats/mindspore/formats.h"

#include "core/formats/mindspore/mindir.h"
#include "core/formats/mindspore/text_dumps.h"
#include "core/formats/mindspore/text_writer.h"

namespace graphloupe::mindspore {

std::vector<FileFormat> formats() {
    const FileFormat dat{.info = {"mindspore-dat", "MindSpore .dat dump", ".dat"}};
    const FileFormat ir{.info = {"mindspore-ir", "MindSpore IR", ".ir"},
                        .text = textFormat(),
                        .save =
                            [](const Model& model, const SaveTarget& target, Format format, Progress& progress) {
                                saveIrText(model, target.path, format, progress);
                                return std::vector<std::filesystem::path>();
                            },
                        .losses = lossesInIrText,
                        .drops = {.resultNames = true, .properties = true}};
    const FileFormat binary{.info = {.name = "mindir", .title = "MindIR", .extension = ".mindir", .holdsWeights = true},
                            .read =
                                [](const ByteSource& source, const ReadOptions& options, Progress& progress) {
                                    return isMindIr(source) ? std::optional(readMindIr(source, options, progress))
                                                            : std::nullopt;
                                },
                            .save = saveMindIr,
                            .losses = lossesInMindIr,
                            .drops = {.dimensionNames = true,
                                      .properties = true,
                                      .exceptProperties = {"producer_version", "model_version"}},
                            .hasDataFiles = true};
    return {dat, ir, binary};
}

} // namespace graphloupe::mindspore
