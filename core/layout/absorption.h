#pragma once

#include "core/ir/model.h"

namespace graphloupe {

/// What a node's result depends on. The order matters: it is the most that any of its inputs depends on.
enum class Dependence : std::uint8_t { Constants, Shapes, Data };

/// By node index, for the graph, whose nodes are `order`, and the graphs around it. Only nodes that could be shown as a
/// part of their users get less than Data.
std::vector<Dependence> findDependences(const Model& model, GraphId graph, std::span<const NodeId> order);

/// A value that is shown inside its user, as a short text: `[1, 1]`, `64×3×7×7`, `conv1.weight`. Empty where it would
/// tell nothing, as for a monad.
std::string inlineText(const Model& model, ValueId value);

} // namespace graphloupe
