#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace graphloupe {

/// Formats of one family have the same operators, and differ only in how they are written down.
enum class Family : std::uint8_t { Onnx, TorchScript, TorchMlir, MindSpore };

enum class Format : std::uint8_t {
    Onnx,
    OnnxProtobufText,
    OnnxJson,
    OnnxSyntax,
    TorchScriptText,
    TorchScriptArchive,
    TorchMlir,
    MindSporeDat,
    MindSporeIr,
    MindIr,
};

struct FormatInfo {
    Format format;
    Family family;
    /// As in `--format` and in JSON.
    std::string_view name;
    std::string_view title;
    /// The usual one, for saving. Reading goes by content.
    std::string_view extension;
    /// False for dumps, which leave weights out as a matter of course.
    bool holdsWeights = false;
};

std::span<const FormatInfo> allFormats();
const FormatInfo& formatInfo(Format format);
std::optional<Format> parseFormat(std::string_view name);

} // namespace graphloupe
