#include "core/passes/added_nodes.h"

#include "core/edit/wiring.h"
#include "core/ir/lookup.h"

namespace graphloupe::passes {

NodeId AddedNodes::add(GraphId graph, NodeId relative, Node node) {
    if (relative) {
        const Node& like = model_[relative];
        node.name = like.name.empty() ? "" : names_.forNode(like.name + '_' + node.op);
        node.scope = like.scope;
        node.origin = like.origin;
        node.metadata = like.metadata;
    }
    if (first_.try_emplace(graph).second) {
        edits::importDomain(model_, graph, "", opsetVersion(model_, {}, ""));
    }
    return *added_.insert(model_.addNode(graph, std::move(node))).first;
}

void AddedNodes::addBefore(NodeId neighbour, Node node) {
    before_[neighbour].push_back(add(model_[neighbour].graph, neighbour, std::move(node)));
}

void AddedNodes::addAfter(NodeId neighbour, Node node) {
    after_[neighbour].push_back(add(model_[neighbour].graph, neighbour, std::move(node)));
}

void AddedNodes::addFirst(GraphId graph, NodeId relative, Node node) {
    const NodeId added = add(graph, relative, std::move(node));
    first_[graph].push_back(added);
}

void AddedNodes::putInOrder() {
    for (auto& [graph, order] : first_) {
        for (const NodeId node : model_[graph].nodes) {
            if (!added_.contains(node)) {
                std::ranges::copy(before_[node], std::back_inserter(order));
                order.push_back(node);
                std::ranges::copy(after_[node], std::back_inserter(order));
            }
        }
        model_.edit(graph).nodes = std::move(order);
    }
}

} // namespace graphloupe::passes
