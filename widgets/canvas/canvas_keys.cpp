#include "widgets/canvas/canvas_keys.h"

#include <QKeyEvent>

namespace graphloupe {
namespace {

/// Of the boxes in `area` that hold no others, the one with the least `distance`, if that is finite.
Placed nearestBox(const Scene& scene, const QRectF& area, const std::function<double(const QRectF&)>& distance) {
    Placed nearest;
    double least = HUGE_VAL;
    forEachPanel(scene, area, [&](const Panel& panel, QPointF origin) {
        for (const Box& box : panel.boxes) {
            const double away =
                box.panel || box.kind == Box::Kind::Stub ? HUGE_VAL : distance(box.rect.translated(origin));
            if (away < least) {
                least = away;
                nearest = {&box, &panel, origin};
            }
        }
    });
    return nearest;
}

std::vector<ValueId> valuesAt(const Scene& scene, const Box& box, bool outputs) {
    if (box.group) {
        return outputs ? (*scene.tree)[box.group].outputs : (*scene.tree)[box.group].inputs;
    }
    if (!box.node || outputs) {
        return box.node ? (*scene.model)[box.node].outputs : std::vector{box.value};
    }
    const auto operands = scene.tree->operandsOf(box.node) | std::views::transform(&GroupTree::Operand::value);
    return {operands.begin(), operands.end()};
}

} // namespace

bool CanvasKeys::handle(const QKeyEvent& event) {
    const Qt::KeyboardModifiers modifiers = event.modifiers() & ~Qt::KeypadModifier;
    if (!layout_.scene() || event.key() == Qt::Key_Escape) {
        return event.key() == Qt::Key_Escape && handleEscape();
    }
    switch (event.key()) {
    case Qt::Key_Up: return handleArrow({0, -1}, modifiers);
    case Qt::Key_Down: return handleArrow({0, 1}, modifiers);
    case Qt::Key_Left: return handleArrow({-1, 0}, modifiers);
    case Qt::Key_Right: return handleArrow({1, 0}, modifiers);
    case Qt::Key_Home:
    case Qt::Key_End: goToEnd(event.key() == Qt::Key_End); return true;
    case Qt::Key_PageUp:
    case Qt::Key_PageDown: {
        const QSizeF page = camera_.widgetSize() * (event.key() == Qt::Key_PageUp ? 0.85 : -0.85);
        camera_.pan(layout_.scene()->options.horizontal ? QPointF(page.width(), 0) : QPointF(0, page.height()));
        return true;
    }
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (const Placed placed = selection_.box()) {
            navigator_.activate(*placed.box, modifiers & Qt::AltModifier);
        }
        return true;
    default: break;
    }
    // With Ctrl or Alt alone, the digits are the window's: recent files and panels.
    const bool saves = modifiers.testFlags(Qt::ControlModifier | Qt::AltModifier);
    if (event.key() < Qt::Key_1 || event.key() > Qt::Key_9 ||
        (!saves && modifiers.testAnyFlags(Qt::ControlModifier | Qt::AltModifier))) {
        return false;
    }
    if (saves) {
        navigator_.saveBookmark(event.key());
    } else {
        navigator_.goToBookmark(event.key());
    }
    return true;
}

bool CanvasKeys::handleArrow(QPointF direction, Qt::KeyboardModifiers modifiers) {
    const Scene& scene = *layout_.scene();
    const Placed from = selection_.box();
    const double along = scene.options.horizontal ? direction.x() : direction.y();
    if (modifiers == Qt::ControlModifier) {
        camera_.pan(direction * -80);
    } else if (modifiers == Qt::AltModifier && direction.y() != 0 && from) {
        const Box& box = *from.box;
        const Member inner = box.group ? (*scene.tree)[box.group].members.front() : Member{};
        goTo(direction.y() < 0 ? findBox(scene, from.panel->group)
             : inner.group     ? findBox(scene, inner.group)
                               : findBox(scene, inner.node));
    } else if (modifiers != Qt::NoModifier) {
        return false;
    } else if (!from) {
        const QRectF visible = camera_.visible();
        goTo(nearestBox(scene, visible,
                        [&](const QRectF& rect) { return (rect.center() - visible.center()).manhattanLength(); }));
    } else if (along != 0) {
        followEdges(from, along > 0);
    } else {
        goSideways(from, direction);
    }
    return true;
}

/// Goes to the nearest box that an edge leads to. From a selected edge, that is one of its ends.
void CanvasKeys::followEdges(const Placed& from, bool downstream) {
    const Scene& scene = *layout_.scene();
    const ValueId edge = selection_.current().value();
    if (edge && !downstream) {
        goTo(from);
        return;
    }
    Placed nearest;
    const auto consider = [&](const Placed& placed) {
        const auto distanceTo = [&](const Placed& to) {
            return (to.rect().center() - from.rect().center()).manhattanLength();
        };
        if (placed && !from.rect().contains(placed.rect()) && (!nearest || distanceTo(placed) < distanceTo(nearest))) {
            nearest = placed;
        }
    };
    for (const ValueId value : edge ? std::vector{edge} : valuesAt(scene, *from.box, downstream)) {
        if (!downstream) {
            consider(findBox(scene, value));
        } else if (scene.model->contains(value)) {
            for (const Use& use : (*scene.model)[value].uses) {
                consider(findBox(scene, use));
            }
        }
    }
    goTo(nearest);
}

void CanvasKeys::goSideways(const Placed& from, QPointF direction) {
    const QRectF start = from.rect();
    goTo(nearestBox(*layout_.scene(), start.adjusted(-4000, -4000, 4000, 4000), [&](const QRectF& rect) {
        const QPointF offset = rect.center() - start.center();
        const double ahead = QPointF::dotProduct(offset, direction);
        const double aside = std::abs(QPointF::dotProduct(offset, direction.transposed()));
        return ahead > 20 && aside < 2 * ahead + 40 && !start.contains(rect) ? ahead + 4 * aside : HUGE_VAL;
    }));
}

void CanvasKeys::goTo(const Placed& placed) {
    if (placed) {
        const Selection selection = selection_.contentsOf(*placed.box);
        camera_.show(placed.rect());
        selection_.setByUser(selection);
    }
}

void CanvasKeys::goToEnd(bool last) {
    const Scene& scene = *layout_.scene();
    goTo(nearestBox(scene, scene.bounds(), [&](const QRectF& rect) {
        return (scene.options.horizontal ? rect.center().x() : rect.center().y()) * (last ? -1 : 1);
    }));
}

bool CanvasKeys::handleEscape() {
    if (pointer_.cancelDrag()) {
        return true;
    }
    if (layout_.scene() && layout_.isRunning() && layout_.folds().differFrom(*layout_.scene())) {
        navigator_.cancelLayout();
    } else if (layout_.isNeighbourhoodOnly()) {
        navigator_.showWholeGraph();
    } else if (!selection_.current().isEmpty()) {
        selection_.setByUser({});
    } else {
        return false;
    }
    return true;
}

} // namespace graphloupe
