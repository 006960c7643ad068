#include "widgets/canvas/view_anchor.h"

#include <map>

namespace graphloupe {
namespace {

QPointF topCenterOf(const QRectF& rect) {
    return {rect.center().x(), rect.top()};
}

} // namespace

std::vector<ViewAnchor> ViewAnchor::inSight(const Scene& scene, const Camera& camera, const Box* selected) {
    constexpr std::size_t enough = 8;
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
            byDistance.emplace(distance, std::move(anchor));
        }
    });
    const auto anchors = std::views::values(byDistance);
    return {anchors.begin(), anchors.end()};
}

std::optional<ViewAnchor> ViewAnchor::ofGroup(const Scene& scene, const Camera& camera, GroupId group, bool opens,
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
    ViewAnchor anchor = opens || isAtHeader ? ViewAnchor(Spot::TopLeft, rect.topLeft())
                                            : ViewAnchor(Spot::Center, cursor.value_or(widget.center()));
    anchor.groupKey_ = (*scene.tree)[placed.box->group].key;
    return anchor;
}

bool ViewAnchor::pin(const Scene& scene, Camera& camera) const {
    const Placed placed = findIn(scene);
    if (!placed) {
        return false;
    }
    switch (spot_) {
    case Spot::TopCenter: camera.pin(topCenterOf(placed.rect()), position_); break;
    case Spot::TopLeft: camera.pin(placed.rect().topLeft(), position_); break;
    case Spot::Center: camera.pin(placed.rect().center(), position_); break;
    }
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
