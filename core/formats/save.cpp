#include "core/formats/save.h"

#include "core/formats/atomic_file.h"
#include "core/formats/losses.h"
#include "core/formats/mindspore/mindir.h"
#include "core/formats/mindspore/text_writer.h"
#include "core/formats/onnx/save.h"
#include "core/formats/torch_archive/torch_archive.h"
#include "core/formats/torch_mlir/torch_mlir.h"
#include "core/formats/torchscript_text/torchscript_text.h"
#include "core/ir/error.h"

#include <QString>

namespace graphloupe {
namespace {

struct Writer {
    Format format;
    void (*save)(const Model&, const std::filesystem::path&, Format, Progress&);
    std::vector<std::string> (*losses)(const Model&, Format);
    /// Null where it takes every model of its family.
    bool (*takes)(const Model&) = nullptr;
};

template <PrintedModel (*print)(const Model&)>
constexpr Writer printedWriter(Format format) {
    return {format,
            [](const Model& model, const std::filesystem::path& path, Format, Progress&) {
                writeFileAtomically(path, print(model).text);
            },
            [](const Model& model, Format) { return print(model).losses; }};
}

constexpr Writer writers[] = {
    {Format::TorchScriptArchive, saveTorchArchive, torchArchiveLosses, isFromTorchArchive},
    {Format::Onnx, onnx_format::save, onnx_format::lossesOnSave},
    {Format::OnnxProtobufText, onnx_format::save, onnx_format::lossesOnSave},
    {Format::OnnxJson, onnx_format::save, onnx_format::lossesOnSave},
    {Format::OnnxSyntax, onnx_format::save, onnx_format::lossesOnSave},
    printedWriter<printTorchScript>(Format::TorchScriptText),
    printedWriter<printTorchMlir>(Format::TorchMlir),
    {Format::MindSporeIr, mindspore::saveIrText, mindspore::lossesInIrText},
    {Format::MindIr, mindspore::saveMindIr, mindspore::lossesInMindIr},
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
        if (diagnostic.message.starts_with("cannot read") && diagnostic.span.line > 0) {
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

void saveModel(const Model& model, const std::filesystem::path& path, Format format, Progress& progress) {
    writerFor(model, format).save(model, path, format, progress);
}

} // namespace graphloupe
