#pragma once

#include "widgets/canvas/canvas_state.h"

class QKeyEvent;

namespace graphloupe {

/// Moving about by keyboard. Keys that have an action are CanvasActions'.
class CanvasKeys {
public:
    explicit CanvasKeys(CanvasState& state) : state_(state) {}

    /// False for a key that it has no use for.
    bool handle(const QKeyEvent& event);

private:
    bool arrow(QPointF direction, Qt::KeyboardModifiers modifiers);
    void followEdges(const Placed& from, bool downstream);
    void goSideways(const Placed& from, QPointF direction);
    void goTo(const Placed& placed);
    void goToEnd(bool last);
    bool escape();

    CanvasState& state_;
};

} // namespace graphloupe
