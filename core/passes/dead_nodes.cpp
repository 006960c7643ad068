#include "core/analysis/effects.h"
#include "core/edit/rewriter.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/passes/passes.h"

#include <ranges>
#include <unordered_set>

namespace graphloupe::passes {
namespace {

void removeDeadNodesOf(Rewriter& rewriter, GraphId graph) {
    const Model& model = rewriter.model();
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
    rewriter.removeNodes(dead);
    for (const ValueId constant : std::vector(model[graph].constants)) {
        rewriter.removeIfUnused(constant);
    }
}

void removeAllDeadNodes(Rewriter& rewriter, const PassArguments&) {
    const Model& model = rewriter.model();
    for (const GraphId root : model.topLevelGraphs()) {
        // Inner graphs first: what only their dead nodes read is dead too.
        const std::vector<GraphId> tree = graphTree(model, root);
        for (const GraphId graph : tree | std::views::reverse) {
            rewriter.progress().throwIfCancelled();
            removeDeadNodesOf(rewriter, graph);
        }
    }
    // Without a main graph, any graph may be called from outside.
    if (const GraphId main = model.dialect().mainGraph(model)) {
        rewriter.removeGraphsNotReachedFrom({main, model.entry});
    }
}

} // namespace

Pass removeDeadNodes() {
    return {.name = "remove-dead-nodes",
            .title = "Remove Dead Nodes",
            .summary = "Remove the nodes, weights and functions that no output needs.",
            .run = removeAllDeadNodes};
}

} // namespace graphloupe::passes
