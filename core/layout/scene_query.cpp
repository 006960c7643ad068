#include "core/layout/scene_query.h"

#include "core/ir/traversal.h"
#include "core/layout/folds.h"

#include <QLineF>

#include <cmath>

namespace graphloupe {
namespace {

template <typename Matches>
Placed findIn(const Scene& scene, GroupId group, Matches matches) {
    const Panel& panel = *scene.panels[group.index];
    const auto found = std::ranges::find_if(panel.boxes, matches);
    const QPointF origin = group == GroupTree::root ? QPointF() : findBox(scene, group).rect().topLeft();
    return found == panel.boxes.end() ? Placed{} : Placed{&*found, &panel, origin};
}

double distance(QPointF point, QPointF from, QPointF to) {
    const QPointF along = to - from;
    const double length = QPointF::dotProduct(along, along);
    const double t = length > 0 ? std::clamp(QPointF::dotProduct(point - from, along) / length, 0.0, 1.0) : 0;
    return QLineF(point, from + along * t).length();
}

double distance(QPointF point, const Curve& curve) {
    const int steps = curve.isStraight() ? 1 : 12;
    double nearest = HUGE_VAL;
    for (int step = 0; step < steps; ++step) {
        nearest = std::min(nearest, distance(point, curve.at(1.0 * step / steps), curve.at((step + 1.0) / steps)));
    }
    return nearest;
}

bool hitPort(const Panel& panel, QPointF point, double tolerance, Hit& hit) {
    const auto isNearer = [&](QPointF port) {
        const double away = QLineF(point, port).length();
        return away < std::exchange(tolerance, std::min(tolerance, away));
    };
    for (const Wire& wire : panel.wires) {
        if (wire.use.graph && isNearer(wire.route.points.back())) {
            hit.wire = &wire;
        }
    }
    for (const Outlet& outlet : panel.outlets) {
        if (isNearer(outlet.port)) {
            hit.outlet = &outlet;
            hit.wire = nullptr;
        }
    }
    hit.onPort = hit.onBranch = hit.wire != nullptr || hit.outlet != nullptr;
    return hit.onPort;
}

void hitWire(const Panel& panel, QPointF point, double tolerance, bool horizontal, Hit& hit) {
    for (const Wire& wire : panel.wires) {
        if (!wire.bounds.adjusted(-tolerance, -tolerance, tolerance, tolerance).contains(point)) {
            continue;
        }
        for (std::size_t end = wire.route.branch + 1; end < wire.route.points.size(); ++end) {
            if (const double away = distance(point, curveOf(wire.route, end, horizontal)); away < tolerance) {
                tolerance = away;
                hit.wire = &wire;
                hit.onBranch = end + 2 >= wire.route.points.size();
            }
        }
    }
}

} // namespace

Placed findBox(const Scene& scene, GroupId group) {
    if (!group || group == GroupTree::root) {
        return {};
    }
    const GroupId folded = outermostFolded(*scene.tree, scene.open, group);
    const GroupId shown = folded ? folded : group;
    return findIn(scene, (*scene.tree)[shown].parent, [&](const Box& box) { return box.group == shown; });
}

NodeId nodeInScene(const Scene& scene, NodeId node) {
    return scene.model->contains(node) ? ancestorIn(*scene.model, node, scene.tree->graph()) : NodeId{};
}

Placed findBox(const Scene& scene, NodeId node) {
    const NodeId host = scene.tree->hostOf(nodeInScene(scene, node));
    if (!host) {
        return {};
    }
    const GroupId group = scene.tree->groupOf(host);
    return scene.panels[group.index] ? findIn(scene, group, [&](const Box& box) { return box.node == host; })
                                     : findBox(scene, group);
}

Placed findBox(const Scene& scene, ValueId value) {
    if (!scene.model->contains(value)) {
        return {};
    }
    Placed placed = findBox(scene, (*scene.model)[value].producer);
    if (!placed) {
        placed = findIn(scene, GroupTree::root, [&](const Box& box) { return box.value == value; });
    }
    for (const Use& use : (*scene.model)[value].uses) {
        placed = placed ? placed : findBox(scene, use.node);
    }
    return placed;
}

Placed findBox(const Scene& scene, Use use) {
    if (use.node || use.graph != scene.tree->graph()) {
        return findBox(scene, use.node ? use.node : (*scene.model)[use.graph].owner);
    }
    return findIn(scene, GroupTree::root,
                  [&](const Box& box) { return box.kind == Box::Kind::Output && box.slot == use.slot; });
}

const Outlet* findOutlet(const Placed& placed, ValueId value) {
    if (!placed) {
        return nullptr;
    }
    const auto found = std::ranges::find(placed.panel->outlets, value, &Outlet::value);
    return found == placed.panel->outlets.end() ? nullptr : &*found;
}

void forEachPanel(const Scene& scene, const QRectF& area, const std::function<void(const Panel&, QPointF)>& visit) {
    std::vector<std::pair<const Panel*, QPointF>> panels{{&scene.root(), {}}};
    for (std::size_t i = 0; i < panels.size(); ++i) {
        const auto [panel, origin] = panels[i];
        visit(*panel, origin);
        for (const Box& box : panel->boxes) {
            if (box.panel && box.rect.translated(origin).intersects(area)) {
                panels.emplace_back(box.panel.get(), origin + box.rect.topLeft());
            }
        }
    }
}

QPointF Curve::at(double t) const {
    const double s = 1 - t;
    return points[0] * (s * s * s) + points[1] * (3 * s * s * t) + points[2] * (3 * s * t * t) +
           points[3] * (t * t * t);
}

Curve curveOf(const layout::Route& route, std::size_t end, bool horizontal) {
    const QPointF flow = horizontal ? QPointF(1, 0) : QPointF(0, 1);
    const QPointF from = route.points[end - 1];
    const QPointF to = route.points[end];
    const double advance = QPointF::dotProduct(to - from, flow);
    if (advance == 0 && from != to && end >= 2) {
        const QPointF bulge = flow * std::copysign(10, QPointF::dotProduct(from - route.points[end - 2], flow));
        return {{from, from + bulge, to + bulge, to}};
    }
    return {{from, from + flow * (advance * 0.62), to - flow * (advance * 0.62), to}};
}

Hit hitTest(const Scene& scene, QPointF point, double tolerance) {
    Hit hit;
    const Panel* panel = &scene.root();
    for (;;) {
        const QPointF local = point - hit.origin;
        const auto box = std::ranges::find_if(panel->boxes, [&](const Box& each) { return each.rect.contains(local); });
        if (hitPort(*panel, local, std::min(tolerance, 6.0), hit) || box == panel->boxes.end()) {
            break;
        }
        hit.placed = {&*box, panel, hit.origin};
        if (!box->panel) {
            for (std::size_t row = 0; row < box->rows.size(); ++row) {
                hit.row = box->rowRect(row).contains(local) ? &box->rows[row] : hit.row;
            }
            return hit;
        }
        panel = box->panel.get();
        hit.origin += box->rect.topLeft();
    }
    if (hit.onPort) {
        return hit;
    }
    const QPointF local = point - hit.origin;
    for (const Outlet& outlet : panel->outlets) {
        hit.outlet = !outlet.text.isEmpty() && outlet.rect.contains(local) ? &outlet : hit.outlet;
    }
    if (hit.outlet == nullptr) {
        hitWire(*panel, local, tolerance, scene.options.horizontal, hit);
    }
    return hit;
}

} // namespace graphloupe
