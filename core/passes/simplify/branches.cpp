#include "core/passes/simplify/branches.h"

#include "core/dialects/onnx/registry.h"
#include "core/edit/graph_copy.h"
#include "core/edit/wiring.h"
#include "core/formats/onnx/tensor_codec.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

namespace graphloupe::simplification {

void renameHidingValues(Rewriter& rewriter, GraphId root) {
    Model& model = rewriter.model();
    std::vector<GraphId> tree = graphTree(model, root);
    std::erase_if(tree, [&](GraphId graph) { return isForeign(model, graph); });
    if (tree.size() == 1) {
        return;
    }
    std::unordered_map<GraphId, std::unordered_set<std::string>> names;
    for (const GraphId graph : tree) {
        for (const ValueId value : definedValues(model, graph)) {
            for (GraphId outer = model[graph].parent; outer; outer = model[outer].parent) {
                if (names[outer].contains(model[value].name)) {
                    model.edit(value).name = rewriter.names().forValue(model[value].name);
                }
            }
            names[graph].insert(model[value].name);
        }
    }
}

void BranchResolver::countNames() {
    const Model& model = editor_.model;
    for (const GraphId graph : model.graphs()) {
        for (const ValueId value : definedValues(model, graph)) {
            ++valueNames_[model[value].name];
        }
        for (const NodeId node : model[graph].nodes) {
            ++nodeNames_[model[node].name];
        }
    }
}

bool BranchResolver::resolve(NodeId id) {
    Model& model = editor_.model;
    if (model[id].op != "If" || !canonicalDomain(model[id].domain).empty() || model[id].inputs.size() != 1 ||
        !model[id].inputs[0]) {
        return false;
    }
    const std::optional<Tensor> condition = editor_.facts.wholeNumbers(model[id].inputs[0]);
    if (!condition || condition->elementCount() != 1) {
        return false;
    }
    const Datum* taken = model[id].attribute(toInts(*condition)[0] != 0 ? "then_branch" : "else_branch");
    if (!taken || !taken->is(Datum::Kind::Graph)) {
        return false;
    }
    const GraphId branchId = taken->graph();
    const Graph branch = model[branchId];
    const std::vector<ValueId> results = model[id].outputs;
    const NodeOrder order = executionOrder(model, branchId);
    if (!branch.inputs.empty() || branch.outputs.size() != results.size() || !order.cyclic.empty() ||
        std::ranges::count(branch.outputs, ValueId()) > 0 ||
        std::ranges::any_of(graphTree(model, branchId), [&](GraphId graph) { return isForeign(model, graph); })) {
        return false;
    }
    if (valueNames_.empty()) {
        countNames();
    }
    edits::FreshNames& names = editor_.rewriter.names();
    edits::GraphCopy copy(model, model);
    copy.renameValue = [&](const std::string& name) { return valueNames_[name] > 1 ? names.forValue(name) : name; };
    copy.adjustNode = [&](Node& node) { node.name = nodeNames_[node.name] > 1 ? names.forNode(node.name) : node.name; };
    for (const ValueId constant : branch.constants) {
        const Tensor data = onnx_format::asTensor(*model[constant].constant);
        editor_.defineConstant(copy.copyValue(constant, editor_.graph), data);
    }
    std::vector<std::size_t> passedOn;
    for (std::size_t slot = 0; slot < results.size(); ++slot) {
        if (const ValueId returned = branch.outputs[slot]; results[slot]) {
            model.undefine(results[slot]);
            const bool isComputedThere = model[returned].producer && model[returned].graph == branchId;
            if (!isComputedThere || !copy.values.try_emplace(returned, results[slot]).second) {
                passedOn.push_back(slot);
            }
        }
    }
    std::ranges::copy(copy.copyNodes(order.sorted, editor_.graph), std::back_inserter(editor_.added));
    for (const std::size_t slot : passedOn) {
        const ValueId source = copy.mapped(branch.outputs[slot], editor_.graph);
        editor_.added.push_back(edits::addRenaming(model, editor_.graph, source, results[slot]));
    }
    editor_.retire(id);
    return true;
}

} // namespace graphloupe::simplification
