#pragma once

#include "core/layout/scene.h"

#include <functional>

/// Finding things in a scene. Coordinates here are the scene's own, not a panel's.
namespace graphloupe {

struct Placed {
    const Box* box = nullptr;
    const Panel* panel = nullptr;
    /// Of the panel.
    QPointF origin;

    explicit operator bool() const { return box != nullptr; }
    QRectF rect() const { return box != nullptr ? box->rect.translated(origin) : QRectF(); }
};

/// The group's box, or that of the folded group around it.
Placed findBox(const Scene& scene, GroupId group);
/// The box that stands for the node: its own, its host's, that of the node which owns its graph, or a folded group.
Placed findBox(const Scene& scene, NodeId node);
/// The box that a value comes from, or for one that is shown inside its users, the first of them.
Placed findBox(const Scene& scene, ValueId value);
/// The box that holds an input slot.
Placed findBox(const Scene& scene, Use use);
/// Null where the value does not leave that box.
const Outlet* findOutlet(const Placed& placed, ValueId value);
/// The node of the scene's graph that is `node` or owns it, or none.
NodeId nodeInScene(const Scene& scene, NodeId node);

/// Every panel that touches `area`, with its origin, outer ones first.
void forEachPanel(const Scene& scene, const QRectF& area, const std::function<void(const Panel&, QPointF)>& visit);

/// One step of a route, as a cubic Bézier curve.
struct Curve {
    std::array<QPointF, 4> points;

    QPointF at(double t) const;
    bool isStraight() const {
        const auto allShare = [&](auto axis) { return std::ranges::count(points, axis(points[0]), axis) == 4; };
        return allShare([](QPointF point) { return point.x(); }) || allShare([](QPointF point) { return point.y(); });
    }
};
/// The step that ends at point `end`.
Curve curveOf(const layout::Route& route, std::size_t end, bool horizontal);

struct Hit {
    /// The innermost box around the point, even where a wire or an outlet within it is hit.
    Placed placed;
    const Box::Row* row = nullptr;
    const Outlet* outlet = nullptr;
    const Wire* wire = nullptr;
    /// Of the panel of that wire or outlet.
    QPointF origin;
    /// The point is on the outlet's port, or on the wire's end at an input slot.
    bool onPort = false;
    /// The point is past where the wire parts from the others of its value.
    bool onBranch = false;
};
Hit hitTest(const Scene& scene, QPointF point, double tolerance);

} // namespace graphloupe
