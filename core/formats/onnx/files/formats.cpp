#include "core/formats/onnx/files/formats.h"

#include "core/formats/onnx/binary.h"
#include "core/formats/onnx/files/save.h"
#include "core/formats/onnx/text/reader.h"

namespace graphloupe::onnx_format {
namespace {

using Reader = decltype(FileFormat::read);

FileFormat encoding(FormatInfo info, Reader read, TextFormat text = {}) {
    info.holdsWeights = true;
    return {.info = std::move(info),
            .read = read,
            .isAskedLast = true,
            .text = text,
            .save = save,
            .losses = lossesOnSave,
            .hasDataFiles = true};
}

std::optional<Model> readBinary(const ByteSource& source, const ReadOptions& options, Progress& progress) {
    return isBinaryOnnx(source) ? std::optional(readBinaryOnnx(source, options, progress)) : std::nullopt;
}

template <const std::string_view& name>
std::optional<Model> readVerbatim(const ByteSource& source, const ReadOptions& options, Progress& progress) {
    return options.dumpIndex == 0 ? readVerbatimText(source, formatNamed(name), progress) : std::nullopt;
}

constexpr std::string_view protobufText = "onnx-prototext";
constexpr std::string_view json = "onnx-json";
constexpr std::string_view syntax = "onnx-syntax";

} // namespace

std::vector<FileFormat> formats() {
    return {encoding({"onnx", "ONNX", ".onnx", {".pb"}}, readBinary),
            encoding({protobufText, "ONNX protobuf text", ".textproto", {".prototxt", ".pbtxt", ".txtpb", ".txt"}},
                     readVerbatim<protobufText>, textFormat()),
            encoding({json, "ONNX JSON", ".json", {".onnxjson"}}, readVerbatim<json>),
            encoding({syntax, "ONNX textual syntax", ".onnxtxt", {".onnxtext"}}, readVerbatim<syntax>)};
}

} // namespace graphloupe::onnx_format
