#include "core/formats/paste/dumps.h"

#include "core/formats/paste/scanner.h"

#include <algorithm>

namespace graphloupe {

std::vector<FoundDump> findAllDumps(std::string_view text, TextFormats formats) {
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

std::size_t findAnyFirstLine(std::string_view line, TextFormats formats) {
    std::size_t first = std::string_view::npos;
    for (const TextFormat& format : formats) {
        first = format.findFirstLine ? std::min(first, format.findFirstLine(line)) : first;
    }
    return first;
}

std::size_t findValueStatement(std::string_view line) {
    constexpr std::size_t none = std::string_view::npos;
    const std::size_t sign = line.find('%');
    if (sign == none || sign + 1 == line.size() || !CharSet::word("\"/")(line[sign + 1])) {
        return none;
    }
    return line.find(" = ", sign) != none || line.find(" \u2B05", sign) != none ? sign : none;
}

void Soundness::add(const Model& model) {
    std::size_t found = std::ranges::count_if(model.diagnostics, &Diagnostic::marksGap);
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (model.contains(id)) {
            (model[id].role == Value::Role::Undefined ? found : links) += model[id].uses.size();
        }
    }
    flaws += found;
    wholeDumps += found == 0 && model.nodeLimit() > 0 ? 1 : 0;
}

void Soundness::add(std::string_view text, std::span<const FoundDump> dumps, Progress& progress) {
    std::size_t previousEnd = 0;
    for (const auto& [dump, reader] : dumps) {
        progress.throwIfCancelled();
        // Each gets only its own lines, since a reader indexes all the text that it is given.
        const std::size_t begin = previousEnd + lineBegin(text.substr(previousEnd), dump.begin - previousEnd);
        previousEnd = dump.end;
        Model model;
        model.format = dump.format;
        model.sourceText = std::make_shared<const std::string>(text.substr(begin, dump.end - begin));
        try {
            reader.read(model, {dump.format, dump.begin - begin, dump.end - begin}, Progress::unwatched());
            add(model);
        } catch (const Error&) {
            ++flaws;
        }
    }
}

bool Soundness::isBetterThan(const Soundness& other) const {
    // A way that loses most of the text has few flaws too.
    if (links * 2 < other.links || other.links * 2 < links) {
        return links > other.links && (flaws <= other.flaws || other.flaws > 0 || other.wholeDumps == 0);
    }
    return std::tie(other.flaws, links, wholeDumps) > std::tie(flaws, other.links, other.wholeDumps);
}

} // namespace graphloupe
