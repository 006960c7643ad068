#include "core/analysis/schema.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/operations.h"
#include "core/edit/wiring.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <nlohmann/json.hpp>

#include <unordered_set>

namespace graphloupe::edits {
namespace {

using nlohmann::json;

void assignOperator(Model& model, NodeId id, const std::string& op, const std::string& domain) {
    if (op.empty()) {
        fail("a node needs an operator");
    }
    Node& node = model.edit(id);
    node.op = op;
    node.domain = domain;
    node.callee = {};
    node.residue.clear();
    model.dialect().resolveOperator(model, id);
}

/// Adds the inputs that the operator cannot do without, the defaults of arguments, and an empty graph for each of its
/// bodies.
void completeNode(Model& model, NodeId node, FreshNames& names) {
    const OperatorSchema* schema = schemaOf(model, node);
    if (!schema) {
        return;
    }
    for (std::size_t slot = model[node].inputs.size(); slot < schema->inputs.size(); ++slot) {
        const PortSchema& port = schema->inputs[slot];
        if (port.defaultValue) {
            const GraphId graph = model[node].graph;
            connect(model, {node, graph, static_cast<std::uint32_t>(slot)},
                    makeConstant(model, graph, port.name, *port.defaultValue, names));
        } else if (port.arity != PortSchema::Arity::Optional) {
            model.setInput(node, slot, unconnected(model, node, slot, names));
        }
    }
    for (const AttributeSchema& attribute : schema->attributes) {
        if (attribute.required && attribute.kind == Datum::Kind::Graph && !model[node].attribute(attribute.name)) {
            const GraphId body = model.addSubgraph(node, attribute.name);
            model.edit(body).name = fmt::format("{}_{}", nodeLabel(model, node), attribute.name);
        }
    }
}

/// One that is still in use stays, for the checks to flag.
void dropSurplusResults(Model& model, NodeId node, const OperatorSchema& schema) {
    for (std::size_t count = model[node].outputs.size(); count > 0 && !schema.output(count - 1); --count) {
        if (const ValueId last = model[node].outputs.back()) {
            if (!model[last].uses.empty()) {
                return;
            }
            model.removeValue(last);
        }
        model.edit(node).outputs.resize(count - 1);
    }
}

/// Without operands or results yet.
NodeId startNode(Entry& entry, GraphId graph, FreshNames& names) {
    Model& model = entry.model;
    const std::string op = entry.text("operator");
    const std::string name = entry.textOr("name", conventionsOf(model).hasNamedNodes ? names.forNode(op) : "");
    if (entry.has("name") && names.forNode(name) != name) {
        fail("the name '{}' is taken by another node", printable(name));
    }
    const NodeId node = model.addNode(graph, {.name = name});
    assignOperator(model, node, op, entry.textOr("domain"));
    return node;
}

/// Once it has its operands, since an attribute may stand for one of those.
void setGivenAttributes(Entry& entry, NodeId node) {
    if (!entry.has("attributes")) {
        return;
    }
    for (const auto& attribute : entry.at("attributes").get_ref<const json::object_t&>()) {
        const json fields{{"to", attribute.second}};
        Entry given(entry.model, fields, entry.script);
        setAttributeOrArgument(given, node, attribute.first);
    }
}

ValueId addResult(Model& model, NodeId node, const std::string& name) {
    // Text formats must write some type, and nearly all operators give tensors.
    return model.addResult(node, name, conventionsOf(model).infersTypes ? Type() : Type::of(Type::Kind::Tensor));
}

std::string resultName(const Model& model, NodeId node, FreshNames& names) {
    return names.forValue(
        (model[node].name.empty() ? std::string(model.dialect().bareName(model[node].op)) : model[node].name) +
        "_output");
}

/// The slot that `"node"` and `"input"`, or `"output"`, name.
Use slotOf(Entry& entry) {
    if (entry.has("output")) {
        const std::size_t slot = entry.count("output");
        if (slot >= entry.model[entry.graph()].outputs.size()) {
            fail("the graph has no output {}; they count from 0", slot);
        }
        return {{}, entry.graph(), static_cast<std::uint32_t>(slot)};
    }
    const NodeId node = entry.node();
    return {node, entry.model[node].graph, static_cast<std::uint32_t>(entry.inputSlot(node))};
}

ValueId valueIn(const Model& model, Use use) {
    const std::vector<ValueId>& slots = use.node ? model[use.node].inputs : model[use.graph].outputs;
    return use.slot < slots.size() ? slots[use.slot] : ValueId();
}

bool isGraphOutput(const Model& model, ValueId value) {
    return std::ranges::any_of(model[value].uses, [](Use use) { return !use.node; });
}

ValueId passedThrough(Entry& entry, NodeId node) {
    const Model& model = entry.model;
    const std::vector<ValueId>& inputs = model[node].inputs;
    ValueId source;
    if (entry.has("input")) {
        source = valueIn(model, {node, {}, static_cast<std::uint32_t>(entry.inputSlot(node))});
    } else if (!inputs.empty()) {
        const auto computed =
            std::ranges::find_if(inputs, [&](ValueId value) { return value && !isFixed(model, value); });
        source = computed == inputs.end() ? inputs[0] : *computed;
    }
    if (!source || model[source].producer == node) {
        fail("node '{}' has no input to pass through", printable(nodeLabel(model, node)));
    }
    return source;
}

/// The result of the node that is in use.
ValueId bypassedResult(const Model& model, NodeId node) {
    std::vector<ValueId> used = model[node].outputs;
    std::erase_if(used, [&](ValueId value) { return !value || model[value].uses.empty(); });
    if (used.size() > 1 || (used.size() == 1 && used[0] != model[node].outputs[0])) {
        fail("node '{}' cannot be bypassed while its output '{}' is in use", printable(nodeLabel(model, node)),
             printable(model[used.back()].name));
    }
    return used.empty() ? ValueId() : used[0];
}

bool outputsGoByName(const Model& model) {
    return !conventionsOf(model).renamingOperator.empty();
}

/// Where callers ask for outputs by name, the new value takes that over if both can be renamed.
void rewireOutput(Entry& entry, Use use, ValueId value) {
    Model& model = entry.model;
    const ValueId old = valueIn(model, use);
    const Value before = old ? model[old] : Value();
    const bool mayRename = outputsGoByName(model) && use.graph == model.dialect().mainGraph(model) &&
                           model[value].producer && !isGraphOutput(model, value) && old &&
                           (before.producer || before.role == Value::Role::Undefined);
    connect(model, use, value);
    if (mayRename && !(model.contains(old) && isGraphOutput(model, old))) {
        if (model.contains(old)) {
            model.edit(old).name = FreshNames(model).forValue(before.name + "_before");
        }
        model.edit(value).name = before.name;
    }
    declareTypes(model, {&value, 1}, entry.progress);
}

} // namespace

void applyAddNode(Entry& entry) {
    Model& model = entry.model;
    FreshNames names(model);
    const NodeId node = startNode(entry, entry.graph(), names);
    for (const json& selector : entry.has("inputs") ? entry.list("inputs") : json::array()) {
        const auto slot = static_cast<std::uint32_t>(model[node].inputs.size());
        connect(model, {node, entry.graph(), slot},
                selector.is_null() ? unconnected(model, node, slot, names) : entry.selectors().value(selector));
    }
    if (entry.has("outputs") && entry.at("outputs").is_array()) {
        for (const json& name : entry.list("outputs")) {
            requireFreeName(model, entry.graph(), textFromJson(name));
            addResult(model, node, textFromJson(name));
        }
    } else {
        for (std::size_t count = entry.has("outputs") ? entry.count("outputs") : 1; count > 0; --count) {
            addResult(model, node, resultName(model, node, names));
        }
    }
    completeNode(model, node, names);
    setGivenAttributes(entry, node);
}

void applyInsertNode(Entry& entry) {
    Model& model = entry.model;
    const bool onOneEdge = entry.has("node") || entry.has("output");
    const ValueId value = onOneEdge ? valueIn(model, slotOf(entry)) : entry.value();
    if (!value) {
        fail("that input is not connected");
    }
    const std::vector<Use> uses = onOneEdge ? std::vector{slotOf(entry)} : model[value].uses;
    const GraphId graph = onOneEdge ? uses[0].graph : model[value].graph;
    FreshNames names(model);
    const NodeId node = startNode(entry, graph, names);
    model.setInput(node, 0, value);
    if (const NodeId producer = model[value].producer) {
        model.edit(node).scope = model[producer].scope;
    }
    const ValueId result = addResult(model, node, resultName(model, node, names));
    completeNode(model, node, names);
    const bool takesOutput = std::ranges::any_of(uses, [](Use use) { return !use.node; });
    for (const Use use : uses) {
        connect(model, use, result);
    }
    if (!conventionsOf(model).infersTypes || takesOutput) {
        model.edit(result).type = model[value].type;
    }
    // The graph's outputs keep their names.
    if (takesOutput && model[value].producer && !isGraphOutput(model, value)) {
        std::swap(model.edit(result).name, model.edit(value).name);
        model.edit(value).name = names.forValue(model[result].name + "_before");
    }
    setGivenAttributes(entry, node);
}

void applySetOperator(Entry& entry) {
    Model& model = entry.model;
    const NodeId node = entry.node();
    FreshNames names(model);
    assignOperator(model, node, entry.text("to"), entry.textOr("domain"));
    const OperatorSchema* schema = conventionsOf(model).takesAttributes ? schemaOf(model, node) : nullptr;
    if (schema) {
        const std::vector<GraphId> before = subgraphs(model, node);
        std::erase_if(model.edit(node).attributes,
                      [&](const Attribute& kept) { return !schema->attribute(kept.name); });
        const std::vector<GraphId> after = subgraphs(model, node);
        for (const GraphId graph : before) {
            if (std::ranges::find(after, graph) == after.end()) {
                model.removeGraph(graph);
            }
        }
        std::vector<ValueId> inputs = model[node].inputs;
        while (!inputs.empty() && !schema->input(inputs.size() - 1)) {
            inputs.pop_back();
        }
        model.setInputs(node, std::move(inputs));
        dropSurplusResults(model, node, *schema);
    } else {
        // One that is left over might be taken for the place of the result, and overwritten.
        const std::vector<ValueId> inputs = model[node].inputs;
        const auto end = inputs.begin() + static_cast<std::ptrdiff_t>(model.dialect().operandsTaken(model, node));
        model.setInputs(node, {inputs.begin(), end});
        std::for_each(end, inputs.end(), [&](ValueId input) { removeIfUnused(model, input); });
    }
    completeNode(model, node, names);
}

void applyDelete(Entry& entry) {
    Model& model = entry.model;
    std::vector<NodeId> nodes = entry.nodes();
    if (!entry.flag("dependents")) {
        model.removeNodes(nodes);
        return;
    }
    std::unordered_set<NodeId> doomed(nodes.begin(), nodes.end());
    std::unordered_set<GraphId> graphs;
    for (std::size_t next = 0; next < nodes.size(); ++next) {
        const Node& node = model[nodes[next]];
        graphs.insert(node.graph);
        for (const ValueId output : node.outputs) {
            for (const Use use : output ? model[output].uses : std::vector<Use>()) {
                const NodeId user = ancestorIn(model, use.node ? use.node : model[use.graph].owner, node.graph);
                if (user && doomed.insert(user).second) {
                    nodes.push_back(user);
                }
            }
        }
    }
    // A nested graph's outputs are its owner's business: there they stay, flagged as undefined.
    if (graphs.contains(model.entry)) {
        std::vector<ValueId> outputs = model[model.entry].outputs;
        std::erase_if(outputs, [&](ValueId value) { return value && doomed.contains(model[value].producer); });
        model.setOutputs(model.entry, std::move(outputs));
    }
    model.removeNodes(nodes);
}

void applyRewire(Entry& entry) {
    Model& model = entry.model;
    const Use use = slotOf(entry);
    if (!entry.at("to").is_null()) {
        const ValueId value = entry.value("to");
        if (use.node) {
            connect(model, use, value);
        } else {
            rewireOutput(entry, use, value);
        }
        return;
    }
    if (!use.node) {
        fail("an output cannot be disconnected, only removed");
    }
    FreshNames names(model);
    connect(model, use, unconnected(model, use.node, use.slot, names));
}

void applyBypass(Entry& entry) {
    Model& model = entry.model;
    const NodeId node = entry.node();
    const ValueId source = passedThrough(entry, node);
    const ValueId result = bypassedResult(model, node);
    const std::vector<ValueId> inputs = model[node].inputs;
    const GraphId graph = model[node].graph;
    // The graph's outputs keep their names: the source's producer defines the output itself, or a node that only
    // renames.
    if (!result || !isGraphOutput(model, result)) {
        if (result) {
            replaceUses(model, result, source);
        }
    } else if (model[source].producer && model[source].graph == graph && !isGraphOutput(model, source) &&
               (conventionsOf(model).infersTypes || model[source].type == model[result].type)) {
        model.undefine(result);
        replaceResult(model, source, result);
        replaceUses(model, source, result);
        model.removeValue(source);
    } else if (outputsGoByName(model)) {
        model.undefine(result);
        moveBefore(model, addRenaming(model, graph, source, result), node);
    } else {
        replaceUses(model, result, source);
    }
    model.removeNodes({&node, 1});
    for (const ValueId input : inputs) {
        removeIfUnused(model, input);
    }
}

} // namespace graphloupe::edits
