#include "core/analysis/shapes.h"

#include "core/ir/dialect.h"

#include <algorithm>

namespace graphloupe {
namespace {

std::size_t hashOfType(const Type& type) {
    std::size_t hash = static_cast<std::size_t>(type.kind) << 8 | static_cast<std::size_t>(type.dtype);
    const auto add = [&](std::size_t part) { hash = (hash ^ part) * 0x9E3779B97F4A7C15 + (hash >> 29); };
    const auto addText = [&](const std::string& text) { add(text.empty() ? 0 : std::hash<std::string>()(text)); };
    addText(type.spelling);
    for (const Dim& dim : type.shape ? std::span(*type.shape) : std::span<const Dim>()) {
        add(static_cast<std::size_t>(dim.size));
        addText(dim.symbol);
    }
    for (const Type& item : type.items) {
        add(hashOfType(item));
    }
    return hash;
}

bool haveSameSpelling(const Type& a, const Type& b) {
    return a.spelling == b.spelling && std::ranges::equal(a.items, b.items, haveSameSpelling);
}

} // namespace

std::uint32_t DistinctTypes::indexOf(const Type& type) {
    const std::size_t hash = hashOfType(type);
    for (auto [entry, end] = indicesByHash_.equal_range(hash); entry != end; ++entry) {
        if (types_[entry->second] == type && haveSameSpelling(types_[entry->second], type)) {
            return entry->second;
        }
    }
    types_.push_back(type);
    return indicesByHash_.emplace(hash, static_cast<std::uint32_t>(types_.size() - 1))->second;
}

void InferredShapes::setType(ValueId value, const Type& type) {
    if (value.index > indices_.size()) {
        indices_.resize(value.index, types_.indexOf({}));
    }
    (value.index == indices_.size() ? indices_.emplace_back() : indices_[value.index]) = types_.indexOf(type);
}

InferredShapes inferShapes(const Model& model, Progress& progress) {
    InferredShapes shapes;
    if (conventionsOf(model).infersTypes && model.entry) {
        model.dialect().inferShapes(model, shapes, progress);
        return shapes;
    }
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        const Value& value = model[id];
        shapes.setType(id, !value.type.isKnown() && value.constant ? value.constant->type() : value.type);
    }
    return shapes;
}

} // namespace graphloupe
