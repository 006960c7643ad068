#include "widgets/canvas/view_anchor.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace graphloupe {
namespace {

QPointF topCenterOf(const QRectF& rect) {
    return {rect.center().x(), rect.top()};
}

} // namespace

std::vector<ViewAnchor> ViewAnchor::inSight(const Scene& scene, const Camera& camera, const Box* selected) {
    constexpr std::size_t enough = 24;
    const QRectF visible = camera.visible();
    std::multimap<double, ViewAnchor> byDistance;
    forEachPanel(scene, visible, [&](const Panel& panel, QPointF origin) {
        for (const Box& box : panel.boxes) {
            const QRectF rect = box.rect.translated(origin);
            const bool comesFirst = &box == selected && rect.intersects(visible);
            const double distance = comesFirst ? -1 : (rect.center() - visible.center()).manhattanLength();
            if (box.panel || box.kind == Box::Kind::Stub || box.kind == Box::Kind::Output ||
                (byDistance.size() >= enough && distance >= byDistance.rbegin()->first)) {
                continue;
            }
            ViewAnchor anchor(Spot::TopCenter, camera.toWidget(topCenterOf(rect)));
            anchor.node_ = box.group ? scene.tree->order()[(*scene.tree)[box.group].first] : box.node;
            anchor.value_ = box.value;
            // What is out of sight only decides where nothing else is left.
            anchor.weight_ = comesFirst ? 4 : 1;
            anchor.weight_ *= rect.intersects(visible) ? 1 : 0.01;
            byDistance.emplace(distance, std::move(anchor));
            if (byDistance.size() > enough) {
                byDistance.erase(std::prev(byDistance.end()));
            }
        }
    });
    const auto anchors = std::views::values(byDistance);
    return {anchors.begin(), anchors.end()};
}

std::optional<ViewAnchor> ViewAnchor::ofGroup(const Scene& scene, const Camera& camera, GroupId group,
                                              std::optional<QPointF> cursor) {
    const Placed placed = findBox(scene, group);
    if (!placed || !placed.rect().intersects(camera.visible())) {
        return std::nullopt;
    }
    const QRectF widget(QPointF(), camera.widgetSize());
    const QRectF rect = camera.toWidget(placed.rect());
    const bool isAtHeader = cursor ? cursor->y() < rect.top() + Box::headerHeight * camera.zoom()
                                   : widget.toRect().contains(rect.topLeft().toPoint());
    // A group that is folded from far below its header would shrink out of sight, so it comes to the user.
    ViewAnchor anchor = isAtHeader ? ViewAnchor(Spot::TopLeft, rect.topLeft())
                                   : ViewAnchor(Spot::Center, cursor.value_or(widget.center()));
    anchor.groupKey_ = (*scene.tree)[placed.box->group].key;
    return anchor;
}

QPointF ViewAnchor::spotOf(const QRectF& rect) const {
    switch (spot_) {
    case Spot::TopCenter: return topCenterOf(rect);
    case Spot::TopLeft: return rect.topLeft();
    case Spot::Center: break;
    }
    return rect.center();
}

bool ViewAnchor::pin(const std::vector<ViewAnchor>& anchors, const Scene& scene, Camera& camera) {
    struct Drift {
        QPointF pixels;
        double weight;
    };
    std::vector<Drift> drifts;
    for (const ViewAnchor& anchor : anchors) {
        if (const Placed placed = anchor.findIn(scene)) {
            drifts.push_back({camera.toWidget(anchor.spotOf(placed.rect())) - anchor.position_, anchor.weight_});
        }
    }
    if (drifts.empty()) {
        return false;
    }
    const auto movementIfUndone = [&](const Drift& undone) {
        double sum = 0;
        for (const Drift& drift : drifts) {
            sum += drift.weight * (drift.pixels - undone.pixels).manhattanLength();
        }
        return std::round(sum);
    };
    camera.pin(camera.toScene(std::ranges::min(drifts, {}, movementIfUndone).pixels), {});
    return true;
}

Placed ViewAnchor::findIn(const Scene& scene) const {
    if (groupKey_.empty()) {
        return node_ ? findBox(scene, node_) : findBox(scene, value_);
    }
    for (GroupId id{1}; id.index < scene.tree->size(); ++id.index) {
        if ((*scene.tree)[id].key == groupKey_) {
            if (const Placed placed = findBox(scene, id)) {
                return placed;
            }
        }
    }
    return {};
}

} // namespace graphloupe
