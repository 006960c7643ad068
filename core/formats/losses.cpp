#include "core/formats/losses.h"

#include "core/base/text.h"
#include "core/ir/lookup.h"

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

std::vector<std::string> describeDroppedEdits(const Model& original, const Model& edited, DroppedEdits dropped) {
    Losses losses;
    const auto isNamed = [](const Dim& dim) { return !dim.symbol.empty(); };
    for (ValueId id{0}; id.index < edited.valueLimit(); ++id.index) {
        const Value& value = edited[id];
        if (value.removed || value.role == Value::Role::Constant) {
            continue;
        }
        const bool isOld = original.contains(id);
        const bool isRetyped = isOld ? value.type != original[id].type : !value.producer && value.type.shape;
        if (isRetyped && dropped.types) {
            losses.add("The format holds no declared shapes or dtypes, so these are not saved", value.name);
        } else if (isRetyped && dropped.dimensionNames &&
                   std::ranges::any_of(value.type.shape.value_or(Shape()), isNamed)) {
            losses.add("Named dimensions become unknown ones", value.name);
        }
        if (dropped.resultNames && isOld && value.producer && value.name != original[id].name) {
            losses.add("The format names results by itself, so these names are not saved", value.name);
        }
    }
    for (NodeId id{0}; dropped.nodeNames && id.index < edited.nodeLimit(); ++id.index) {
        if (edited.contains(id) && edited[id].name != (original.contains(id) ? original[id].name : "")) {
            losses.add("The format has no node names", edited[id].name);
        }
    }
    for (const auto& property : edited.properties) {
        if (dropped.properties && std::ranges::count(original.properties, property) == 0 &&
            std::ranges::count(dropped.exceptProperties, property.first) == 0) {
            losses.add("The format does not take edited properties, so these are not saved", property.first);
        }
    }
    return losses.sentences();
}

} // namespace graphloupe
