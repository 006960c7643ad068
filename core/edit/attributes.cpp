#include "core/analysis/schema.h"
#include "core/analysis/shapes.h"
#include "core/analysis/torch_names.h"
#include "core/analysis/torch_schemas.h"
#include "core/edit/constants.h"
#include "core/edit/operations.h"
#include "core/edit/wiring.h"
#include "core/formats/literal.h"
#include "core/ir/error.h"
#include "core/ir/lookup.h"
#include "core/ir/text.h"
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

/// Of an ONNX function's attribute: that of its default, or of an operator's attribute that takes its value.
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
    if (model[node].callee && model.family() == Family::Onnx) {
        return parameterType(model, model[node].callee, name);
    }
    if (schema && !known && model.family() == Family::Onnx) {
        fail("{} has no attribute '{}' in this opset", printable(model[node].op), printable(name));
    }
    return known ? schemaType(*known) : Type();
}

/// ONNX's attributes have no bools, and floats of 32 bits. The model must hold what a save would.
Datum asOnnxAttribute(const Datum& datum) {
    switch (datum.kind()) {
    case Kind::Bool: return Datum::ofInt(datum.asInt());
    case Kind::Float: return Datum::ofFloat(static_cast<float>(datum.asFloat()));
    case Kind::Int:
    case Kind::String:
    case Kind::Tensor:
    case Kind::Type: return datum;
    case Kind::List: {
        std::vector<Datum> items;
        for (const Datum& item : datum.items()) {
            if (item.hasItems() || !item.is(datum.items()[0].kind())) {
                fail("the items of an ONNX attribute must all be numbers, strings or tensors");
            }
            items.push_back(asOnnxAttribute(item));
        }
        return Datum::ofList(std::move(items), datum.itemType());
    }
    default: fail("an ONNX attribute cannot be {}", datumText(datum, 40));
    }
}

void removeOwnedGraphs(Model& model, NodeId node, const Datum& datum) {
    for (const GraphId graph : subgraphs(model, node)) {
        const Datum named = Datum::ofGraph(graph);
        if (datum == named || (datum.hasItems() && std::ranges::find(datum.items(), named) != datum.items().end())) {
            model.removeGraph(graph);
        }
    }
}

void setAttribute(Model& model, NodeId node, const std::string& name, const Datum& given) {
    const Datum value = model.family() == Family::Onnx ? asOnnxAttribute(given) : given;
    const Datum* present = model[node].attribute(name);
    if (present && present->is(Kind::Graph)) {
        fail("'{}' is a graph: edit the nodes in it", printable(name));
    }
    if (present && model[node].outputs.size() == 1 && constantOf(model, model[node].outputs[0]) == present) {
        return replaceConstant(model, model[node].outputs[0], value);
    }
    model.edit(node).setAttribute(name, value);
}

/// That of an input which ONNX gives the same type variable, as Clip's `max` has its `input`'s.
DType dtypeOfSlot(const Entry& entry, NodeId node, std::size_t slot) {
    const OperatorSchema* schema = schemaOf(entry.model, node);
    const PortSchema* port = schema ? schema->input(slot) : nullptr;
    if (!port) {
        return DType::Unknown;
    }
    const InferredShapes shapes = inferShapes(entry.model, entry.progress);
    const std::vector<ValueId>& inputs = entry.model[node].inputs;
    for (std::size_t other = 0; other < inputs.size(); ++other) {
        const DType dtype = shapes.typeOf(inputs[other]).dtype;
        if (dtype != DType::Unknown && schema->input(other) && schema->input(other)->typeName == port->typeName) {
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
    if (model.family() == Family::Onnx && !wanted.isTensor()) {
        wanted = Type::tensor(dtypeOfSlot(entry, node, slot));
    } else if (wanted.kind == Type::Kind::Int && entry.at("to").is_number_float()) {
        // Torch's Scalar arguments take either.
        wanted = {};
    }
    FreshNames names(model);
    const OperatorSchema* schema = schemaOf(model, node);
    const PortSchema* port = schema ? schema->input(slot) : nullptr;
    const GraphId graph = model[node].graph;
    const ValueId constant =
        makeConstant(model, graph, port ? port->name : "argument", entry.datum("to", wanted), names);
    connect(model, {node, graph, static_cast<std::uint32_t>(slot)}, constant);
    removeIfUnused(model, old);
}

} // namespace

void setAttributeOrArgument(Entry& entry, NodeId node, const std::string& name) {
    const Model& model = entry.model;
    // What ONNX has as attributes, other families pass as named arguments, and the canvas shows the two alike.
    const OperatorSchema* schema = model.family() == Family::Onnx ? nullptr : schemaOf(model, node);
    if (schema && !model[node].attribute(name) && !schema->attribute(name)) {
        const auto port = std::ranges::find(schema->inputs, name, &PortSchema::name);
        if (port != schema->inputs.end()) {
            return setArgument(entry, node, port - schema->inputs.begin());
        }
        if (torchName(model[node].op).op.starts_with("aten::")) {
            const std::optional<std::size_t> slot = torchArgumentSlot(model, node, name);
            if (!slot) {
                fail("{} has no argument '{}'; it takes {}", printable(model[node].op), printable(name),
                     fmt::join(schema->inputs | std::views::transform(&PortSchema::name), ", "));
            }
            return setArgument(entry, node, *slot);
        }
    }
    setAttribute(entry.model, node, name, entry.datum("to", wantedType(model, node, name)));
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
    removeOwnedGraphs(entry.model, node, Datum(*present));
    std::erase_if(entry.model.edit(node).attributes,
                  [&](const Attribute& attribute) { return attribute.name == name; });
}

void applySetArgument(Entry& entry) {
    const NodeId node = entry.node();
    setArgument(entry, node, entry.inputSlot(node));
}

} // namespace graphloupe::edits
