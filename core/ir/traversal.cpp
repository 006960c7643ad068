#include "core/ir/traversal.h"

#include <queue>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace graphloupe {
namespace {

/// The graphs that read outer values on the node's behalf: its own, and closures that it calls or passes on.
std::vector<GraphId> capturingGraphs(const Model& model, NodeId id) {
    std::vector<GraphId> graphs = subgraphs(model, id);
    const auto addClosure = [&](GraphId graph) {
        if (model.contains(graph) && model[graph].parent) {
            graphs.push_back(graph);
        }
    };
    addClosure(model[id].callee);
    for (const ValueId input : model[id].inputs) {
        if (input && model[input].constant && model[input].constant->is(Datum::Kind::Graph)) {
            addClosure(model[input].constant->graph());
        }
    }
    return graphs;
}

class UniqueValues {
public:
    void add(ValueId value) {
        // Most nodes have two or three inputs, for which a set would cost more than all else.
        if (list_.size() == shortList && seen_.empty()) {
            seen_.insert(list_.begin(), list_.end());
        }
        if (value && (seen_.empty() ? std::ranges::find(list_, value) == list_.end() : seen_.insert(value).second)) {
            list_.push_back(value);
        }
    }
    std::vector<ValueId> take() { return std::move(list_); }

private:
    static constexpr std::size_t shortList = 16;
    std::vector<ValueId> list_;
    std::unordered_set<ValueId> seen_;
};

std::unordered_set<GraphId> graphsAround(const Model& model, GraphId graph) {
    std::unordered_set<GraphId> around;
    for (GraphId outer = model[graph].parent; outer && around.insert(outer).second;) {
        outer = model[outer].parent;
    }
    return around;
}

/// One past the last node that has a result which another graph reads.
std::size_t endOfCapturedResults(const Model& model, GraphId graph) {
    const auto isCaptured = [&](ValueId value) {
        return value && std::ranges::any_of(model[value].uses, [&](Use use) { return use.graph != graph; });
    };
    const std::vector<NodeId>& nodes = model[graph].nodes;
    std::size_t end = model.graphLimit() > 1 ? nodes.size() : 0;
    while (end > 0 && std::ranges::none_of(model[nodes[end - 1]].outputs, isCaptured)) {
        --end;
    }
    return end;
}

/// Whether the file's order is one that runs, as it mostly is. This looks into a nested graph only where that might
/// read a later result, so deep nesting is not walked again for each of its levels.
bool runsInFileOrder(const Model& model, GraphId graph) {
    const std::vector<NodeId>& nodes = model[graph].nodes;
    // Until an edit moves a node, ids tell the order.
    const bool idsAscend = std::ranges::is_sorted(nodes);
    std::unordered_set<NodeId> earlier(idsAscend ? 0 : nodes.size());
    const std::size_t capturedEnd = endOfCapturedResults(model, graph);
    for (std::size_t position = 0; position < nodes.size(); ++position) {
        const NodeId node = nodes[position];
        const auto isReady = [&](ValueId value) {
            const NodeId producer = value && model[value].graph == graph ? model[value].producer : NodeId();
            return !producer || (idsAscend ? producer < node : earlier.contains(producer));
        };
        const bool mayCaptureLater = position < capturedEnd && !capturingGraphs(model, node).empty();
        if (!(mayCaptureLater ? std::ranges::all_of(dependencies(model, node), isReady)
                              : std::ranges::all_of(model[node].inputs, isReady))) {
            return false;
        }
        if (!idsAscend) {
            earlier.insert(node);
        }
    }
    return true;
}

} // namespace

std::vector<GraphId> subgraphs(const Model& model, NodeId node) {
    std::vector<GraphId> graphs;
    const auto addOwned = [&](const Datum& datum) {
        if (datum.is(Datum::Kind::Graph) && model.contains(datum.graph()) && model[datum.graph()].owner == node) {
            graphs.push_back(datum.graph());
        }
    };
    for (const Attribute& attribute : model[node].attributes) {
        addOwned(attribute.value);
        const Datum& value = attribute.value;
        if (value.is(Datum::Kind::List) && !value.items().empty() && value.items()[0].is(Datum::Kind::Graph)) {
            std::ranges::for_each(value.items(), addOwned);
        }
    }
    return graphs;
}

