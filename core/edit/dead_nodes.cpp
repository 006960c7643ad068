#include "core/edit/effects.h"
#include "core/edit/graph_copy.h"
#include "core/edit/operations.h"
#include "core/edit/wiring.h"
#include "core/formats/onnx/proto.h"
#include "core/ir/traversal.h"

#include <unordered_set>

namespace graphloupe::edits {
namespace {

void removeDeadNodes(Model& model, GraphId graph) {
    std::unordered_set<NodeId> live;
    std::vector<NodeId> pending;
    const auto keep = [&](NodeId node) {
        if (node && model[node].graph == graph && live.insert(node).second) {
            pending.push_back(node);
        }
    };
    // Used by the graph's outputs, or by a closure, which no node of the graph owns.
    const auto escapes = [&](Use use) {
        return !ancestorIn(model, use.node ? use.node : model[use.graph].owner, graph);
    };
    for (const NodeId node : model[graph].nodes) {
        const auto isWanted = [&](ValueId value) {
            return value && (model.annex.needs(value) || std::ranges::any_of(model[value].uses, escapes));
        };
        if (hasEffects(model, node) || std::ranges::any_of(model[node].outputs, isWanted)) {
            keep(node);
        }
    }
    while (!pending.empty()) {
        const NodeId node = pending.back();
        pending.pop_back();
        for (const ValueId value : dependencies(model, node)) {
            keep(model[value].producer);
        }
    }
    std::vector<NodeId> dead = model[graph].nodes;
    std::erase_if(dead, [&](NodeId node) { return live.contains(node); });
    model.removeNodes(dead);
    for (const ValueId constant : std::vector(model[graph].constants)) {
        removeIfUnused(model, constant);
    }
}

} // namespace

void applyRemoveDeadNodes(Entry& entry) {
    Model& model = entry.model;
    for (const GraphId root : model.topLevelGraphs()) {
        // Inner graphs first: what only their dead nodes read is dead too.
        const std::vector<GraphId> tree = graphTree(model, root);
        for (const GraphId graph : tree | std::views::reverse) {
            entry.progress.throwIfCancelled();
            removeDeadNodes(model, graph);
        }
    }
    if (model.family() == Family::Onnx) {
        removeUnreachableGraphs(model, {mainGraph(model), model.entry});
    }
}

} // namespace graphloupe::edits
