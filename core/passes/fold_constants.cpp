#include "core/analysis/effects.h"
#include "core/edit/constants.h"
#include "core/edit/rewriter.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/passes/passes.h"

#include <ranges>
#include <unordered_set>

namespace graphloupe::passes {
namespace {

/// Values that an in-place operator, an assignment or training changes, and those that they may be views of.
ValueSet changingValues(const Model& model) {
    ValueSet changing(model.annex.values.begin(), model.annex.values.end());
    for (const GraphId graph : model.graphs()) {
        for (const NodeId node : model[graph].nodes) {
            addBases(model, writtenValues(model, node), changing);
        }
        std::ranges::copy_if(model[graph].constants, std::inserter(changing, changing.end()),
                             [&](ValueId weight) { return model.dialect().mustStay(model[weight]); });
    }
    return changing;
}

bool isData(const Datum& datum) {
    return datum.isTensor()   ? !datum.tensor().isMissing()
           : datum.hasItems() ? datum.kind() <= Datum::Kind::Tuple && std::ranges::all_of(datum.items(), isData)
                              : datum.kind() < Datum::Kind::Tensor;
}

bool mayFold(const Model& model, NodeId id) {
    const Node& node = model[id];

    const bool hasReference =
        std::ranges::any_of(node.attributes, [](const Attribute& a) { return !a.reference.empty(); });
    return model.dialect().effectsOf(model, id).isFoldable && !hasReference && !node.outputs.empty() &&
           !(node.inputs.empty() && subgraphs(model, id).empty()) && !hasEffects(model, id) && !isRandom(model, id);
}

struct Folding {
    std::unordered_set<NodeId> nodes;
    /// Their results that something else uses.
    std::vector<ValueId> results;
};

Folding findFolding(const Model& model, GraphId graph, const ValueSet& changing) {
    Folding folding;
    const auto isSteady = [&](ValueId value) { return !changing.contains(value); };
    const auto isKnown = [&](ValueId value) {
        const Datum* held = constantOf(model, value);
        const bool isPlainList =
            model[value].graph != graph && edits::isFixed(model, value) && model[value].producer && !held;
        return isSteady(value) && (held ? isData(*held) : isPlainList || folding.nodes.contains(model[value].producer));
    };
    const std::vector<NodeId> order = executionOrder(model, graph).sorted;
    for (const NodeId node : order) {
        if (mayFold(model, node) && std::ranges::all_of(dependencies(model, node), isKnown) &&
            std::ranges::all_of(model[node].outputs, isSteady)) {
            folding.nodes.insert(node);
        }
    }
    const auto isOutside = [&](Use use) { return !folding.nodes.contains(ancestorIn(model, use.node, graph)); };
    for (const NodeId node : order) {
        for (const ValueId value : model[node].outputs) {
            if (value && folding.nodes.contains(node) && !edits::isFixed(model, value) &&
                std::ranges::any_of(model[value].uses, isOutside)) {
                folding.results.push_back(value);
            }
        }
    }
    return folding;
}

/// Removes those of the nodes, and of the constants that they read, that nothing uses any more.
void removeSpentNodes(Rewriter& rewriter, GraphId graph, const std::unordered_set<NodeId>& candidates) {
    const Model& model = rewriter.model();
    std::unordered_set<NodeId> spent;

    const auto isSpent = [&](Use use) { return spent.contains(ancestorIn(model, use.node, graph)); };
    const std::vector<NodeId> order = executionOrder(model, graph).sorted;
    for (const NodeId node : order | std::views::reverse) {
        const auto isUnused = [&](ValueId value) { return !value || std::ranges::all_of(model[value].uses, isSpent); };
        if (candidates.contains(node) && std::ranges::all_of(model[node].outputs, isUnused)) {
            spent.insert(node);
        }
    }
    rewriter.removeNodes(std::vector(spent.begin(), spent.end()));
}

void foldGraph(Rewriter& rewriter, GraphId graph, const ValueSet& changing) {
    const Folding folding = findFolding(rewriter.model(), graph, changing);
    if (folding.results.empty()) {
        return;
    }
    const std::vector<Datum> data = rewriter.evaluate(folding.results);
    for (std::size_t i = 0; i < folding.results.size(); ++i) {
        if (conventionsOf(rewriter.model()).holdsOnlyTensors ? data.at(i).isTensor() : isData(data.at(i))) {
            rewriter.replaceWithConstant(folding.results[i], data[i]);
        }
    }
    removeSpentNodes(rewriter, graph, folding.nodes);
}

void foldAllGraphs(Rewriter& rewriter, const PassArguments&) {
    const ValueSet changing = changingValues(rewriter.model());
    // Outer graphs first, so that inner ones find their results as constants.
    for (const GraphId graph : graphTree(rewriter.model(), rewriter.graph())) {
        if (rewriter.model().contains(graph)) {
            foldGraph(rewriter, graph, changing);
        }
    }
}

} // namespace

Pass foldConstants() {
    return {.name = "fold-constants",
            .title = "Fold Constants",
            .summary = "Replace what is computed from constants alone by its result.",
            .run = foldAllGraphs};
}

} // namespace graphloupe::passes
