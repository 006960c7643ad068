#pragma once

#include "widgets/canvas/scene_layout.h"
#include "widgets/document/selection.h"

namespace graphloupe {

/// What is selected, and which boxes of the scene stand for it.
class CanvasSelection : public QObject {
    Q_OBJECT

public:
    explicit CanvasSelection(const SceneLayout& layout) : layout_(layout) {}

    const Selection& current() const { return current_; }
    /// The group, if its nodes are exactly what is selected.
    GroupId group() const;
    /// The box of the selected group, or else of what was selected last.
    Placed box() const;
    /// What a click on the box selects.
    Selection contentsOf(const Box& box) const;

    void set(const Selection& selection);
    void setByUser(const Selection& selection);
    /// For another model, in which the ids mean nothing. Emits no signal.
    void reset() { current_ = {}; }

Q_SIGNALS:
    void changed();
    /// Follows `changed`.
    void changedByUser();

private:
    const SceneLayout& layout_;
    Selection current_;
};

} // namespace graphloupe
