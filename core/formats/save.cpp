#include "core/formats/save.h"

#include "core/formats/losses.h"
#include "core/formats/mindspore/mindir.h"
#include "core/formats/mindspore/text_writer.h"
#include "core/formats/onnx/save.h"
#include "core/formats/read.h"
#include "core/formats/stored_tensors.h"
#include "core/formats/torch_archive/torch_archive.h"
#include "core/formats/torch_mlir/torch_mlir.h"
#include "core/formats/torchscript_text/torchscript_text.h"
#include "core/ir/error.h"
#include "core/platform/atomic_file.h"
#include "core/platform/source_file.h"

#include <QFile>
#include <QString>

#include <set>

namespace graphloupe {
namespace {

namespace fs = std::filesystem;
using DataPaths = std::vector<fs::path>;

struct Writer {
    Format format;
    DataPaths (*save)(const Model&, const SaveTarget&, Format, Progress&);
    std::vector<std::string> (*losses)(const Model&, Format);
    DroppedEdits drops;
    bool hasDataFiles = false;
    /// Null where it takes every model of its family.
    bool (*takes)(const Model&) = nullptr;
};

template <void (*save)(const Model&, const fs::path&, Format, Progress&)>
DataPaths saveOneFile(const Model& model, const SaveTarget& target, Format format, Progress& progress) {
    save(model, target.path, format, progress);
    return {};
}

template <PrintedModel (*print)(const Model&)>
constexpr Writer printedWriter(Format format) {
    return {format,
            [](const Model& model, const SaveTarget& target, Format, Progress&) {
                writeFileAtomically(target.path, print(model).text);
                return DataPaths();
            },
            [](const Model& model, Format) { return print(model).losses; },
            {.properties = true}};
}

constexpr Writer writers[] = {
    {Format::TorchScriptArchive,
     saveOneFile<saveTorchArchive>,
     torchArchiveLosses,
     {.types = true, .resultNames = true, .nodeNames = true, .properties = true},
     false,
     isFromTorchArchive},
    {Format::Onnx, onnx_format::save, onnx_format::lossesOnSave, {}, true},
    {Format::OnnxProtobufText, onnx_format::save, onnx_format::lossesOnSave, {}, true},
    {Format::OnnxJson, onnx_format::save, onnx_format::lossesOnSave, {}, true},
    {Format::OnnxSyntax, onnx_format::save, onnx_format::lossesOnSave, {}, true},
    printedWriter<printTorchScript>(Format::TorchScriptText),
    printedWriter<printTorchMlir>(Format::TorchMlir),
    {Format::MindSporeIr,
     saveOneFile<mindspore::saveIrText>,
     mindspore::lossesInIrText,
     {.resultNames = true, .properties = true}},
    {Format::MindIr,
     mindspore::saveMindIr,
     mindspore::lossesInMindIr,
     {.dimensionNames = true, .properties = true, .exceptProperties = {"producer_version", "model_version"}},
     true},
};

/// Those beyond each format's usual one.
constexpr std::pair<std::string_view, Format> otherExtensions[] = {
    {".pb", Format::Onnx},
    {".prototxt", Format::OnnxProtobufText},
    {".pbtxt", Format::OnnxProtobufText},
    {".txtpb", Format::OnnxProtobufText},
    {".txt", Format::OnnxProtobufText},
    {".onnxjson", Format::OnnxJson},
    {".onnxtext", Format::OnnxSyntax},
    {".ptl", Format::TorchScriptArchive},
    {".pth", Format::TorchScriptArchive},
};

bool canWrite(const Writer& writer, const Model& model) {
    return formatInfo(writer.format).family == model.family() && (!writer.takes || writer.takes(model));
}

const Writer& writerFor(const Model& model, Format format) {
    const auto* writer = std::ranges::find(writers, format, &Writer::format);
    if (writer == std::end(writers) || !canWrite(*writer, model)) {
        fail("a model read as {} cannot be saved as {}", formatInfo(model.format).title, formatInfo(format).title);
    }
    return *writer;
}

/// What the source had and the model does not, and so no format gets.
std::vector<std::string> lossesOfReading(const Model& model) {
    Losses losses;
    for (const Diagnostic& diagnostic : model.diagnostics) {
        if (diagnostic.kind == Diagnostic::Kind::Unread) {
            losses.add("Statements that could not be read are left out", fmt::format("line {}", diagnostic.span.line));
        }
    }
    for (std::size_t index = 0; index < model.dumps.size(); ++index) {
        if (index != model.dumpIndex) {
            losses.add("The other dumps of the text are left out", model.dumps[index]);
        }
    }
    return losses.sentences();
}

std::set<fs::path> dataPathsOf(const Model& model) {
    std::set<fs::path> paths;
    for (const auto& file : dataFilesOf(model)) {
        paths.insert(writeTarget(file->path()));
    }
    return paths;
}

/// The data files that a model on disk names.
struct DataUse {
    std::set<fs::path> dataFiles;
    bool lacksData = false;
};

DataUse dataUseOf(const fs::path& path, Progress& progress) {
    DataUse use;
    // By a link and by its own name, a model finds its data in different folders.
    for (const fs::path& name : std::set{fs::absolute(path), writeTarget(path)}) {
        try {
            const Model model = readModel(name, {}, progress);
            use.lacksData = use.lacksData || hasMissingTensor(model);
            use.dataFiles.merge(dataPathsOf(model));
        } catch (const Error&) {
            // What is absent, or no model, names no data file.
            continue;
        }
    }
    return use;
}

} // namespace

std::vector<Format> saveFormats(const Model& model) {
    std::vector<Format> formats;
    for (const Writer& writer : writers) {
        if (canWrite(writer, model)) {
            formats.insert(writer.format == model.format ? formats.begin() : formats.end(), writer.format);
        }
    }
    return formats;
}

std::optional<Format> saveFormatFor(const Model& model, const std::filesystem::path& path) {
    const std::string extension = QString::fromStdString(path.extension().string()).toLower().toStdString();
    for (const Format format : saveFormats(model)) {
        if (formatInfo(format).extension == extension ||
            std::ranges::count(otherExtensions, std::pair<std::string_view, Format>(extension, format)) > 0) {
            return format;
        }
    }
    return std::nullopt;
}

std::vector<std::string> lossesOnSave(const Model& model, Format format) {
    std::vector<std::string> losses = writerFor(model, format).losses(model, format);
    std::ranges::move(lossesOfReading(model), std::back_inserter(losses));
    return losses;
}

std::vector<std::string> editsLostOnSave(const Model& original, const Model& edited, Format format) {
    return describeDroppedEdits(original, edited, writerFor(edited, format).drops);
}

std::vector<UnusedDataFile> saveModel(const Model& model, const fs::path& path, Format format, Progress& progress) {
    const Writer& writer = writerFor(model, format);
    const std::set<fs::path> ofSource = dataPathsOf(model);
    if (ofSource.contains(writeTarget(path))) {
        fail("cannot write {}: it holds the weights of the model", path.string());
    }
    DataUse replaced = writer.hasDataFiles ? dataUseOf(path, progress) : DataUse();
    const bool mayUsePlainName = replaced.dataFiles.empty() && !replaced.lacksData && !hasMissingTensor(model);
    for (const fs::path& used : writer.save(model, {path, mayUsePlainName}, format, progress)) {
        replaced.dataFiles.erase(writeTarget(used));
    }
    std::error_code error;
    const bool keepsSource = !model.path.empty() && !fs::equivalent(model.path, path, error);
    const std::set<fs::path> ofKeptSource = keepsSource && !replaced.dataFiles.empty()
                                                ? dataUseOf(model.path, Progress::unwatched()).dataFiles
                                                : std::set<fs::path>();
    std::vector<UnusedDataFile> unused;
    for (const fs::path& file : replaced.dataFiles) {
        if (const std::uint64_t size = fs::file_size(file, error); !error && file != writeTarget(path)) {
            unused.push_back({file, size, ofKeptSource.contains(file)});
        }
    }
    return unused;
}

void moveToTrash(const UnusedDataFile& unused, const fs::path& savedPath) {
    const fs::path& path = unused.path;
    if (dataUseOf(savedPath, Progress::unwatched()).dataFiles.contains(path)) {
        fail("{} stays, since {} uses it again", path.string(), savedPath.string());
    }
    if (QFile file(path); !file.moveToTrash()) {
        fail("cannot move {} to the trash: {}", path.string(), file.errorString().toStdString());
    }
}

} // namespace graphloupe
