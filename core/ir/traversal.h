#pragma once

#include "core/ir/model.h"

#include <vector>

/// Walks over a model. None of them recurses, so no graph is too long or too deeply nested.
namespace graphloupe {

/// The graphs in the node's attributes.
std::vector<GraphId> subgraphs(const Model& model, NodeId node);
/// `graph` and then all that its nodes own, at any depth.
std::vector<GraphId> graphTree(const Model& model, GraphId graph);
/// Whether `inner` is `outer`, or may read its values.
bool isWithin(const Model& model, GraphId inner, GraphId outer);
/// The node of `graph` that is `node` or owns it at some depth, or none.
NodeId ancestorIn(const Model& model, NodeId node, GraphId graph);

/// The outer values that the graph reads, itself or through its nested graphs and the closures it names, each once.
std::vector<ValueId> freeValues(const Model& model, GraphId graph);
/// What must exist before the node runs, each once: its inputs, then the free values of its subgraphs and closures.
std::vector<ValueId> dependencies(const Model& model, NodeId node);

struct NodeOrder {
    std::vector<NodeId> sorted;
    /// Nodes on a cycle or after one, in file order.
    std::vector<NodeId> cyclic;
};

/// Every node after its dependencies, and otherwise in file order.
NodeOrder executionOrder(const Model& model, GraphId graph);

/// In all graphs.
std::size_t nodeCount(const Model& model);

} // namespace graphloupe
