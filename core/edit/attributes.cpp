#include "core/analysis/schema.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/editor.h"
#include "core/edit/operations.h"
#include "core/formats/literal.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace graphloupe::edits {
namespace {

using Kind = Datum::Kind;

Type schemaType(const AttributeSchema& schema) {
    const Type item = schema.kind == Kind::Int      ? Type::of(Type::Kind::Int)
                      : schema.kind == Kind::Float  ? Type::of(Type::Kind::Float)
                      : schema.kind == Kind::String ? Type::of(Type::Kind::String)
                      : schema.kind == Kind::Tensor ? Type::of(Type::Kind::Tensor)
                                                    : Type();
    return schema.isList ? Type::of(Type::Kind::List, {item}) : item;
}

/// Of a function's attribute: that of its default, or of an operator's attribute that takes its value.
Type parameterType(const Model& model, GraphId function, const std::string& name) {
    const auto& declared = model[function].attributes;
    if (const auto found = std::ranges::find(declared, name, &Attribute::name);
        found != declared.end() && !found->value.isNone()) {
        return found->value.isTensor() ? Type::tensor(found->value.tensor().dtype) : found->value.type();
    }
    for (const GraphId graph : graphTree(model, function)) {
        for (const NodeId node : model[graph].nodes) {
            const auto user = std::ranges::find(model[node].attributes, name, &Attribute::reference);
            const OperatorSchema* schema = user == model[node].attributes.end() ? nullptr : schemaOf(model, node);
            if (schema && schema->attribute(user->name)) {
                return schemaType(*schema->attribute(user->name));
            }
        }
    }
    return {};
}

Type wantedType(const Model& model, NodeId node, const std::string& name) {
    const OperatorSchema* schema = schemaOf(model, node);
    const AttributeSchema* known = schema ? schema->attribute(name) : nullptr;
    const Datum* present = model[node].attribute(name);
    if (present && !present->isNone() && (!known || present->isTensor())) {
        return present->type();
    }
    if (model[node].callee && conventionsOf(model).takesAttributes) {
        return parameterType(model, model[node].callee, name);
    }
    if (schema && !known && conventionsOf(model).takesAttributes) {
        fail("{} has no attribute '{}' in this opset", printable(model[node].op), printable(name));
    }
    return known ? schemaType(*known) : Type();
}

void removeOwnedGraphs(Entry& entry, NodeId node, const Datum& datum) {
    for (const GraphId graph : subgraphs(entry.model, node)) {
        const Datum named = Datum::ofGraph(graph);
        if (datum == named || (datum.hasItems() && std::ranges::find(datum.items(), named) != datum.items().end())) {
            entry.editor.removeGraph(graph);
        }
    }
}

void setAttribute(Entry& entry, NodeId node, const std::string& name, const Datum& given) {
    Model& model = entry.model;
    const Datum value = model.dialect().asAttribute(given);
    const Datum* present = model[node].attribute(name);
    if (present && present->is(Kind::Graph)) {
        fail("'{}' is a graph: edit the nodes in it", printable(name));
    }
    if (present && model[node].outputs.size() == 1 && constantOf(model, model[node].outputs[0]) == present) {
        return entry.editor.replaceConstant(model[node].outputs[0], value);
    }
    model.edit(node).setAttribute(name, value);
}

/// That of an input which the schema gives the same type variable, as Clip's `max` has its `input`'s.
DType dtypeOfSlot(const Entry& entry, NodeId node, std::size_t slot) {
    const OperatorSchema* schema = schemaOf(entry.model, node);
    const PortSchema* port = schema ? schema->input(slot) : nullptr;
    if (!port) {
        return DType::Unknown;
    }
    const std::vector<ValueId>& inputs = entry.model[node].inputs;
    for (std::size_t other = 0; other < inputs.size(); ++other) {
        if (!schema->input(other) || schema->input(other)->typeName != port->typeName) {
            continue;
        }
        const DType dtype = entry.editor.types.typeOf(inputs[other], InferredTypes::Detail::DType).dtype;
        if (dtype != DType::Unknown) {
            return dtype;
        }
    }
    return DType::Unknown;
}

void setArgument(Entry& entry, NodeId node, std::size_t slot) {
    Model& model = entry.model;
    const ValueId old = slot < model[node].inputs.size() ? model[node].inputs[slot] : ValueId();
    const Datum* held = constantOf(model, old);
    Type wanted = held ? held->type() : old ? model[old].type : Type();
    if (conventionsOf(model).holdsOnlyTensors && !wanted.isTensor()) {
        wanted = Type::tensor(dtypeOfSlot(entry, node, slot));
    } else if (wanted.kind == Type::Kind::Int && entry.at("to").is_number_float()) {
        // An argument that holds a whole number may well take any.
        wanted = {};
    }
    const OperatorSchema* schema = schemaOf(model, node);
    const PortSchema* port = schema ? schema->input(slot) : nullptr;
    const GraphId graph = model[node].graph;
    const ValueId constant =
        makeConstant(model, graph, port ? port->name : "argument", entry.datum("to", wanted), entry.editor.names);
    entry.editor.connect({node, graph, static_cast<std::uint32_t>(slot)}, constant);
    entry.editor.removeIfUnused(old);
    if (model[constant].type.dtype == wanted.dtype) {
        entry.editor.types.keep(InferredTypes::Detail::DType);
    }
}

} // namespace

void setAttributeOrArgument(Entry& entry, NodeId node, const std::string& name) {
    const Model& model = entry.model;
    // What one dialect has as attributes, others pass as named arguments, and the canvas shows the two alike.
    const OperatorSchema* schema = conventionsOf(model).takesAttributes ? nullptr : schemaOf(model, node);
    if (schema && !model[node].attribute(name) && !schema->attribute(name)) {
        const auto port = std::ranges::find(schema->inputs, name, &PortSchema::name);
        if (port != schema->inputs.end()) {
            return setArgument(entry, node, port - schema->inputs.begin());
        }
        if (const std::optional<std::size_t> slot = model.dialect().argumentSlot(model, node, name)) {
            return setArgument(entry, node, *slot);
        }
    }
    setAttribute(entry, node, name, entry.datum("to", wantedType(model, node, name)));
}

void applySetAttribute(Entry& entry) {
    setAttributeOrArgument(entry, entry.node(), entry.text("name"));
}

void applyRemoveAttribute(Entry& entry) {
    const NodeId node = entry.node();
    const std::string name = entry.text("name");
    const Datum* present = entry.model[node].attribute(name);
    if (!present) {
        fail("node '{}' has no attribute '{}'", printable(nodeLabel(entry.model, node)), printable(name));
    }
    removeOwnedGraphs(entry, node, Datum(*present));
    std::erase_if(entry.model.edit(node).attributes,
                  [&](const Attribute& attribute) { return attribute.name == name; });
}

void applySetArgument(Entry& entry) {
    const NodeId node = entry.node();
    setArgument(entry, node, entry.inputSlot(node));
}

} // namespace graphloupe::edits
