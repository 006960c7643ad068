#include "core/ir/gaps.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace graphloupe {
namespace {

std::pair<std::uint32_t, std::uint32_t> startOf(const SourceSpan& span) {
    return {span.line, span.column};
}

} // namespace

std::vector<const Diagnostic*> firstGaps(const Model& model) {
    std::vector<const Diagnostic*> gaps;
    for (const Diagnostic& diagnostic : model.diagnostics) {
        if (diagnostic.marksGap()) {
            gaps.push_back(&diagnostic);
        }
    }
    std::vector<const Diagnostic*> byGraph(model.graphLimit());
    if (gaps.empty() || !model.entry) {
        return byGraph;
    }
    std::ranges::stable_sort(gaps, {}, [](const Diagnostic* gap) { return startOf(gap->span); });
    const auto lineOf = [](const Diagnostic* gap) { return gap->span.line; };
    // Where a text's graphs have been merged or removed by an edit, their gaps fall to the entry too.
    std::vector<const Diagnostic*> ofEntry = gaps;
    for (const GraphId graph : model.graphs()) {
        const SourceSpan span = model[graph].span;
        const auto first = std::ranges::lower_bound(gaps, span.line, {}, lineOf);
        const auto last = std::ranges::upper_bound(gaps, span.lastLine, {}, lineOf);
        if (first < last) {
            byGraph[graph.index] = *first;
            if (graph != model.entry && !model[graph].owner) {
                std::fill_n(ofEntry.begin() + (first - gaps.begin()), last - first, nullptr);
            }
        }
    }
    std::erase(ofEntry, nullptr);
    if (!ofEntry.empty()) {
        byGraph[model.entry.index] = ofEntry.front();
    }
    return byGraph;
}

bool follows(const Node& node, const Diagnostic& gap) {
    return startOf(node.span) > startOf(gap.span);
}

std::string gapText(const Diagnostic& gap) {
    return printable(fmt::format("line {}: {}", gap.span.line, gap.message));
}

} // namespace graphloupe
