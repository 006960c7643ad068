#pragma once

#include "core/layout/scene_query.h"

namespace graphloupe {

/// Something to bring into sight: one of a node, a value, an input slot and a group.
struct RevealTarget {
    NodeId node;
    ValueId value;
    Use use;
    GroupId group;
    /// Whether the groups around it are opened. Otherwise a folded group stands for it.
    bool unfold = true;

    /// The node that is drawn where the target is, or none: a weight, for example, is a row of its first user.
    NodeId hostNode(const Model& model) const;
    Placed findIn(const Scene& scene) const;
};

} // namespace graphloupe
