#include "core/passes/simplify/simplify.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/onnx/dialect.h"
#include "core/edit/wiring.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/passes/simplify/branches.h"
#include "core/passes/simplify/computing.h"
#include "core/passes/simplify/dead_code.h"
#include "core/passes/simplify/equal_nodes.h"
#include "core/passes/simplify/equal_weights.h"
#include "core/passes/simplify/rules.h"

#include <ranges>

namespace graphloupe::simplification {
namespace {

// A round follows chains of any length. Another is needed only for what computing and clearing away have uncovered.
constexpr int mostRounds = 16;
constexpr std::uint64_t bytesOfALiteral = 512;

/// Visits every node once, after those that it reads from, and then whatever a rule has put in its place.
class Sweep {
public:
    explicit Sweep(Editor& editor) : editor_(editor), branches_(editor), equals_(editor) {}

    /// Says whether it has changed anything.
    bool over(GraphId graph) {
        Model& model = editor_.model;
        NodeOrder order = executionOrder(model, graph);
        if (!order.cyclic.empty()) {
            fail("node '{}' is in a cycle or after one", printable(nodeLabel(model, order.cyclic.front())));
        }
        std::vector<NodeId> pending(order.sorted.rbegin(), order.sorted.rend());
        std::vector<NodeId> visited;
        bool hasChanged = false;
        while (!pending.empty()) {
            editor_.rewriter.progress().throwIfCancelled();
            const NodeId node = visited.emplace_back(pending.back());
            pending.pop_back();
            hasChanged |= visit(node);
            pending.insert(pending.end(), editor_.added.rbegin(), editor_.added.rend());
            editor_.added.clear();
        }
        model.edit(graph).nodes = std::move(visited);
        return hasChanged;
    }

private:
    bool visit(NodeId node) {
        editor_.graph = editor_.model[node].graph;
        if (branches_.resolve(node)) {
            return true;
        }
        bool hasChanged = false;
        for (const GraphId nested : subgraphs(editor_.model, node)) {
            hasChanged |= !isForeign(editor_.model, nested) && over(nested);
        }
        editor_.graph = editor_.model[node].graph;
        constexpr std::array rules{foldSizes, removeNoOp, joinWithProducer, foldIntoLayer, fuseSpeltOut};
        const auto applies = [&](auto rule) { return rule(editor_, node); };
        return (editor_.admit(node) && std::ranges::any_of(rules, applies)) || equals_.merge(node) || hasChanged;
    }

    Editor& editor_;
    BranchResolver branches_;
    EqualNodes equals_;
};

/// Where an Identity only gives an output its name, the node before it takes that name.
bool handOverOutputNames(Editor& editor, GraphId root) {
    Model& model = editor.model;
    bool hasChanged = false;
    for (const GraphId graph : graphTree(model, root)) {
        editor.graph = graph;
        for (const ValueId output : std::vector(model[graph].outputs)) {
            const NodeId renaming = editor.producer(output, "Identity");
            const ValueId source = renaming ? model[renaming].inputs[0] : ValueId();
            if (source && model[source].producer && model[source].graph == graph && !isPinned(model, source)) {
                model.undefine(output);
                redirectReaders(model, source, output);
                edits::replaceResult(model, source, output);
                model.removeValue(source);
                hasChanged = true;
            }
        }
    }
    return hasChanged;
}

class Simplifier {
public:
    Simplifier(Rewriter& rewriter, const PassArguments& arguments)
        : rewriter_(rewriter), growth_(rewriter.model(), arguments) {}

    void simplify() {
        const Model& model = rewriter_.model();
        const bool isWholeModel = rewriter_.graph() == model.entry;
        if (isWholeModel) {
            removeUncalledFunctions(rewriter_);
        }
        roots_ = isWholeModel ? model.topLevelGraphs() : std::vector{rewriter_.graph()};
        for (const GraphId root : roots_) {
            renameHidingValues(rewriter_, edits::rootOf(model, root));
        }
        clearAway();
        // Large weights are merged last, since nothing can be folded into one that is shared.
        settle();
        if (mergeWeights(UINT64_MAX)) {
            clearAway();
            settle();
        }
        if (isWholeModel) {
            removeUncalledFunctions(rewriter_);
        }
        growth_.reportRefusal(rewriter_);
    }

private:
    template <typename Change>
    bool changeRoots(Change change) {
        return std::ranges::count_if(roots_, change) > 0;
    }

    bool mergeWeights(std::uint64_t mostBytes) {
        return changeRoots([&](GraphId root) { return mergeEqualWeights(rewriter_, root, mostBytes); });
    }

    void clearAway() {
        for (const GraphId root : roots_) {
            removeDeadCode(rewriter_, root);
        }
    }

    void settle() {
        for (int round = 0; round < mostRounds && runRound(); ++round) {
        }
    }

    bool runRound() {
        Editor editor(rewriter_, growth_, weights_);
        Sweep sweep(editor);
        bool hasChanged = changeRoots([&](GraphId root) { return sweep.over(root); });
        clearAway();
        const bool hasComputed = computer_.compute(editor, roots_);
        const bool hasRenamed = changeRoots([&](GraphId root) { return handOverOutputNames(editor, root); });
        if (mergeWeights(bytesOfALiteral) || hasComputed || hasRenamed) {
            clearAway();
            hasChanged = true;
        }
        return hasChanged;
    }

    Rewriter& rewriter_;
    Growth growth_;
    WeightStore weights_;
    ConstantComputer computer_;
    std::vector<GraphId> roots_;
};

void refuseGradients(const Model& model) {
    for (const GraphId graph : model.graphs()) {
        for (const NodeId node : model[graph].nodes) {
            if (model[node].op == "Gradient" && model[node].domain == "ai.onnx.preview.training") {
                fail("node '{}' is a Gradient, whose attributes name values that simplifying could remove",
                     printable(nodeLabel(model, node)));
            }
        }
    }
}

void simplifyModel(Rewriter& rewriter, const PassArguments& arguments) {
    Model& model = rewriter.model();
    refuseGradients(model);
    rewriter.updateTypes();
    Simplifier(rewriter, arguments).simplify();
    // Computed constants that must be nodes were added at the end.
    for (const GraphId graph : model.graphs()) {
        if (NodeOrder order = executionOrder(model, graph); order.cyclic.empty()) {
            model.edit(graph).nodes = std::move(order.sorted);
        }
    }
    rewriter.keepTypes();
    const auto hasDefault = [&](ValueId input) { return model[input].constant.has_value(); };
    if (const auto count = std::ranges::count_if(model[model.entry].inputs, hasDefault); count > 0) {
        rewriter.report(fmt::format("Weights that are also inputs stay as they are ({} here), since a run may replace "
                                    "them; remove-input makes one a constant",
                                    count));
    }
}

std::string objectionToSimplifying(const Model& model) {
    return &model.dialect() == &onnxDialect() ? "" : "only ONNX models can be simplified; export this one first";
}

} // namespace
} // namespace graphloupe::simplification

namespace graphloupe::passes {

Pass simplify() {
    return {.name = "simplify",
            .title = "Simplify",
            .summary = "Compute the same with fewer nodes: fold constants and shapes, remove no-ops, merge and fuse.",
            .options = {simplification::Growth::option()},
            .objection = simplification::objectionToSimplifying,
            .run = simplification::simplifyModel};
}

} // namespace graphloupe::passes
