#pragma once

#include "core/layout/scene_query.h"
#include "widgets/canvas/camera.h"

namespace graphloupe {

/// A box and its position on screen. A new layout moves all boxes, so the camera follows one to keep the view still.
class ViewAnchor {
public:
    /// The selected box, then those nearest to the middle of the view. There are several, as an edit may remove some.
    static std::vector<ViewAnchor> inSight(const Scene& scene, const Camera& camera, const Box* selected);
    /// For a group that is about to open or fold; none if it is out of sight. `cursor` is where the user clicked.
    static std::optional<ViewAnchor> ofGroup(const Scene& scene, const Camera& camera, GroupId group, bool opens,
                                             std::optional<QPointF> cursor);

    /// Moves the camera so that the box is at its position again. False if the scene has no such box.
    bool pin(const Scene& scene, Camera& camera) const;

private:
    /// The point of the box that stays in place.
    enum class Spot : std::uint8_t { TopCenter, TopLeft, Center };

    ViewAnchor(Spot spot, QPointF position) : spot_(spot), position_(position) {}
    Placed findIn(const Scene& scene) const;

    Spot spot_;
    QPointF position_;
    NodeId node_;
    ValueId value_;
    /// Unlike a group's id, its key stays the same from one scene to the next.
    std::string groupKey_;
};

} // namespace graphloupe
