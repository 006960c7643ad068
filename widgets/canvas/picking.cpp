#include "widgets/canvas/picking.h"

namespace graphloupe {

Hit hitAtPosition(const SceneLayout& layout, const Camera& camera, QPointF position) {
    constexpr double toleranceInPixels = 5;
    if (!layout.scene()) {
        return {};
    }
    return hitTest(*layout.scene(), camera.toScene(position), toleranceInPixels / std::max(camera.zoom(), 0.2));
}

CanvasTarget targetOf(const SceneLayout& layout, const Hit& hit) {
    CanvasTarget target;
    if (hit.outlet != nullptr) {
        target.value = hit.outlet->value;
    } else if (hit.wire != nullptr) {
        target = {.value = hit.wire->value, .use = hit.onBranch ? hit.wire->use : Use{}};
    } else if (const Box* box = hit.placed.box) {
        target = {box->node, box->value, box->group};
        if (box->kind == Box::Kind::Output) {
            target.use = {{}, layout.graph(), box->slot};
        } else if (hit.row != nullptr && hit.row->value) {
            target.value = hit.row->value;
            target.use = {box->node, layout.graph(), hit.row->slot};
        }
    }
    // The picture may still show what an edit has just removed.
    const auto isGone = [&](auto id) { return id && !layout.model()->contains(id); };
    return isGone(target.node) || isGone(target.value) || isGone(target.use.node) ? CanvasTarget{} : target;
}

} // namespace graphloupe
