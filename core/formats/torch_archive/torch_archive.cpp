#include "core/formats/torch_archive/torch_archive.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/worker_service.h"
#include "core/formats/foreign_files.h"
#include "core/formats/spool.h"
#include "core/formats/torch_archive/archive_model.h"
#include "core/formats/zip_directory.h"
#include "core/ir/wire.h"

#include <set>

namespace graphloupe {
namespace {

/// What `torch.save` began with before it wrote zip files: its magic number, pickled.
constexpr std::string_view oldCheckpointStart = "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

bool hasAt(const ByteSource& source, std::uint64_t offset, std::string_view bytes) {
    return source.read(offset, bytes.size()).view() == bytes;
}

[[noreturn]] void refuseCheckpoint() {
    fail("{}. For its graph, save the model with torch.export.save", holdsOnlyWeights("a PyTorch checkpoint"));
}

/// Without the folder that all of them are in.
std::set<std::string, std::less<>> recordNames(const ByteSource& source) {
    const ZipDirectory archive(source);
    std::set<std::string, std::less<>> names;
    for (const ZipDirectory::Entry& entry : archive.entries()) {
        names.insert(entry.name.substr(entry.name.find('/') + 1));
    }
    return names;
}

void requireModule(const ByteSource& source) {
    const auto names = recordNames(source);
    if (names.contains("model.json")) {
        fail(
            "this TorchScript archive has the layout of PyTorch 1.2 and earlier (model.json), which libtorch no longer "
            "reads");
    }
    if (!names.contains("data.pkl")) {
        fail("it is a zip archive that holds no TorchScript model");
    }
    if (!names.contains("constants.pkl")) {
        refuseCheckpoint();
    }
}

} // namespace

bool isTorchFile(const ByteSource& source) {
    return hasAt(source, 0, "PK\3\4") || hasAt(source, 0, oldCheckpointStart) || isFlatbufferArchive(source);
}

Model readTorchArchive(const ByteSource& source, const ReadOptions& options, Progress& progress) {
    if (hasAt(source, 0, oldCheckpointStart)) {
        refuseCheckpoint();
    }
    const std::shared_ptr<const SourceFile> file = source.file ? source.file : spoolToFile(source.memory);
    if (!isFlatbufferArchive(source)) {
        requireModule(source);
    }
    WireWriter request;
    request(file, options.entry);
    Model model = WireReader(askWorker(readArchiveService, request.take(), progress)).next<Model>();
    model.file = file;
    return model;
}

bool isFromTorchArchive(const Model& model) {
    return model.format == formatNamed("torchscript-archive") && model.file;
}

std::vector<std::string> torchArchiveLosses(const Model& model, Format /*format*/) {
    std::vector<std::string> losses;
    for (const GraphId method : model.topLevelGraphs()) {
        if (isEditedMethod(model, method)) {
            losses.push_back(fmt::format(
                "The method '{}' is saved as it is shown: train() and eval() no longer change its branches, and the "
                "names of its results and edited shapes of inputs are not kept. A submodule that is called by itself "
                "runs its code as it was.",
                printable(model[method].name)));
            if (model[method].name == "forward" &&
                std::ranges::count(model.properties, hooksProperty, &Metadata::value_type::first) > 0) {
                losses.emplace_back(
                    "The module's hooks become part of 'forward', so calling that method runs them too.");
            }
        }
        for (const ValueId id : model[method].constants) {
            const Value& weight = model[id];
            const std::string path = attributePathOf(weight);
            if (path.size() <= rootPath.size() || !weight.constant->isTensor()) {
                continue;
            }
            if (!weight.name.starts_with(path.substr(rootPath.size() + 1))) {
                losses.push_back(fmt::format("The weight '{}' keeps its place and name in the module, {}.",
                                             printable(weight.name), printable(path)));
            }
            const WeightNote note = weightNoteOf(weight);
            if (note.sharesMemory && weight.constant->tensor().residue != note.layout) {
                losses.push_back(fmt::format(
                    note.isLinked
                        ? fmt::runtime("The weight '{}' shares its memory, so others change with it, unless it "
                                       "got another shape or dtype.")
                        : fmt::runtime("The weight '{}' no longer shares its memory: the others stay as they were."),
                    printable(weight.name)));
            }
        }
    }
    return losses;
}

void saveTorchArchive(const Model& model, const std::filesystem::path& path, Format /*format*/, Progress& progress) {
    WireWriter request;
    request(model.file, model);
    const std::string bytes = askWorker(writeArchiveService, request.take(), progress);
    if (bytes.empty()) {
        saveCopy(*model.file, path, progress);
    } else {
        writeFileAtomically(path, bytes);
    }
}

} // namespace graphloupe
