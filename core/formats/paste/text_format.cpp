#include "core/formats/paste/text_format.h"

#include "core/base/error.h"
#include "core/base/text_file.h"
#include "core/formats/paste/cleaning.h"

#include <algorithm>

namespace graphloupe {
namespace {

struct FoundDump {
    Dump dump;
    TextFormat reader;
};

std::vector<FoundDump> findAllDumps(std::string_view text, std::span<const TextFormat> formats) {
    std::vector<FoundDump> candidates;
    for (const TextFormat& format : formats) {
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

void restoreLineBreaks(std::string& text, std::span<const TextFormat> formats) {
    for (const TextFormat& format : formats) {
        if (std::optional<std::string> split = splitJoinedLines(text, format)) {
            if (std::string cleaned = cleanPaste(std::move(*split)); !format.findDumps(cleaned).empty()) {
                text = std::move(cleaned);
                return;
            }
        }
    }
}

} // namespace

std::optional<Model> readText(std::string_view bytes, std::span<const TextFormat> formats, std::size_t dumpIndex,
                              const std::filesystem::path& path, Progress& progress) {
    std::string text = cleanPaste(decodeText(bytes));
    restoreLineBreaks(text, formats);
    const std::vector<FoundDump> dumps = findAllDumps(text, formats);
    if (dumps.empty()) {
        return std::nullopt;
    }
    if (dumpIndex >= dumps.size()) {
        fail("there is no dump {}: the text holds {}", dumpIndex + 1, dumps.size());
    }
    const auto& [dump, reader] = dumps[dumpIndex];
    Model model;
    model.format = dump.format;
    model.path = path;
    model.sourceText = std::make_shared<const std::string>(std::move(text));
    model.dumpIndex = dumpIndex;
    for (const FoundDump& found : dumps) {
        model.dumps.push_back(found.dump.title.empty() ? fmt::format("Dump {}", model.dumps.size() + 1)
                                                       : found.dump.title);
    }
    reader.read(model, dump, progress);
    return model;
}

} // namespace graphloupe
