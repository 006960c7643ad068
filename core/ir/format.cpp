#include "core/ir/format.h"

#include <algorithm>
#include <array>

namespace graphloupe {
namespace {

// In the order of the enumeration.
constexpr std::array<FormatInfo, 10> formats{{
    {Format::Onnx, Family::Onnx, "onnx", "ONNX", ".onnx", true},
    {Format::OnnxProtobufText, Family::Onnx, "onnx-prototext", "ONNX protobuf text", ".textproto", true},
    {Format::OnnxJson, Family::Onnx, "onnx-json", "ONNX JSON", ".json", true},
    {Format::OnnxSyntax, Family::Onnx, "onnx-syntax", "ONNX textual syntax", ".onnxtxt", true},
    {Format::TorchScriptText, Family::TorchScript, "torchscript-text", "TorchScript IR", ".txt"},
    {Format::TorchScriptArchive, Family::TorchScript, "torchscript-archive", "TorchScript archive", ".pt"},
    {Format::TorchMlir, Family::TorchMlir, "torch-mlir", "torch-MLIR", ".mlir"},
    {Format::MindSporeDat, Family::MindSpore, "mindspore-dat", "MindSpore .dat dump", ".dat"},
    {Format::MindSporeIr, Family::MindSpore, "mindspore-ir", "MindSpore IR", ".ir"},
    {Format::MindIr, Family::MindSpore, "mindir", "MindIR", ".mindir", true},
}};

} // namespace

std::span<const FormatInfo> allFormats() {
    return formats;
}

const FormatInfo& formatInfo(Format format) {
    return formats.at(static_cast<std::size_t>(format));
}

std::optional<Format> parseFormat(std::string_view name) {
    const auto found = std::ranges::find(allFormats(), name, &FormatInfo::name);
    return found == allFormats().end() ? std::nullopt : std::optional(found->format);
}

} // namespace graphloupe
