#pragma once

#include "core/edit/entry.h"

namespace graphloupe::edits {

/// Patterns as in wildcards.h, which must all match.
struct NodePattern {
    std::string op = "*";
    std::string domain = "*";
    std::string name = "*";
    std::string scope = "*";
};

/// In `within` and the graphs in it, or else everywhere.
std::vector<NodeId> nodesMatching(const Model& model, const NodePattern& pattern, GraphId within = {});

/// The nodes that a selector names, each once. It is an object with patterns for some of `op`, `domain`, `name` and
/// `scope`, which must all match; the name of a node, or a pattern for it; `{"id": N}`; or a list of these. Patterns
/// look in the entry's `"graph"` and the graphs in it, or else everywhere. One that matches nothing is an Error.
std::vector<NodeId> selectedNodes(Entry& entry, const nlohmann::json& selector);

} // namespace graphloupe::edits