std::vector<GraphId> graphTree(const Model& model, GraphId graph) {
    std::vector<GraphId> tree{graph};
    for (std::size_t next = 0; next < tree.size(); ++next) {
        for (const NodeId node : model[tree[next]].nodes) {
            std::ranges::copy(subgraphs(model, node), std::back_inserter(tree));
        }
    }
    return tree;
}

bool isWithin(const Model& model, GraphId inner, GraphId outer) {
    // A damaged dump may name a graph as its own ancestor.
    for (std::uint32_t depth = 0; inner && inner != outer && depth < model.graphLimit(); ++depth) {
        inner = model[inner].parent;
    }
    return inner && inner == outer;
}

NodeId ancestorIn(const Model& model, NodeId node, GraphId graph) {
    while (node && model[node].graph != graph) {
        node = model[model[node].graph].owner;
    }
    return node;
}

std::vector<ValueId> freeValues(const Model& model, GraphId graph) {
    const std::unordered_set<GraphId> around = graphsAround(model, graph);
    UniqueValues free;
    const auto addIfOuter = [&](ValueId value) {
        if (value && model[value].graph != graph && around.contains(model[value].graph)) {
            free.add(value);
        }
    };
    std::vector<GraphId> pending{graph};
    std::unordered_set<GraphId> seen{graph};
    for (std::size_t next = 0; !around.empty() && next < pending.size(); ++next) {
        const Graph& inner = model[pending[next]];
        for (const NodeId node : inner.nodes) {
            std::ranges::for_each(model[node].inputs, addIfOuter);
            for (const GraphId reached : capturingGraphs(model, node)) {
                // A call to an enclosing graph starts it afresh, and captures nothing of this run of it.
                if (!around.contains(reached) && seen.insert(reached).second) {
                    pending.push_back(reached);
                }
            }
        }
        std::ranges::for_each(inner.outputs, addIfOuter);
    }
    return free.take();
}

std::vector<ValueId> dependencies(const Model& model, NodeId node) {
    UniqueValues needed;
    for (const ValueId input : model[node].inputs) {
        needed.add(input);
    }
    for (const GraphId graph : capturingGraphs(model, node)) {
        for (const ValueId value : freeValues(model, graph)) {
            needed.add(value);
        }
    }
    return needed.take();
}

NodeOrder executionOrder(const Model& model, GraphId graph) {
    const std::vector<NodeId>& nodes = model[graph].nodes;
    if (runsInFileOrder(model, graph)) {
        return {nodes};
    }
    std::unordered_map<NodeId, std::size_t> positions(nodes.size());
    for (std::size_t position = 0; position < nodes.size(); ++position) {
        positions[nodes[position]] = position;
    }
    std::vector<std::size_t> waitingFor(nodes.size());
    std::vector<std::vector<std::size_t>> followers(nodes.size());
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
    for (std::size_t position = 0; position < nodes.size(); ++position) {
        for (const ValueId value : dependencies(model, nodes[position])) {
            if (const auto producer = positions.find(model[value].producer); producer != positions.end()) {
                followers[producer->second].push_back(position);
                ++waitingFor[position];
            }
        }
        if (waitingFor[position] == 0) {
            ready.push(position);
        }
    }
    NodeOrder order;
    while (!ready.empty()) {
        const std::size_t position = ready.top();
        ready.pop();
        order.sorted.push_back(nodes[position]);
        for (const std::size_t follower : followers[position]) {
            if (--waitingFor[follower] == 0) {
                ready.push(follower);
            }
        }
    }
    for (std::size_t position = 0; position < nodes.size(); ++position) {
        if (waitingFor[position] > 0) {
            order.cyclic.push_back(nodes[position]);
        }
    }
    return order;
}

std::size_t nodeCount(const Model& model) {
    std::size_t count = 0;
    for (const GraphId graph : model.graphs()) {
        count += model[graph].nodes.size();
    }
    return count;
}

} // namespace graphloupe
