#pragma once

#include "core/edit/edit.h"

namespace graphloupe {

/// The states that a model has been through. Undo returns to an earlier snapshot, so it is exact for every edit.
class History {
public:
    struct Step {
        std::string description;
        std::vector<Edit> edits;
        Snapshot result;
        EditEffects effects;
    };

    explicit History(Snapshot original) : original_(std::move(original)) {}

    const Snapshot& original() const { return original_; }
    const Snapshot& current() const { return stateAt(position_); }
    const Snapshot& stateAt(std::size_t position) const {
        return position == 0 ? original_ : steps_[position - 1].result;
    }
    std::optional<std::size_t> positionOf(const Snapshot& state) const;
    /// Whether ids mean the same at both positions.
    bool sharesIds(std::size_t one, std::size_t other) const;
    /// Those from position() on have been undone.
    const std::vector<Step>& steps() const { return steps_; }
    std::size_t position() const { return position_; }
    bool canUndo() const { return position_ > 0; }
    bool canRedo() const { return position_ < steps_.size(); }

    /// `step.result` is what applyEdits made of current(). Forgets what was undone.
    void push(Step step);
    void undo();
    void redo();
    void goTo(std::size_t position);

    /// Those that lead from the original to current(), for an edit script.
    std::vector<Edit> appliedEdits() const;

private:
    Snapshot original_;
    std::vector<Step> steps_;
    std::size_t position_ = 0;
};

} // namespace graphloupe
