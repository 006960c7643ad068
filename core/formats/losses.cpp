#include "core/formats/losses.h"

#include "core/ir/lookup.h"
#include "core/ir/text.h"

#include <fmt/ranges.h>

namespace graphloupe {

void Losses::add(std::string_view what, std::string subject) {
    subjects_[std::string(what)].push_back(std::move(subject));
}

void Losses::addNodeLabels(const Model& model, NodeId node, bool holdsName, bool holdsScope) {
    if (!holdsName && !model[node].name.empty()) {
        add("The format has no node names", model[node].name);
    }
    if (!holdsScope && !model[node].scope.empty()) {
        add("The format has no scopes", nodeLabel(model, node));
    }
}

void Losses::addMetadata(const Model& model) {
    for (const auto& [key, value] : model.metadata) {
        add("The format has no metadata", key);
    }
}

std::vector<std::string> Losses::sentences() const {
    constexpr std::size_t listed = 3;
    std::vector<std::string> sentences;
    for (const auto& [what, subjects] : subjects_) {
        const auto first = std::span(subjects).first(std::min(listed, subjects.size()));
        const std::string more = subjects.size() > listed ? fmt::format(" and {} more", subjects.size() - listed) : "";
        sentences.push_back(printable(fmt::format("{}: {}{}.", what, fmt::join(first, ", "), more)));
    }
    return sentences;
}

} // namespace graphloupe
