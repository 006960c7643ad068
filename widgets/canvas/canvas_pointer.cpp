#include "widgets/canvas/canvas_pointer.h"

#include "core/analysis/schema.h"
#include "widgets/canvas/descriptions.h"
#include "widgets/canvas/picking.h"
#include "widgets/canvas/picture_style.h"

#include <QAction>
#include <QApplication>
#include <QGestureEvent>
#include <QHelpEvent>
#include <QMouseEvent>
#include <QPainter>
#include <QPainterPath>

namespace graphloupe {
namespace {

/// Below this zoom, rows and ports are not drawn, and cannot be aimed at.
constexpr double detailZoom = 0.5;

/// Adds what is not in `all`, or takes it away if all of it is.
template <typename Id>
void toggle(std::vector<Id>& all, const std::vector<Id>& some, bool mayRemove) {
    std::unordered_set<Id> present(all.begin(), all.end());
    const std::size_t before = all.size();
    std::ranges::copy_if(some, std::back_inserter(all), [&](Id id) { return present.insert(id).second; });
    if (mayRemove && all.size() == before) {
        present = {some.begin(), some.end()};
        std::erase_if(all, [&](Id id) { return present.contains(id); });
    }
}

Selection toggled(Selection selection, const Selection& some, bool mayRemove) {
    toggle(selection.nodes, some.nodes, mayRemove);
    toggle(selection.values, some.values, mayRemove);
    return selection;
}

/// Whether a value that is dropped on the node's body should become a further input.
bool takesAnotherInput(const Model& model, NodeId node) {
    const OperatorSchema* schema = schemaOf(model, node);
    const PortSchema* next = schema != nullptr ? schema->input(model[node].inputs.size()) : nullptr;
    return schema == nullptr || (next != nullptr && next->arity != PortSchema::Arity::Optional);
}

} // namespace

CanvasPointer::CanvasPointer(Canvas& canvas, const SceneLayout& layout, Camera& camera, CanvasSelection& selection,
                             const CanvasMarks& marks, CanvasNavigator& navigator,
                             std::function<bool()> offersBreakpoints)
    : canvas_(canvas), layout_(layout), camera_(camera), selection_(selection), marks_(marks), navigator_(navigator),
      offersBreakpoints_(std::move(offersBreakpoints)) {}

bool CanvasPointer::handle(QEvent* event) {
    switch (event->type()) {
    case QEvent::MouseButtonPress: press(*static_cast<QMouseEvent*>(event)); break;
    case QEvent::MouseMove: move(*static_cast<QMouseEvent*>(event)); break;
    case QEvent::MouseButtonRelease: release(*static_cast<QMouseEvent*>(event)); break;
    case QEvent::MouseButtonDblClick: doubleClick(*static_cast<QMouseEvent*>(event)); break;
    case QEvent::Wheel: wheel(*static_cast<QWheelEvent*>(event)); break;
    case QEvent::NativeGesture:
    case QEvent::Gesture: return gesture(event);
    case QEvent::ContextMenu: {
        const auto* menu = static_cast<QContextMenuEvent*>(event);
        contextMenu(menu->pos(), menu->reason() == QContextMenuEvent::Keyboard);
        break;
    }
    case QEvent::ToolTip: showTip(*static_cast<QHelpEvent*>(event)); break;
    case QEvent::Leave:
        hoveredBox_ = nullptr;
        hoveredValue_ = {};
        canvas_.update();
        return false;
    default: return false;
    }
    // The side buttons are the window's, for Back and Forward.
    const auto* mouse = dynamic_cast<QMouseEvent*>(event);
    event->setAccepted(mouse == nullptr || mouse->button() <= Qt::MiddleButton);
    return true;
}

void CanvasPointer::showTip(const QHelpEvent& help) {
    const CanvasTarget target = targetOf(layout_, hitAt(help.pos()));
    showValueTip(canvas_, help, target.value, marks_.valueReader().peek,
                 [scene = layout_.scene(), target](const Type& real) {
                     return scene ? describe(*scene, target, real) : QString();
                 });
}

/// Only its header counts as an open group: the rest is background.
Hit CanvasPointer::hitAt(QPointF position) const {
    Hit hit = hitAtPosition(layout_, camera_, position);
    const double zoom = camera_.zoom();
    if (hit.placed && hit.placed.box->panel &&
        camera_.toScene(position).y() > hit.placed.rect().top() + std::max(Box::headerHeight, 18 / zoom)) {
        hit.placed = {};
    }
    if (zoom < detailZoom) {
        hit.row = nullptr;
        hit.onPort = false;
    }
    return hit;
}

NodeId CanvasPointer::breakpointAt(QPointF position) const {
    const double reach = 7 * camera_.zoom();
    const Placed placed = hitAtPosition(layout_, camera_, position + QPointF(reach, 0)).placed;
    if (!placed || !offersBreakpoints() || camera_.zoom() < detailZoom) {
        return {};
    }
    const QRectF header = camera_.toWidget(placed.box->header().translated(placed.origin));
    const bool isOnDot = QLineF(position, {header.left(), header.center().y()}).length() <= reach;
    return isOnDot && layout_.model()->contains(placed.box->node) ? placed.box->node : NodeId{};
}

bool CanvasPointer::isOnChevron(const Hit& hit, QPointF position) const {
    const QRectF corner(hit.placed.rect().topLeft(), QSizeF(Box::padding + Box::chevronWidth, Box::headerHeight));
    return hit.placed && hit.placed.box->group && camera_.zoom() >= detailZoom &&
           corner.contains(camera_.toScene(position));
}

void CanvasPointer::press(const QMouseEvent& event) {
    if (event.button() != Qt::LeftButton && event.button() != Qt::MiddleButton) {
        return;
    }
    pressedAt_ = position_ = event.position();
    hasMoved_ = false;
    const Hit hit = hitAt(position_);
    dragged_ = targetOf(layout_, hit);
    if (event.button() == Qt::MiddleButton) {
        drag_ = Drag::Pan;
    } else if (event.modifiers() & (Qt::ShiftModifier | Qt::ControlModifier)) {
        drag_ = event.modifiers() & Qt::ShiftModifier ? Drag::Select : Drag::Zoom;
    } else if (isEditable_ && hit.onPort && dragged_.value) {
        drag_ = hit.outlet != nullptr ? Drag::FromOutput : Drag::FromInput;
    } else {
        drag_ = Drag::Pan;
    }
}

void CanvasPointer::move(const QMouseEvent& event) {
    hasMoved_ |= (event.position() - pressedAt_).manhattanLength() >= QApplication::startDragDistance() / 2.0;
    if (drag_ != Drag::None && !hasMoved_) {
        return;
    }
    const QPointF step = event.position() - std::exchange(position_, event.position());
    if (drag_ == Drag::Pan) {
        canvas_.setCursor(Qt::ClosedHandCursor);
        camera_.pan(step);
        return;
    }
    hover(position_);
    if (drag_ != Drag::None) {
        canvas_.update();
    }
}

void CanvasPointer::hover(QPointF position) {
    const Hit hit = hitAt(position);
    const ValueId value = targetOf(layout_, hit).value;
    const NodeId breakpoint = breakpointAt(position);
    const Box* box = hit.wire != nullptr || hit.outlet != nullptr ? nullptr : hit.placed.box;
    if (hit.onPort || breakpoint) {
        // These lie on the border of a box, which must keep showing them.
        box = (breakpoint            ? findBox(*layout_.scene(), breakpoint)
               : hit.wire != nullptr ? findBox(*layout_.scene(), hit.wire->use)
                                     : findBox(*layout_.scene(), hit.outlet->value))
                  .box;
    }
    const bool isButton = breakpoint || isOnChevron(hit, position) || (hit.row != nullptr && hit.row->graph);
    canvas_.setCursor(isEditable_ && hit.onPort ? Qt::CrossCursor
                      : isButton                ? Qt::PointingHandCursor
                                                : Qt::ArrowCursor);
    if (box != hoveredBox_ || value != hoveredValue_) {
        hoveredBox_ = box;
        hoveredValue_ = value;
        canvas_.update();
    }
}

void CanvasPointer::release(const QMouseEvent& event) {
    const Drag drag = std::exchange(drag_, Drag::None);
    const QRectF band = QRectF(camera_.toScene(pressedAt_), camera_.toScene(event.position())).normalized();
    hasMoved_ |= (event.position() - pressedAt_).manhattanLength() >= QApplication::startDragDistance();
    if (drag == Drag::None || !layout_.scene()) {
        return;
    }
    if (!hasMoved_) {
        if (event.button() == Qt::LeftButton) {
            click(event.position(), event.modifiers());
        }
    } else if (drag == Drag::Select) {
        selectWithin(band);
    } else if (drag == Drag::Zoom) {
        camera_.fit(band, Camera::largestZoom);
    } else if (drag != Drag::Pan) {
        drop(drag == Drag::FromOutput, event.position());
    }
    hover(event.position());
    canvas_.update();
}

bool CanvasPointer::cancelDrag() {
    canvas_.update();
    return std::exchange(drag_, Drag::None) != Drag::None;
}

void CanvasPointer::click(QPointF position, Qt::KeyboardModifiers modifiers) {
    const Hit hit = hitAt(position);
    const CanvasTarget target = targetOf(layout_, hit);
    if (const NodeId node = breakpointAt(position)) {
        Q_EMIT canvas_.breakpointToggled(node);
    } else if (isOnChevron(hit, position)) {
        navigator_.activate(*hit.placed.box, modifiers & Qt::AltModifier, position);
    } else if (hit.row != nullptr && hit.row->graph) {
        navigator_.enterGraph(hit.row->graph);
    } else {
        const bool adds = modifiers & (Qt::ShiftModifier | Qt::ControlModifier);
        // A weight's row is most of its node, so a first click on it takes the node, and a second the weight.
        const bool takesValue =
            target.value &&
            (!target.node || selection_.current().node() == target.node || selection_.current().value()) &&
            !(adds && target.node);
        const Selection clicked = takesValue   ? Selection::of(target.value)
                                  : hit.placed ? selection_.contentsOf(*hit.placed.box)
                                               : Selection{};
        selection_.setByUser(adds ? toggled(selection_.current(), clicked, true) : clicked);
    }
}

void CanvasPointer::doubleClick(const QMouseEvent& event) {
    const QPointF position = event.position();
    const Hit hit = hitAt(position);
    if (event.button() != Qt::LeftButton || !layout_.scene() || isOnChevron(hit, position) || breakpointAt(position)) {
        return;
    }
    const CanvasTarget target = targetOf(layout_, hit);
    if (target.value && !target.node) {
        followEdge(target, hit.wire, position);
    } else if (hit.placed) {
        navigator_.activate(*hit.placed.box, event.modifiers() & Qt::AltModifier, position);
    } else {
        camera_.zoomAt(position, 2);
    }
}

/// Goes to the end of the edge that is farther away.
void CanvasPointer::followEdge(const CanvasTarget& target, const Wire* wire, QPointF position) {
    const Scene& scene = *layout_.scene();
    const auto distanceTo = [&](const Placed& placed) {
        return placed ? (placed.rect().center() - camera_.toScene(position)).manhattanLength() : 0;
    };
    RevealTarget farthest{.value = target.value, .unfold = false};
    double most = distanceTo(findBox(scene, target.value));
    const bool knowsItsEnd = wire != nullptr && wire->use.graph;
    for (const Use& use : knowsItsEnd ? std::span(&wire->use, 1) : std::span((*scene.model)[target.value].uses)) {
        if (const double distance = distanceTo(findBox(scene, use)); distance > most && use.graph == layout_.graph()) {
            most = distance;
            farthest = {.use = use, .unfold = false};
        }
    }
    navigator_.reveal(farthest);
}

void CanvasPointer::selectWithin(const QRectF& area) {
    Selection found;
    forEachPanel(*layout_.scene(), area, [&](const Panel& panel, QPointF origin) {
        for (const Box& box : panel.boxes) {
            if (!box.panel && !box.value && box.rect.translated(origin).intersects(area)) {
                std::ranges::copy(selection_.contentsOf(box).nodes, std::back_inserter(found.nodes));
            }
        }
    });
    selection_.setByUser(toggled(selection_.current(), found, false));
}

Use CanvasPointer::slotAt(QPointF position) const {
    const CanvasTarget target = targetOf(layout_, hitAt(position));
    if (target.use.graph || !target.node) {
        return target.use;
    }
    const Model& model = *layout_.model();
    const std::vector<ValueId>& inputs = model[target.node].inputs;
    const auto useOf = [&](std::size_t slot) {
        return Use{target.node, layout_.graph(), static_cast<std::uint32_t>(slot)};
    };
    const auto vacant = std::ranges::find_if(
        inputs, [&](ValueId input) { return !input || model[input].role == Value::Role::Undefined; });
    if (vacant != inputs.end() || inputs.empty() || takesAnotherInput(model, target.node)) {
        return useOf(vacant - inputs.begin());
    }
    return useOf(std::ranges::min(std::views::iota(std::size_t{0}, inputs.size()), {}, [&](std::size_t slot) {
        return std::pair(model[inputs[slot]].constant.has_value(),
                         (canvas_.portOf(useOf(slot)) - position).manhattanLength());
    }));
}

void CanvasPointer::drop(bool fromOutput, QPointF position) {
    Use use = dragged_.use;
    ValueId value = dragged_.value;
    if (fromOutput) {
        use = slotAt(position);
    } else if (const CanvasTarget target = targetOf(layout_, hitAt(position)); target.value || !target.node) {
        value = target.value;
    } else {
        const std::vector<ValueId>& outputs = (*layout_.model())[target.node].outputs;
        value = outputs.empty() ? ValueId{} : outputs.front();
    }
    // An undo during the drag may have taken the node away.
    const bool hasSlot = use.graph && (!use.node || layout_.model()->contains(use.node));
    if (hasSlot && layout_.model()->contains(value) && (fromOutput || value != dragged_.value)) {
        Q_EMIT canvas_.rewireRequested(use, value);
    }
}

void CanvasPointer::wheel(const QWheelEvent& event) {
    const QPointF step = event.pixelDelta().isNull() ? QPointF(event.angleDelta()) * 0.8 : QPointF(event.pixelDelta());
    const bool isModified = event.modifiers() & (Qt::ControlModifier | Qt::ShiftModifier);
    if (isModified != canvas_.action(Canvas::Action::WheelZooms)->isChecked()) {
        camera_.zoomAt(event.position(), std::pow(1.002, step.y() != 0 ? step.y() : step.x()));
    } else {
        // A wheel that only turns one way moves along the flow.
        const bool turns = layout_.options().horizontal && event.pixelDelta().isNull();
        camera_.pan(turns ? step.transposed() : step);
    }
}

bool CanvasPointer::gesture(QEvent* event) {
    if (event->type() == QEvent::Gesture) {
        const auto* pinch = static_cast<QPinchGesture*>(static_cast<QGestureEvent*>(event)->gesture(Qt::PinchGesture));
        if (pinch == nullptr) {
            return false;
        }
        camera_.zoomAt(canvas_.mapFromGlobal(pinch->centerPoint()), pinch->scaleFactor());
    } else if (const auto* native = static_cast<QNativeGestureEvent*>(event);
               native->gestureType() == Qt::SmartZoomNativeGesture) {
        camera_.fit(camera_.sceneBounds());
    } else if (native->gestureType() == Qt::ZoomNativeGesture) {
        camera_.zoomAt(native->position(), 1 + native->value());
    } else {
        camera_.pan(native->delta());
    }
    return true;
}

void CanvasPointer::contextMenu(QPoint position, bool byKeyboard) {
    const Selection& selection = selection_.current();
    const Hit hit = hitAt(position);
    CanvasTarget target = targetOf(layout_, hit);
    if (byKeyboard) {
        target = {selection.node(), selection.value(), selection_.group()};
        const QRectF rect = camera_.toWidget(selection_.box().rect()) & canvas_.rect();
        position = rect.isEmpty() ? position : rect.center().toPoint();
    } else if (target != CanvasTarget{}) {
        const Selection aimed =
            target.value && !target.node ? Selection::of(target.value) : selection_.contentsOf(*hit.placed.box);
        if (toggled(selection, aimed, false) != selection) {
            selection_.setByUser(aimed);
        }
    }
    Q_EMIT canvas_.contextMenuRequested(target, canvas_.mapToGlobal(position));
}

void CanvasPointer::paint(QPainter& painter, const PictureStyle& style) const {
    if (!hasMoved_ || drag_ == Drag::None || drag_ == Drag::Pan) {
        return;
    }
    if (drag_ == Drag::Select || drag_ == Drag::Zoom) {
        QColor wash = style.accent;
        wash.setAlpha(drag_ == Drag::Select ? 30 : 0);
        painter.setPen(QPen(style.accent, 1, drag_ == Drag::Select ? Qt::SolidLine : Qt::DashLine));
        painter.setBrush(wash);
        painter.drawRect(QRectF(pressedAt_, position_).normalized());
        return;
    }
    const QPointF start = drag_ == Drag::FromOutput ? canvas_.portOf(dragged_.value) : canvas_.portOf(dragged_.use);
    const QPointF pull =
        (layout_.options().horizontal ? QPointF(50, 0) : QPointF(0, 50)) * (drag_ == Drag::FromOutput ? 1 : -1);
    QPainterPath path(start);
    path.cubicTo(start + pull, position_ - pull, position_);
    painter.strokePath(path, QPen(style.accent, 2, Qt::SolidLine, Qt::RoundCap));
    painter.setPen(Qt::NoPen);
    painter.setBrush(style.accent);
    painter.drawEllipse(position_, 4, 4);
}

} // namespace graphloupe
