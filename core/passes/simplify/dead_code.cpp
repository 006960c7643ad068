#include "core/passes/simplify/dead_code.h"

#include "core/analysis/effects.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"

#include <ranges>
#include <unordered_set>
#include <utility>

namespace graphloupe::simplification {
namespace {

void removeDeadNodesOf(Rewriter& rewriter, GraphId graph) {
    Model& model = rewriter.model();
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
    // Each removal would otherwise search this list.
    std::vector<ValueId> constants = std::exchange(model.edit(graph).constants, {});
    rewriter.removeNodes(dead);
    for (const ValueId constant : constants) {
        rewriter.removeIfUnused(constant);
    }
    std::erase_if(constants, [&](ValueId constant) { return !model.contains(constant); });
    model.edit(graph).constants = std::move(constants);
}

} // namespace

void removeDeadCode(Rewriter& rewriter, GraphId root) {
    // Inner graphs first: what only their dead nodes read is dead too.
    const std::vector<GraphId> tree = graphTree(rewriter.model(), root);
    for (const GraphId graph : tree | std::views::reverse) {
        rewriter.progress().throwIfCancelled();
        removeDeadNodesOf(rewriter, graph);
    }
}

void removeUncalledFunctions(Rewriter& rewriter) {
    const Model& model = rewriter.model();
    // Without a main graph, any graph may be called from outside.
    if (const GraphId main = model.dialect().mainGraph(model)) {
        rewriter.removeGraphsNotReachedFrom({main, model.entry});
    }
}

} // namespace graphloupe::simplification
