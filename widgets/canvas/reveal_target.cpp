#include "widgets/canvas/reveal_target.h"

namespace graphloupe {

NodeId RevealTarget::hostNode(const Model& model) const {
    if (!model.contains(value)) {
        return node ? node : use.node;
    }
    if (model[value].producer) {
        return model[value].producer;
    }
    return model[value].constant && !model[value].uses.empty() ? model[value].uses.front().node : NodeId{};
}

Placed RevealTarget::findIn(const Scene& scene) const {
    if (node) {
        return findBox(scene, node);
    }
    if (value) {
        return findBox(scene, value);
    }
    return group ? findBox(scene, group) : findBox(scene, use);
}

} // namespace graphloupe
