#include "core/edit/constants.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/wiring.h"
#include "core/ir/dialect.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"

#include <algorithm>

namespace graphloupe::edits {
namespace {

void declareTypeOf(Value& value, const Datum& data) {
    // A declared type often says more than its datum: `int?` for None, or a device for a string.
    if (!value.type.isKnown() || (data.isTensor() && value.type != data.type())) {
        value.type = data.type();
    }
}

} // namespace

void defineConstant(Model& model, ValueId value, const Datum& given, NameSupply& names) {
    const GraphId graph = model[value].graph;
    const Datum data = model.dialect().asConstant(given);
    declareTypeOf(model.edit(value), data);
    const std::optional<std::string> op = model.dialect().constantOperator(model, graph, data);
    if (!op) {
        model.defineAsConstant(value, graph, data);
        return;
    }
    Node node{.op = *op, .outputs = {value}};
    if (model.dialect().buildsArgumentList(node)) {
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

ValueId makeConstant(Model& model, GraphId graph, const std::string& wantedName, const Datum& data, NameSupply& names) {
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
        // The kind is part of the statement, in its operator or in its attribute's name.
        FreshNames names(model);
        detach(model, id, names);
        model.edit(id).type = {};
        return defineConstant(model, id, data, names);
    }
    if (value.role != Value::Role::Input && value.type.isKnown() && old->type() != data.type()) {
        model.edit(id).type = data.type();
    }
    if (value.constant) {
        return model.defineAsConstant(id, value.graph, model.dialect().asConstant(data));
    }
    for (const Attribute& attribute : model[value.producer].attributes) {
        if (&attribute.value == old) {
            return model.edit(value.producer).setAttribute(std::string(attribute.name), data);
        }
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
    return model.dialect().buildsArgumentList(node) &&
           std::ranges::all_of(node.inputs, [&](ValueId item) { return constantOf(model, item) != nullptr; });
}

} // namespace graphloupe::edits
