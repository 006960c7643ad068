#include "core/analysis/schema.h"
#include "core/edit/constants.h"
#include "core/edit/effects.h"
#include "core/edit/extract.h"
#include "core/edit/operations.h"
#include "core/edit/wiring.h"
#include "core/ir/error.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <unordered_set>

namespace graphloupe::edits {
namespace {

/// Values that an in-place operator, an assignment or training changes, and those that they may be views of.
ValueSet changingValues(const Model& model) {
    ValueSet changing(model.annex.values.begin(), model.annex.values.end());
    for (const GraphId graph : model.graphs()) {
        for (const NodeId node : model[graph].nodes) {
            addBases(model, writtenValues(model, node), changing);
        }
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
    const bool isKnown = model.family() != Family::Onnx || node.callee || schemaOf(model, id);
    const bool hasReference =
        std::ranges::any_of(node.attributes, [](const Attribute& a) { return !a.reference.empty(); });
    // Folding a DequantizeLinear would undo the model's quantisation.
    return isKnown && !hasReference && !node.outputs.empty() && node.op != "DequantizeLinear" &&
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
        const bool isPlainList = model[value].graph != graph && isFixed(model, value) && model[value].producer && !held;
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
            if (value && folding.nodes.contains(node) && !isFixed(model, value) &&
                std::ranges::any_of(model[value].uses, isOutside)) {
                folding.results.push_back(value);
            }
        }
    }
    return folding;
}

/// Removes those of the nodes, and of the constants that they read, that nothing uses any more.
void removeSpentNodes(Model& model, GraphId graph, const std::unordered_set<NodeId>& candidates) {
    std::unordered_set<NodeId> spent;
    std::vector<ValueId> operands;
    const auto isSpent = [&](Use use) { return spent.contains(ancestorIn(model, use.node, graph)); };
    const std::vector<NodeId> order = executionOrder(model, graph).sorted;
    for (const NodeId node : order | std::views::reverse) {
        const auto isUnused = [&](ValueId value) { return !value || std::ranges::all_of(model[value].uses, isSpent); };
        if (candidates.contains(node) && std::ranges::all_of(model[node].outputs, isUnused)) {
            spent.insert(node);
            std::ranges::copy(dependencies(model, node), std::back_inserter(operands));
        }
    }
    model.removeNodes(std::vector(spent.begin(), spent.end()));
    for (const ValueId operand : operands) {
        removeIfUnused(model, operand);
    }
}

void foldGraph(Entry& entry, GraphId graph, const ValueSet& changing, FreshNames& names) {
    Model& model = entry.model;
    const Folding folding = findFolding(model, graph, changing);
    if (folding.results.empty()) {
        return;
    }
    auto computation = std::make_shared<Model>(model);
    keepOnlyBetween(*computation, {}, folding.results);
    const std::vector<Datum> data = entry.context.evaluate(computation, entry.progress);
    for (std::size_t i = 0; i < folding.results.size(); ++i) {
        const ValueId result = folding.results[i];
        if (model.family() == Family::Onnx ? data.at(i).isTensor() : isData(data.at(i))) {
            replaceResult(model, result, model.addUndefined(graph, names.forValue(model[result].name + "_unused")));
            defineConstant(model, result, data[i], names);
        }
    }
    removeSpentNodes(model, graph, folding.nodes);
}

} // namespace

void applyFoldConstants(Entry& entry) {
    if (!entry.context.evaluate) {
        fail("folding constants needs an interpreter");
    }
    const ValueSet changing = changingValues(entry.model);
    FreshNames names(entry.model);
    // Outer graphs first, so that inner ones find their results as constants.
    for (const GraphId graph : graphTree(entry.model, entry.graph())) {
        if (entry.model.contains(graph)) {
            foldGraph(entry, graph, changing, names);
        }
    }
}

} // namespace graphloupe::edits
