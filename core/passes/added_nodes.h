#pragma once

#include "core/edit/fresh_names.h"

#include <set>

namespace graphloupe::passes {

/// Adds nodes beside others, with their scope and a name after theirs, so that the picture stays grouped. They lie at
/// the end of their graphs until `putInOrder`, which takes one walk for all of them.
class AddedNodes {
public:
    AddedNodes(Model& model, edits::FreshNames& names) : model_(model), names_(names) {}

    void addBefore(NodeId neighbour, Node node);
    void addAfter(NodeId neighbour, Node node);
    /// Ahead of all nodes of `graph`. `relative` gives the scope, and may be none.
    void addFirst(GraphId graph, NodeId relative, Node node);
    void putInOrder();

private:
    NodeId add(GraphId graph, NodeId relative, Node node);

    Model& model_;
    edits::FreshNames& names_;
    std::unordered_map<NodeId, std::vector<NodeId>> before_;
    std::unordered_map<NodeId, std::vector<NodeId>> after_;
    /// Has every graph that was added to.
    std::unordered_map<GraphId, std::vector<NodeId>> first_;
    std::set<NodeId> added_;
};

} // namespace graphloupe::passes
