#include "core/formats/python_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace graphloupe {
namespace {

constexpr std::string_view frameStart = "File \"";

struct PythonFrame {
    std::string_view file;
    std::string_view line;
    std::string_view function;
    std::string_view code;
};

std::string_view takeStrippedLine(std::string_view& text) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
    return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

/// `File "model.py", line 12, in forward`.
std::optional<PythonFrame> frameOf(std::string_view text) {
    constexpr std::string_view beforeLine = "\", line ";
    constexpr std::string_view beforeFunction = ", in ";
    const std::size_t fileEnd = text.rfind(beforeLine);
    if (!text.starts_with(frameStart) || fileEnd == text.npos || fileEnd < frameStart.size()) {
        return std::nullopt;
    }
    const std::string_view rest = text.substr(fileEnd + beforeLine.size());
    const std::size_t lineEnd = rest.find(beforeFunction);
    return PythonFrame{text.substr(frameStart.size(), fileEnd - frameStart.size()), rest.substr(0, lineEnd),
                       lineEnd == rest.npos ? "" : rest.substr(lineEnd + beforeFunction.size())};
}

enum class FrameOwner { Machinery, TorchLayers, User };

FrameOwner ownerOf(std::string_view file) {
    std::string path = '/' + std::string(file);
    std::ranges::replace(path, '\\', '/');
    const auto has = [&](std::string_view part) { return path.find(part) != path.npos; };
    if (has("/torch/nn/")) {
        return path.ends_with("/modules/module.py") ? FrameOwner::Machinery : FrameOwner::TorchLayers;
    }
    // A user's own folder may be called `torch` too.
    const bool isTorch = path.starts_with("/torch/") || has("-packages/torch/") || has("/pytorch/torch/") ||
                         has("/torch/_") || has("/torch/fx/") || has("/torch/export/") || has("/torch/onnx/");
    return isTorch || has("<eval_with_key>") ? FrameOwner::Machinery : FrameOwner::User;
}

} // namespace

std::string usersLine(std::string_view stackTrace) {
    std::optional<PythonFrame> best;
    FrameOwner bestOwner = FrameOwner::TorchLayers;
    while (!stackTrace.empty()) {
        std::optional<PythonFrame> frame = frameOf(takeStrippedLine(stackTrace));
        if (!frame || ownerOf(frame->file) < bestOwner) {
            continue;
        }
        std::string_view following = stackTrace;
        if (const std::string_view code = takeStrippedLine(following); !code.starts_with(frameStart)) {
            frame->code = code;
        }
        best = frame;
        bestOwner = ownerOf(frame->file);
    }
    if (!best) {
        return {};
    }
    return fmt::format("{}:{}{}{}{}{}", best->file, best->line, best->function.empty() ? "" : " in ", best->function,
                       best->code.empty() ? "" : ": ", best->code);
}

} // namespace graphloupe
