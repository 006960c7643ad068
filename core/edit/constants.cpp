#include "core/edit/constants.h"

#include "core/edit/wiring.h"
#include "core/formats/onnx/proto.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/error.h"
#include "core/ir/lookup.h"
#include "core/ir/text.h"

#include <algorithm>

namespace graphloupe::edits {
namespace {

using Kind = Datum::Kind;

/// Before IR version 4 an initializer had to be an input too.
bool listsWeightsAsInputs(const Model& model) {
    const auto version = std::ranges::find(model.properties, "ir_version", &Metadata::value_type::first);
    return version != model.properties.end() && parseInt(version->second).value_or(4) < 4;
}

bool mayHaveInitializers(const Model& model, GraphId graph) {
    return !listsWeightsAsInputs(model) && (model[graph].owner || graph == mainGraph(model));
}

std::string mlirConstantOperator(const Datum& data) {
    switch (data.kind()) {
    case Kind::None: return "torch.constant.none";
    case Kind::Bool: return "torch.constant.bool";
    case Kind::Int: return "torch.constant.int";
    case Kind::Float: return "torch.constant.float";
    case Kind::String: return "torch.constant.str";
    case Kind::Tensor: return "torch.vtensor.literal";
    case Kind::List: return "torch.prim.ListConstruct";
    case Kind::Tuple: return "torch.prim.TupleConstruct";
    default: fail("torch-MLIR has no constant for {}", datumText(data, 40));
    }
}

Datum onnxConstant(const Datum& data) {
    const std::optional<Tensor> tensor = asTensor(data);
    if (!tensor) {
        fail("a constant in ONNX must be a tensor, not {}", datumText(data, 40));
    }
    return data.isTensor() ? data : Datum::ofTensor(*tensor);
}

void declareTypeOf(Value& value, const Datum& data) {
    // A declared type often says more than its datum: `int?` for None, or a device for a string.
    if (!value.type.isKnown() || (data.isTensor() && value.type != data.type())) {
        value.type = data.type();
    }
}

} // namespace

void defineConstant(Model& model, ValueId value, const Datum& given, FreshNames& names) {
    const GraphId graph = model[value].graph;
    const Datum data = model.family() == Family::Onnx ? onnxConstant(given) : given;
    declareTypeOf(model.edit(value), data);
    Node node{.outputs = {value}};
    if (model.format == Format::TorchScriptText) {
        node.op = "prim::Constant";
    } else if (model.format == Format::TorchMlir) {
        node.op = mlirConstantOperator(data);
    } else if (model.family() == Family::Onnx && !mayHaveInitializers(model, graph)) {
        node.op = "Constant";
    } else {
        return model.defineAsConstant(value, graph, data);
    }
    if (model.format == Format::TorchMlir && data.hasItems()) {
        for (const Datum& item : data.items()) {
            node.inputs.push_back(makeConstant(model, graph, "item", item, names));
        }
    } else if (!data.isNone()) {
        node.setAttribute("value", data);
    }
    const std::vector<ValueId> items = node.inputs;
    const NodeId added = model.addNode(graph, std::move(node));
    moveBefore(model, added, model[graph].nodes.front());
    for (const ValueId item : items) {
        moveBefore(model, model[item].producer, added);
    }
}

ValueId makeConstant(Model& model, GraphId graph, const std::string& wantedName, const Datum& data, FreshNames& names) {
    const ValueId value = model.addUndefined(graph, names.forValue(wantedName));
    defineConstant(model, value, data, names);
    return value;
}

void replaceConstant(Model& model, ValueId id, const Datum& data) {
    std::erase_if(model.diagnostics, [&](const Diagnostic& diagnostic) { return diagnostic.value == id; });
    const Value value = model[id];
    const Datum* old = value.constant ? &*value.constant : constantOf(model, id);
    if (!old) {
        fail("'{}' is not a weight or a constant; \"freeze\" turns other values into one", printable(value.name));
    }
    if (old->kind() != data.kind() && !value.constant) {
        // The kind is part of the statement: `torch.constant.int`, `value_floats`.
        FreshNames names(model);
        detach(model, id, names);
        model.edit(id).type = {};
        return defineConstant(model, id, data, names);
    }
    if (value.role != Value::Role::Input && value.type.isKnown() && old->type() != data.type()) {
        model.edit(id).type = data.type();
    }
    if (value.constant) {
        return model.defineAsConstant(id, value.graph, model.family() == Family::Onnx ? onnxConstant(data) : data);
    }
    for (const Attribute& attribute : model[value.producer].attributes) {
        if (&attribute.value == old) {
            return model.edit(value.producer).setAttribute(std::string(attribute.name), data);
        }
    }
}

void allowPlainWeights(Model& model) {
    if (model.family() == Family::Onnx && listsWeightsAsInputs(model)) {
        std::ranges::find(model.properties, "ir_version", &Metadata::value_type::first)->second = "4";
    }
}

bool isFixed(const Model& model, ValueId value) {
    if (!value || model[value].constant || constantOf(model, value)) {
        return bool(value);
    }
    if (!model[value].producer) {
        return false;
    }
    const Node& node = model[model[value].producer];
    return (node.op.ends_with("ListConstruct") || node.op.ends_with("TupleConstruct")) &&
           std::ranges::all_of(node.inputs, [&](ValueId item) { return constantOf(model, item) != nullptr; });
}

} // namespace graphloupe::edits
