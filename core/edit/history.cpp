#include "core/edit/history.h"

#include <algorithm>

namespace graphloupe {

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
