#include "core/passes/simplify/equal_nodes.h"

#include "core/edit/graph_copy.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"

#include <fmt/format.h>

namespace graphloupe::simplification {
namespace {

/// The formulas of a tensor of sizes, however it was computed. Empty where any is unknown.
std::string keyOfContents(const inference::Facts& facts) {
    if (!facts.contents || facts.type.dtype != DType::Int64) {
        return {};
    }
    std::string key = typeText(facts.type);
    for (const inference::Element& element : *facts.contents) {
        if (!element.numerator.isKnown()) {
            return {};
        }
        key += " " + element.numerator.text();
    }
    return key;
}

/// Equal nodes have equal keys. Long attributes are cut short, so the reverse needs a test.
std::string keyOfOperation(const Node& node, bool commutes) {
    std::vector<ValueId> operands = node.inputs;
    if (commutes) {
        std::ranges::sort(operands);
    }
    std::string key = fmt::to_string(node.callee.index);
    for (const ValueId operand : operands) {
        key += ' ' + fmt::to_string(operand.index);
    }
    for (const ValueId result : node.outputs) {
        key += result ? '+' : '-';
    }
    key += node.op;
    for (const Attribute& attribute : node.attributes) {
        key += datumText(attribute.value);
    }
    return key;
}

bool isKnownAndRepeatable(const Model& model, NodeId node) {
    return model.dialect().schemaOf(model, node) && !model.dialect().effectsOf(model, node).isRandom;
}

} // namespace

bool EqualNodes::isPureFunction(GraphId function) {
    const Model& model = editor_.model;
    const auto [entry, isNew] = pureFunctions_.try_emplace(function, true);
    for (const GraphId root : isNew ? edits::reachableGraphs(model, {function}) : std::vector<GraphId>()) {
        for (const GraphId graph : graphTree(model, root)) {
            entry->second &= std::ranges::all_of(model[graph].nodes, [&](NodeId node) {
                return model[node].callee || isKnownAndRepeatable(model, node);
            });
        }
    }
    return entry->second;
}

bool EqualNodes::isPure(NodeId id) {
    const Model& model = editor_.model;
    const Node& node = model[id];
    const auto refers = [](const Attribute& attribute) { return !attribute.reference.empty(); };
    return !node.inputs.empty() && std::ranges::none_of(node.attributes, refers) && subgraphs(model, id).empty() &&
           (node.callee ? isPureFunction(node.callee) : isKnownAndRepeatable(model, id));
}

NodeId EqualNodes::earlier(const std::string& key, NodeId node) {
    for (GraphId graph = editor_.graph; graph; graph = editor_.model[graph].parent) {
        const auto& nodes = seen_[graph];
        if (const auto found = nodes.find(key); found != nodes.end() && !editor_.isRetired(found->second)) {
            return found->second;
        }
    }
    seen_[editor_.graph][key] = node;
    return {};
}

bool EqualNodes::merge(NodeId id) {
    Model& model = editor_.model;
    if (!isPure(id)) {
        return false;
    }
    const Node& node = model[id];
    const bool isStandard = editor_.isStandard(id);
    const bool commutes = isStandard && (node.op == "Add" || node.op == "Mul");
    const std::string contents =
        isStandard && node.outputs.size() == 1 ? keyOfContents(editor_.facts.of(node.outputs[0])) : "";
    const NodeId twin = earlier(contents.empty() ? keyOfOperation(node, commutes) : contents, id);
    const std::vector<ValueId> results = node.outputs;
    if (!twin || (contents.empty() && !edits::haveSameOperator(node, model[twin])) ||
        std::ranges::any_of(results, [&](ValueId result) { return result && isPinned(model, result); })) {
        return false;
    }
    for (std::size_t slot = 0; slot < results.size(); ++slot) {
        if (results[slot]) {
            redirectReaders(model, results[slot], model[twin].outputs[slot]);
        }
    }
    editor_.retire(id);
    return true;
}

} // namespace graphloupe::simplification
