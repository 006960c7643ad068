#pragma once

#include "widgets/canvas/canvas_marks.h"
#include "widgets/canvas/canvas_navigator.h"

class QHelpEvent;
class QMouseEvent;
class QPainter;
class QWheelEvent;

namespace graphloupe {

struct PictureStyle;

/// Mouse, wheel, touchpad and touch screen.
class CanvasPointer {
public:
    CanvasPointer(Canvas& canvas, const SceneLayout& layout, Camera& camera, CanvasSelection& selection,
                  const CanvasMarks& marks, CanvasNavigator& navigator, std::function<bool()> offersBreakpoints);

    /// False for an event that it has no use for.
    bool handle(QEvent* event);
    /// The rubber band, or the edge that is being dragged, in widget coordinates.
    void paint(QPainter& painter, const PictureStyle& style) const;
    /// False if no drag was going on.
    bool cancelDrag();
    /// For when the scene that holds the box is replaced.
    void forgetHoveredBox() { hoveredBox_ = nullptr; }

    /// Whether ports can be dragged.
    bool isEditable() const { return isEditable_; }
    void setEditable(bool editable) { isEditable_ = editable; }
    /// Whether a click in the margin of a node toggles a breakpoint.
    bool offersBreakpoints() const { return offersBreakpoints_(); }

    const Box* hoveredBox() const { return hoveredBox_; }
    ValueId hoveredValue() const { return hoveredValue_; }

private:
    enum class Drag : std::uint8_t { None, Pan, Select, Zoom, FromInput, FromOutput };

    void press(const QMouseEvent& event);
    void move(const QMouseEvent& event);
    void release(const QMouseEvent& event);
    void click(QPointF position, Qt::KeyboardModifiers modifiers);
    void doubleClick(const QMouseEvent& event);
    void wheel(const QWheelEvent& event);
    bool gesture(QEvent* event);
    void contextMenu(QPoint position, bool byKeyboard);
    void hover(QPointF position);
    void showTip(const QHelpEvent& help);

    Hit hitAt(QPointF position) const;
    NodeId breakpointAt(QPointF position) const;
    bool isOnChevron(const Hit& hit, QPointF position) const;
    void selectWithin(const QRectF& area);
    void drop(bool fromOutput, QPointF position);
    Use slotAt(QPointF position) const;
    void followEdge(const CanvasTarget& target, const Wire* wire, QPointF position);

    Canvas& canvas_;
    const SceneLayout& layout_;
    Camera& camera_;
    CanvasSelection& selection_;
    const CanvasMarks& marks_;
    CanvasNavigator& navigator_;
    std::function<bool()> offersBreakpoints_;
    bool isEditable_ = false;
    Drag drag_ = Drag::None;
    bool hasMoved_ = false;
    QPointF pressedAt_;
    QPointF position_;
    CanvasTarget dragged_;
    const Box* hoveredBox_ = nullptr;
    ValueId hoveredValue_;
};

} // namespace graphloupe
