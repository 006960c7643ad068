#pragma once

#include "widgets/canvas/canvas_pointer.h"

class QKeyEvent;

namespace graphloupe {

/// Moving about by keyboard. Keys that have an action are CanvasActions'.
class CanvasKeys {
public:
    CanvasKeys(const SceneLayout& layout, Camera& camera, CanvasSelection& selection, CanvasNavigator& navigator,
               CanvasPointer& pointer)
        : layout_(layout), camera_(camera), selection_(selection), navigator_(navigator), pointer_(pointer) {}

    /// False for a key that it has no use for.
    bool handle(const QKeyEvent& event);

private:
    bool handleArrow(QPointF direction, Qt::KeyboardModifiers modifiers);
    void followEdges(const Placed& from, bool downstream);
    void goSideways(const Placed& from, QPointF direction);
    void goTo(const Placed& placed);
    void goToEnd(bool last);
    bool handleEscape();

    const SceneLayout& layout_;
    Camera& camera_;
    CanvasSelection& selection_;
    CanvasNavigator& navigator_;
    CanvasPointer& pointer_;
};

} // namespace graphloupe
