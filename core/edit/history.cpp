#include "core/edit/history.h"

#include <algorithm>

namespace graphloupe {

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
    }
    return edits;
}

} // namespace graphloupe
