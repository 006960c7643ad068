#pragma once

#include "core/layout/group_tree.h"

namespace graphloupe {

/// By node index: whether the node can be shown as a part of its users. Covers the graph, whose nodes are `order`, and
/// the graphs around it.
std::vector<bool> absorbableNodes(const Model& model, GraphId graph, std::span<const NodeId> order,
                                  const GroupingOptions& options);

/// A value that is shown inside its user, as a short text: `[1, 1]`, `64×3×7×7`, `conv1.weight`. Empty where it would
/// tell nothing, as for a monad.
std::string inlineText(const Model& model, ValueId value);

} // namespace graphloupe
