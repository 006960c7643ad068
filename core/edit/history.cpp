#include "core/edit/history.h"

#include "core/edit/command_text.h"
#include "core/formats/literal.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace graphloupe {
namespace {

bool removesConstantsAtEnd(const Edit& edit) {
    // Most entries need not be parsed, and one may hold large weights.
    if (edit.json->find("delete") == std::string::npos) {
        return false;
    }
    const nlohmann::json fields = parseJson(*edit.json);
    return fields.at("op") == "delete" && !fields.contains("constants");
}

} // namespace

std::optional<std::size_t> History::positionOf(const Snapshot& state) const {
    for (std::size_t position = 0; position <= steps_.size(); ++position) {
        if (stateAt(position) == state) {
            return position;
        }
    }
    return std::nullopt;
}

bool History::sharesIds(std::size_t one, std::size_t other) const {
    const auto [first, last] = std::minmax(one, other);
    return std::ranges::none_of(std::span(steps_).subspan(first, last - first),
                                [](const Step& step) { return step.effects.renumbers; });
}

void History::push(Step step) {
    steps_.resize(position_++);
    steps_.push_back(std::move(step));
}

void History::undo() {
    position_ -= canUndo() ? 1 : 0;
}

void History::redo() {
    goTo(position_ + 1);
}

void History::goTo(std::size_t position) {
    position_ = std::min(position, steps_.size());
}

std::vector<Edit> History::appliedEdits() const {
    std::vector<Edit> edits;
    for (const Step& step : std::span(steps_).first(position_)) {
        edits.insert(edits.end(), step.edits.begin(), step.edits.end());
        // The later steps were made on a model from which those constants had gone.
        if (&step != &steps_[position_ - 1] && std::ranges::any_of(step.edits, removesConstantsAtEnd)) {
            edits.push_back(
                editFromFields({{"op", "delete"}, {"nodes", nlohmann::json::array()}, {"constants", true}}));
        }
    }
    return edits;
}

} // namespace graphloupe
