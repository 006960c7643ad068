#include "core/passes/simplify/editor.h"

#include "core/dialects/onnx/registry.h"
#include "core/ir/dialect.h"
#include "core/ir/elements.h"

#include <fmt/format.h>

#include <utility>

namespace graphloupe::simplification {

bool isForeign(const Model& model, GraphId graph) {
    NodeId owner = model[graph].owner;
    while (owner && canonicalDomain(model[owner].domain).empty()) {
        owner = model[model[owner].graph].owner;
    }
    return bool(owner);
}

bool isPinned(const Model& model, ValueId value) {
    return model.annex.needs(value) ||
           std::ranges::any_of(model[value].uses, [&](Use use) { return !use.node || isForeign(model, use.graph); });
}

void redirectReaders(Model& model, ValueId from, ValueId to) {
    // Taken out first, since each redirection would search the list.
    std::vector<Use> kept;
    for (const Use use : std::exchange(model.edit(from).uses, {})) {
        if (use.node) {
            model.redirect(use, to);
        } else {
            kept.push_back(use);
        }
    }
    model.edit(from).uses = std::move(kept);
}

Node recast(Node node, std::string op, std::vector<ValueId> inputs) {
    node.op = std::move(op);
    node.inputs = std::move(inputs);
    node.attributes.clear();
    return node;
}

Editor::Editor(Rewriter& passRewriter, Growth& allowedGrowth, WeightStore& weightStore)
    : rewriter(passRewriter), model(passRewriter.model()), growth(allowedGrowth), weights(weightStore), facts(model) {}

bool Editor::admit(NodeId node) {
    return facts.infer(node) && standard_.insert(node).second;
}

bool Editor::hasOneReader(ValueId value) const {
    // Counting must not take long. The next sweep finds the retired readers gone.
    constexpr std::size_t mostUses = 32;
    const std::vector<Use>& uses = model[value].uses;
    return uses.size() <= mostUses && !isPinned(model, value) &&
           std::ranges::count_if(uses, [&](Use use) { return !isRetired(use.node); }) == 1;
}

NodeId Editor::producer(ValueId value, std::string_view op) const {
    const NodeId node = value ? model[value].producer : NodeId();
    const bool fits = isStandard(node) && !isRetired(node) && model[node].graph == graph &&
                      model[node].outputs[0] == value && (op.empty() || model[node].op == op);
    return fits ? node : NodeId();
}

NodeId Editor::soleProducer(ValueId value, std::string_view op) const {
    const NodeId node = producer(value, op);
    return node && model[node].outputs.size() == 1 && hasOneReader(value) ? node : NodeId();
}

std::optional<double> Editor::scalar(ValueId value, ValueId beside) {
    const std::optional<Tensor> tensor = steadyTensor(model, value);
    if (!tensor || tensor->elementCount() != 1 || !(isFloat(tensor->dtype) || isInteger(tensor->dtype))) {
        return std::nullopt;
    }
    const std::size_t rank = facts.of(beside).type.shape.value_or(Shape()).size();
    return tensor->sizes.size() <= rank ? std::optional(toDoubles(*tensor)[0]) : std::nullopt;
}

bool Editor::bypass(NodeId node, ValueId source) {
    const ValueId result = model[node].outputs[0];
    if (!isPinned(model, result)) {
        redirectReaders(model, result, source);
        retire(node);
        return true;
    }
    if (model[node].op == "Identity") {
        return false;
    }
    model.undefine(result);
    Node renaming = recast(model[node], "Identity", {source});
    renaming.outputs = {result};
    added.push_back(model.addNode(graph, std::move(renaming)));
    retire(node);
    return true;
}

void Editor::replace(NodeId node, Node replacement) {
    replacement.outputs = model[node].outputs;
    for (const ValueId result : replacement.outputs) {
        if (result) {
            model.undefine(result);
        }
    }
    added.push_back(model.addNode(graph, std::move(replacement)));
    retire(node);
}

ValueId Editor::add(Node node, ValueId beside) {
    const std::string name = node.name.empty() ? model[beside].name + "_" + node.op : node.name + "_output_0";
    const ValueId result = model.addUndefined(graph, rewriter.names().forValue(name));
    node.outputs = {result};
    added.push_back(model.addNode(graph, std::move(node)));
    return result;
}

ValueId Editor::addConstant(ValueId beside, std::string_view suffix, const Tensor& data) {
    const std::string name = rewriter.names().forValue(fmt::format("{}_{}", model[beside].name, suffix));
    const ValueId value = model.addUndefined(graph, name);
    defineConstant(value, data);
    return value;
}

ValueId Editor::addInts(ValueId beside, std::string_view suffix, const Sizes& numbers) {
    return addConstant(beside, suffix, tensorFromInts(DType::Int64, {std::ssize(numbers)}, numbers));
}

void Editor::defineConstant(ValueId value, const Tensor& tensor) {
    const Datum data = Datum::ofTensor(tensor);
    const GraphId home = model[value].graph;
    facts.forget(value);
    if (isPinned(model, value) || model.dialect().constantOperator(model, home, data)) {
        added.push_back(model.addNode(home, {.op = "Constant", .attributes = {{"value", data}}, .outputs = {value}}));
    } else {
        model.edit(value).type = tensor.type();
        model.defineAsConstant(value, home, data);
    }
}

Node Editor::nodeBeside(NodeId neighbour, const std::string& op, std::vector<ValueId> inputs) {
    const Node& other = model[neighbour];
    const std::string name = other.name.empty() ? "" : other.name.substr(0, other.name.rfind('/') + 1) + op;
    return {.op = op,
            .name = rewriter.names().forNode(name),
            .scope = other.scope,
            .origin = other.origin,
            .metadata = other.metadata,
            .inputs = std::move(inputs)};
}

} // namespace graphloupe::simplification
