#pragma once

#include "core/edit/entry.h"

namespace graphloupe::edits {

/// The nodes that a selector names, each once. It is an object with patterns for some of `op`, `domain`, `name` and
/// `scope`, which must all match; the name of a node, or a pattern for it; `{"id": N}`; or a list of these. Patterns
/// look in the entry's `"graph"` and the graphs in it, or else everywhere. One that matches nothing is an Error.
std::vector<NodeId> selectedNodes(Entry& entry, const nlohmann::json& selector);

} // namespace graphloupe::edits
