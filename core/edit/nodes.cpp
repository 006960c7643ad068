#include "core/analysis/schema.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/editor.h"
#include "core/edit/operations.h"
#include "core/edit/wiring.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <nlohmann/json.hpp>

namespace graphloupe::edits {
namespace {

using nlohmann::json;

void assignOperator(Entry& entry, NodeId id, const std::string& op, const std::string& domain) {
    Model& model = entry.model;
    if (op.empty()) {
        fail("a node needs an operator");
    }
    Node& node = model.edit(id);
    node.op = op;
    node.domain = domain;
    node.callee = conventionsOf(model).hasOpsets ? entry.editor.functionNamed(domain, op) : GraphId();
    node.residue.clear();
    model.dialect().resolveOperator(model, id);
    entry.editor.noteOperator(id);
}

/// Adds the inputs that the operator cannot do without, the defaults of arguments, and an empty graph for each of its
/// bodies.
void completeNode(Entry& entry, NodeId node) {
    Model& model = entry.model;
    const OperatorSchema* schema = schemaOf(model, node);
    if (!schema) {
        return;
    }
    for (std::size_t slot = model[node].inputs.size(); slot < schema->inputs.size(); ++slot) {
        const PortSchema& port = schema->inputs[slot];
        if (port.defaultValue) {
            const GraphId graph = model[node].graph;
            entry.editor.connect({node, graph, static_cast<std::uint32_t>(slot)},
                                 makeConstant(model, graph, port.name, *port.defaultValue, entry.editor.names));
        } else if (port.arity != PortSchema::Arity::Optional) {
            model.setInput(node, slot, entry.editor.unconnected(node, slot));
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
void dropSurplusResults(Entry& entry, NodeId node, const OperatorSchema& schema) {
    Model& model = entry.model;
    for (std::size_t count = model[node].outputs.size(); count > 0 && !schema.output(count - 1); --count) {
        if (const ValueId last = model[node].outputs.back()) {
            if (!model[last].uses.empty()) {
                return;
            }
            entry.editor.removeValue(last);
        }
        model.edit(node).outputs.resize(count - 1);
    }
}

/// Without operands or results yet.
NodeId startNode(Entry& entry, GraphId graph) {
    Model& model = entry.model;
    const std::string op = entry.text("operator");
    const std::string name =
        entry.textOr("name", conventionsOf(model).hasNamedNodes ? entry.editor.names.forNode(op) : "");
    if (entry.has("name") && entry.editor.names.forNode(name) != name) {
        fail("the name '{}' is taken by another node", printable(name));
    }
    const NodeId node = model.addNode(graph, {.name = name});
    assignOperator(entry, node, op, entry.textOr("domain"));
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

std::string resultName(Entry& entry, NodeId node) {
    const Model& model = entry.model;
    return entry.editor.names.forValue(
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

/// Where callers ask for outputs by name, the new value takes that over if both can be renamed.
void rewireOutput(Entry& entry, Use use, ValueId value) {
    Model& model = entry.model;
    const ValueId old = valueIn(model, use);
    const Value before = old ? model[old] : Value();
    const bool mayRename = outputsGoByName(model) && use.graph == model.dialect().mainGraph(model) &&
                           model[value].producer && !isGraphOutput(model, value) && old &&
                           (before.producer || before.role == Value::Role::Undefined);
    entry.editor.connect(use, value);
    if (mayRename && !(model.contains(old) && isGraphOutput(model, old))) {
        if (model.contains(old)) {
            entry.editor.rename(old, entry.editor.names.forValue(before.name + "_before"));
        }
        entry.editor.rename(value, before.name);
    }
    declareType(entry, value);
    keepTypesIfMain(entry, use.graph);
}

} // namespace

ValueId valueIn(const Model& model, Use use) {
    const std::vector<ValueId>& slots = use.node ? model[use.node].inputs : model[use.graph].outputs;
    return use.slot < slots.size() ? slots[use.slot] : ValueId();
}

bool isGraphOutput(const Model& model, ValueId value) {
    return std::ranges::any_of(model[value].uses, [](Use use) { return !use.node; });
}

bool outputsGoByName(const Model& model) {
    return !conventionsOf(model).renamingOperator.empty();
}

void applyAddNode(Entry& entry) {
    Model& model = entry.model;
    const NodeId node = startNode(entry, entry.graph());
    for (const json& selector : entry.has("inputs") ? entry.list("inputs") : json::array()) {
        const auto slot = static_cast<std::uint32_t>(model[node].inputs.size());
        entry.editor.connect({node, entry.graph(), slot}, selector.is_null() ? entry.editor.unconnected(node, slot)
                                                                             : entry.selectors().value(selector));
    }
    if (entry.has("outputs") && entry.at("outputs").is_array()) {
        for (const json& name : entry.list("outputs")) {
            entry.editor.names.requireFree(entry.graph(), textFromJson(name));
            addResult(model, node, textFromJson(name));
        }
    } else {
        for (std::size_t count = entry.has("outputs") ? entry.count("outputs") : 1; count > 0; --count) {
            addResult(model, node, resultName(entry, node));
        }
    }
    completeNode(entry, node);
    setGivenAttributes(entry, node);
    entry.editor.types.keep(InferredTypes::Detail::Whole);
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
    const NodeId node = startNode(entry, graph);
    model.setInput(node, 0, value);
    if (const NodeId producer = model[value].producer) {
        model.edit(node).scope = model[producer].scope;
    }
    const ValueId result = addResult(model, node, resultName(entry, node));
    completeNode(entry, node);
    const bool takesOutput = std::ranges::any_of(uses, [](Use use) { return !use.node; });
    if (onOneEdge) {
        entry.editor.connect(uses[0], result);
    } else {
        entry.editor.takeOverUses(value, node);
    }
    if (!conventionsOf(model).infersTypes || takesOutput) {
        model.edit(result).type = model[value].type;
    }
    // The graph's outputs keep their names.
    if (takesOutput && model[value].producer && !isGraphOutput(model, value)) {
        const std::string name = model[value].name;
        entry.editor.rename(value, entry.editor.names.forValue(name + "_before"));
        entry.editor.rename(result, name);
    }
    setGivenAttributes(entry, node);
}

void applySetOperator(Entry& entry) {
    Model& model = entry.model;
    const NodeId node = entry.node();
    assignOperator(entry, node, entry.text("to"), entry.textOr("domain"));
    const OperatorSchema* schema = conventionsOf(model).takesAttributes ? schemaOf(model, node) : nullptr;
    if (schema) {
        const std::vector<GraphId> before = subgraphs(model, node);
        std::erase_if(model.edit(node).attributes,
                      [&](const Attribute& kept) { return !schema->attribute(kept.name); });
        const std::vector<GraphId> after = subgraphs(model, node);
        for (const GraphId graph : before) {
            if (std::ranges::find(after, graph) == after.end()) {
                entry.editor.removeGraph(graph);
            }
        }
        std::vector<ValueId> inputs = model[node].inputs;
        while (!inputs.empty() && !schema->input(inputs.size() - 1)) {
            inputs.pop_back();
        }
        model.setInputs(node, std::move(inputs));
        dropSurplusResults(entry, node, *schema);
    } else {
        // One that is left over might be taken for the place of the result, and overwritten.
        const std::vector<ValueId> inputs = model[node].inputs;
        const auto end = inputs.begin() + static_cast<std::ptrdiff_t>(model.dialect().operandsTaken(model, node));
        model.setInputs(node, {inputs.begin(), end});
        std::for_each(end, inputs.end(), [&](ValueId input) { entry.editor.removeIfUnused(input); });
    }
    completeNode(entry, node);
}

void applyRewire(Entry& entry) {
    const Use use = slotOf(entry);
    if (!entry.at("to").is_null()) {
        const ValueId value = entry.value("to");
        if (use.node) {
            entry.editor.connect(use, value);
        } else {
            rewireOutput(entry, use, value);
        }
        return;
    }
    if (!use.node) {
        fail("an output cannot be disconnected, only removed");
    }
    entry.editor.connect(use, entry.editor.unconnected(use.node, use.slot));
}

} // namespace graphloupe::edits
