#include "core/formats/paste/text_format.h"

#include "core/formats/mindspore/text_dumps.h"
#include "core/formats/onnx/text/reader.h"
#include "core/formats/paste/cleaning.h"
#include "core/formats/text_file.h"
#include "core/formats/torch_mlir/torch_mlir.h"
#include "core/formats/torchscript_text/torchscript_text.h"
#include "core/ir/error.h"

#include <algorithm>

namespace graphloupe {
namespace {

std::vector<TextFormat> textFormats() {
    std::vector<TextFormat> formats;
    formats.push_back(mindspore::textFormat());
    formats.push_back(torchScriptTextFormat());
    formats.push_back(torchMlirFormat());
    formats.push_back(onnx_format::textFormat());
    return formats;
}

struct FoundDump {
    Dump dump;
    TextFormat reader;
};

std::vector<FoundDump> findAllDumps(std::string_view text) {
    std::vector<FoundDump> candidates;
    for (const TextFormat& format : textFormats()) {
        for (Dump& dump : format.findDumps(text)) {
            candidates.push_back({std::move(dump), format});
        }
    }
    std::ranges::stable_sort(candidates, {}, [](const FoundDump& found) { return found.dump.begin; });
    std::vector<FoundDump> dumps;
    for (FoundDump& candidate : candidates) {
        if (dumps.empty() || candidate.dump.begin >= dumps.back().dump.end) {
            dumps.push_back(std::move(candidate));
        }
    }
    return dumps;
}

void restoreLineBreaks(std::string& text) {
    for (const TextFormat& format : textFormats()) {
        if (std::optional<std::string> split = splitJoinedLines(text, format)) {
            if (std::string cleaned = cleanPaste(std::move(*split)); !format.findDumps(cleaned).empty()) {
                text = std::move(cleaned);
                return;
            }
        }
    }
}

} // namespace

std::optional<Model> readText(std::string_view bytes, const ReadOptions& options, Progress& progress) {
    std::string text = cleanPaste(decodeText(bytes));
    restoreLineBreaks(text);
    const std::vector<FoundDump> dumps = findAllDumps(text);
    if (dumps.empty()) {
        return std::nullopt;
    }
    if (options.dumpIndex >= dumps.size()) {
        fail("there is no dump {}: the text holds {}", options.dumpIndex + 1, dumps.size());
    }
    const auto& [dump, reader] = dumps[options.dumpIndex];
    Model model;
    model.format = dump.format;
    model.path = options.path;
    model.sourceText = std::make_shared<const std::string>(std::move(text));
    model.dumpIndex = options.dumpIndex;
    for (const FoundDump& found : dumps) {
        model.dumps.push_back(found.dump.title.empty() ? fmt::format("Dump {}", model.dumps.size() + 1)
                                                       : found.dump.title);
    }
    reader.read(model, dump, progress);
    return model;
}

} // namespace graphloupe
