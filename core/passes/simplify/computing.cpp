#include "core/passes/simplify/computing.h"

#include "core/base/error.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <utility>

namespace graphloupe::simplification {
namespace {

// Each run starts a process.
constexpr std::size_t mostFailedRuns = 16;

std::vector<NodeId> computableNodes(Editor& editor, GraphId graph, const std::unordered_set<NodeId>& givenUp) {
    const Model& model = editor.model;
    std::vector<NodeId> nodes;
    std::unordered_set<NodeId> found;
    const auto isKnown = [&](ValueId value) {
        return !value || (model[value].graph == graph && found.contains(model[value].producer)) ||
               steadyTensor(model, value);
    };
    const auto mayBeConstant = [&](ValueId value) {
        return !value || (editor.facts.of(value).type.isTensor() && !model.annex.needs(value));
    };
    for (const NodeId id : model[graph].nodes) {
        const Node& node = model[id];
        if (editor.isStandard(id) && !givenUp.contains(id) && !node.inputs.empty() &&
            std::ranges::all_of(node.inputs, isKnown) && std::ranges::all_of(node.outputs, mayBeConstant) &&
            subgraphs(model, id).empty()) {
            if (const NodeEffects effects = model.dialect().effectsOf(model, id);
                effects.isFoldable && !effects.isRandom) {
                nodes.push_back(id);
                found.insert(id);
            }
        }
    }
    return nodes;
}

Model computationOf(const Model& model, std::span<const Fold> folds, std::int64_t opset) {
    Model computation;
    computation.format = model.format;
    computation.properties = model.properties;
    computation.opsets = {{"", opset}};
    const GraphId graph = computation.addGraph({.name = "constants"});
    std::unordered_map<ValueId, ValueId> copies{{ValueId(), ValueId()}};
    const auto copyOf = [&](ValueId value) {
        const auto [copy, isNew] = copies.try_emplace(value);
        if (isNew) {
            const std::string name = fmt::format("{}#{}", model[value].name, value.index);
            const std::optional<Tensor> data = steadyTensor(model, value);
            copy->second = data ? computation.addConstant(graph, name, Datum::ofTensor(*data))
                                : computation.addUndefined(graph, name);
        }
        return copy->second;
    };
    for (const Fold& fold : folds) {
        for (const NodeId id : fold.nodes) {
            Node node{.op = model[id].op, .name = nodeLabel(model, id), .attributes = model[id].attributes};
            std::ranges::transform(model[id].inputs, std::back_inserter(node.inputs), copyOf);
            std::ranges::transform(model[id].outputs, std::back_inserter(node.outputs), copyOf);
            computation.addNode(graph, std::move(node));
        }
        for (const ValueId result : fold.results) {
            computation.addOutput(graph, copyOf(result));
        }
    }
    return computation;
}

} // namespace

bool ConstantComputer::computeBatch(Editor& editor, std::span<const Fold> folds, std::int64_t opset) {
    std::vector<Datum> data;
    try {
        data = editor.rewriter.run(computationOf(editor.model, folds, opset));
    } catch (const Error& error) {
        // The node may lie in a branch that is never taken, or only lack a kernel.
        if (++failedRuns_ < mostFailedRuns && folds.size() > 1) {
            const bool hasReplaced = computeBatch(editor, folds.first(folds.size() / 2), opset);
            return computeBatch(editor, folds.subspan(folds.size() / 2), opset) || hasReplaced;
        }
        if (!std::exchange(hasReportedFailure_, true)) {
            editor.rewriter.report(fmt::format("Some constants could not be computed, and stay: {}", error.what()));
        }
    }
    bool hasReplaced = false;
    std::span<const Datum> rest = data;
    for (const Fold& fold : folds) {
        const std::span<const Datum> own = rest.first(std::min(rest.size(), fold.results.size()));
        rest = rest.subspan(own.size());
        if (own.empty() || !editor.growth.take(fold.growth(own))) {
            givenUp_.insert(fold.nodes.begin(), fold.nodes.end());
            continue;
        }
        for (std::size_t i = 0; i < own.size(); ++i) {
            editor.model.undefine(fold.results[i]);
            editor.defineConstant(fold.results[i], editor.weights.keep(own[i].tensor()));
        }
        hasReplaced = true;
    }
    return hasReplaced;
}

bool ConstantComputer::compute(Editor& editor, const std::vector<GraphId>& roots) {
    const Model& model = editor.model;
    const TypeOf typeOf = [&](ValueId value) -> const Type& { return editor.facts.of(value).type; };
    Growth expected = editor.growth;
    std::map<std::int64_t, std::vector<Fold>> foldsByOpset;
    for (const GraphId root : roots) {
        for (const GraphId graph : graphTree(model, root)) {
            std::ranges::move(planFolds(model, computableNodes(editor, graph, givenUp_), typeOf, expected),
                              std::back_inserter(foldsByOpset[opsetVersion(model, graph, "")]));
        }
    }
    editor.growth.hasRefused = expected.hasRefused;
    bool hasReplaced = false;
    for (const auto& [opset, folds] : foldsByOpset) {
        for (const std::span<const Fold> batch : inBatches(folds)) {
            hasReplaced |= computeBatch(editor, batch, opset);
        }
    }
    return hasReplaced;
}

} // namespace graphloupe::simplification
