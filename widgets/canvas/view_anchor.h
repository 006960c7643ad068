#pragma once

#include "core/layout/scene_query.h"
#include "widgets/canvas/camera.h"

namespace graphloupe {

/// A box and its position on screen. A new layout moves all boxes, so the camera follows one to keep the view still.
class ViewAnchor {
public:
    /// The boxes nearest to the middle of the view. The selected one counts as several.
    static std::vector<ViewAnchor> inSight(const Scene& scene, const Camera& camera, const Box* selected);
    /// For a group that is about to fold; none if it is out of sight. `cursor` is where the user clicked.
    static std::optional<ViewAnchor> ofGroup(const Scene& scene, const Camera& camera, GroupId group,
                                             std::optional<QPointF> cursor);

    /// Moves the camera so that one of the boxes is at its position again, and the others as near to theirs as can be.
    /// False if the scene has none of them.
    static bool pin(const std::vector<ViewAnchor>& anchors, const Scene& scene, Camera& camera);

private:
    /// The point of the box that stays in place.
    enum class Spot : std::uint8_t { TopCenter, TopLeft, Center };

    ViewAnchor(Spot spot, QPointF position) : spot_(spot), position_(position) {}
    Placed findIn(const Scene& scene) const;
    QPointF spotOf(const QRectF& rect) const;

    Spot spot_;
    QPointF position_;
    double weight_ = 1;
    NodeId node_;
    ValueId value_;
    /// Unlike a group's id, its key stays the same from one scene to the next.
    std::string groupKey_;
};

} // namespace graphloupe
