#include "core/analysis/effects.h"
#include "core/analysis/shapes.h"
#include "core/dialects/onnx/dialect.h"
#include "core/edit/constants.h"
#include "core/edit/rewriter.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/passes/passes.h"
#include "core/passes/simplify/folds.h"
#include "core/passes/simplify/sure_facts.h"
#include "core/passes/simplify/weight_store.h"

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

/// In an order that runs.
std::vector<NodeId> foldableNodes(const Model& model, GraphId graph, const ValueSet& changing) {
    std::vector<NodeId> nodes;
    std::unordered_set<NodeId> found;
    const auto isSteady = [&](ValueId value) { return !changing.contains(value); };
    const auto isKnown = [&](ValueId value) {
        const Datum* held = constantOf(model, value);
        const bool isPlainList =
            model[value].graph != graph && edits::isFixed(model, value) && model[value].producer && !held;
        return isSteady(value) && (held ? isData(*held) : isPlainList || found.contains(model[value].producer));
    };
    for (const NodeId node : executionOrder(model, graph).sorted) {
        if (mayFold(model, node) && std::ranges::all_of(dependencies(model, node), isKnown) &&
            std::ranges::all_of(model[node].outputs, isSteady)) {
            nodes.push_back(node);
            found.insert(node);
        }
    }
    return nodes;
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

/// Sizes that are the same for all inputs become constants, though the tensors that they measure are none.
void foldKnownSizes(Rewriter& rewriter, const ValueSet& changing) {
    const Model& model = rewriter.model();
    rewriter.updateTypes();
    simplification::SureFacts facts(model);
    for (const GraphId graph : graphTree(model, rewriter.graph())) {
        std::unordered_set<NodeId> arithmetic;
        for (const NodeId node : executionOrder(model, graph).sorted) {
            const ValueId result =
                facts.infer(node) && model[node].outputs.size() == 1 ? model[node].outputs[0] : ValueId();
            if (!result || changing.contains(result) || constantOf(model, result) || !facts.of(result).contents) {
                continue;
            }
            arithmetic.insert(node);
            if (const std::optional<Tensor> numbers = facts.wholeNumbers(result)) {
                rewriter.replaceWithConstant(result, Datum::ofTensor(*numbers));
            }
        }
        removeSpentNodes(rewriter, graph, arithmetic);
    }
}

class ConstantFolder {
public:
    ConstantFolder(Rewriter& rewriter, const PassArguments& arguments)
        : rewriter_(rewriter), model_(rewriter.model()), changing_(changingValues(model_)), growth_(model_, arguments) {
    }

    void foldAllGraphs() {
        if (&model_.dialect() == &onnxDialect()) {
            foldKnownSizes(rewriter_, changing_);
        }
        const InferredShapes shapes = inferShapes(model_, rewriter_.progress());
        // Outer graphs first, so that inner ones find their results as constants.
        for (const GraphId graph : graphTree(model_, rewriter_.graph())) {
            if (model_.contains(graph)) {
                foldGraph(graph, [&](ValueId value) -> const Type& { return shapes.typeOf(value); });
            }
        }
        growth_.reportRefusal(rewriter_);
    }

private:
    void foldGraph(GraphId graph, const simplification::TypeOf& typeOf) {
        const std::vector<NodeId> nodes = foldableNodes(model_, graph, changing_);
        simplification::Growth expected = growth_;
        const std::vector<simplification::Fold> folds = planFolds(model_, nodes, typeOf, expected);
        growth_.hasRefused = expected.hasRefused;
        for (const auto batch : simplification::inBatches(folds)) {
            foldBatch(batch);
        }
        if (!folds.empty()) {
            removeSpentNodes(rewriter_, graph, {nodes.begin(), nodes.end()});
        }
    }

    void foldBatch(std::span<const simplification::Fold> folds) {
        std::vector<ValueId> results;
        for (const simplification::Fold& fold : folds) {
            std::ranges::copy(fold.results, std::back_inserter(results));
        }
        const std::vector<Datum> data = rewriter_.evaluate(results);
        std::span<const Datum> rest = data;
        for (const simplification::Fold& fold : folds) {
            const std::span<const Datum> own = rest.first(fold.results.size());
            rest = rest.subspan(own.size());
            if (growth_.take(fold.growth(own))) {
                for (std::size_t i = 0; i < own.size(); ++i) {
                    replace(fold.results[i], own[i]);
                }
            }
        }
    }

    void replace(ValueId result, const Datum& data) {
        if (conventionsOf(model_).holdsOnlyTensors ? data.isTensor() : isData(data)) {
            rewriter_.replaceWithConstant(result,
                                          data.isTensor() ? Datum::ofTensor(weights_.keep(data.tensor())) : data);
        }
    }

    Rewriter& rewriter_;
    const Model& model_;
    ValueSet changing_;
    simplification::Growth growth_;
    simplification::WeightStore weights_;
};

} // namespace

Pass foldConstants() {
    return {.name = "fold-constants",
            .title = "Fold Constants",
            .summary = "Replace what is computed from constants alone by its result.",
            .options = {simplification::Growth::option()},
            .run = [](Rewriter& rewriter, const PassArguments& arguments) {
                ConstantFolder(rewriter, arguments).foldAllGraphs();
            }};
}

} // namespace graphloupe::passes
