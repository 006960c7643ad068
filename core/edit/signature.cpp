#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/operations.h"
#include "core/edit/wiring.h"
#include "core/formats/literal.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

#include <nlohmann/json.hpp>

#include <numeric>

namespace graphloupe::edits {
namespace {

/// For each new position, the old one.
using Arrangement = std::vector<std::size_t>;

std::vector<NodeId> callsOf(const Model& model, GraphId function) {
    std::vector<NodeId> calls;
    for (const GraphId graph : model.graphs()) {
        std::ranges::copy_if(model[graph].nodes, std::back_inserter(calls),
                             [&](NodeId node) { return model[node].callee == function; });
    }
    return calls;
}

std::vector<ValueId> arranged(const std::vector<ValueId>& values, const Arrangement& arrangement) {
    std::vector<ValueId> result;
    for (const std::size_t position : arrangement) {
        result.push_back(position < values.size() ? values[position] : ValueId());
    }
    while (!result.empty() && !result.back()) {
        result.pop_back();
    }
    return result;
}

Arrangement without(const std::vector<ValueId>& values, ValueId dropped) {
    Arrangement arrangement(values.size());
    std::iota(arrangement.begin(), arrangement.end(), 0);
    std::erase_if(arrangement, [&](std::size_t position) { return values[position] == dropped; });
    return arrangement;
}

Arrangement permutation(std::vector<ValueId> values, const std::vector<ValueId>& order, std::string_view what) {
    if (!std::ranges::is_permutation(values, order)) {
        fail("\"to\" must list each of the graph's {} {} once", values.size(), what);
    }
    Arrangement arrangement;
    for (const ValueId value : order) {
        arrangement.push_back(std::ranges::find(values, value) - values.begin());
        values[arrangement.back()] = {};
    }
    return arrangement;
}

void arrangeArguments(Model& model, GraphId graph, const Arrangement& arrangement) {
    for (const NodeId call : callsOf(model, graph)) {
        model.setInputs(call, arranged(model[call].inputs, arrangement));
    }
}

void arrangeOutputs(Model& model, GraphId graph, const Arrangement& arrangement) {
    model.setOutputs(graph, arranged(model[graph].outputs, arrangement));
    for (const NodeId call : callsOf(model, graph)) {
        const std::vector<ValueId> before = model[call].outputs;
        const std::vector<ValueId> after = arranged(before, arrangement);
        for (const ValueId result : before) {
            if (result && std::ranges::find(after, result) == after.end()) {
                model.undefine(result);
                removeIfUnused(model, result);
            }
        }
        model.edit(call).outputs = after;
    }
}

void appendInput(Model& model, ValueId value, FreshNames& names) {
    const GraphId graph = model[value].graph;
    const std::size_t slot = model[graph].inputs.size();
    model.defineAsInput(value, graph);
    for (const NodeId call : callsOf(model, graph)) {
        model.setInput(call, slot, unconnected(model, call, slot, names));
    }
}

} // namespace

void dropInput(Model& model, ValueId input) {
    if (model[input].role != Value::Role::Input) {
        fail("'{}' is not an input", printable(model[input].name));
    }
    arrangeArguments(model, model[input].graph, without(model[model[input].graph].inputs, input));
    model.undefine(input);
}

void applyAddInput(Entry& entry) {
    const std::string name = entry.text("name");
    requireFreeName(entry.model, entry.graph(), name);
    const Type type = entry.has("type")
                          ? typeFromJson(entry.at("type"))
                          : Type::tensor(entry.has("dtype") ? dtypeFromJson(entry.at("dtype")) : DType::Float32,
                                         entry.has("shape") ? shapeFromJson(entry.at("shape")) : std::nullopt);
    const ValueId value = entry.model.addUndefined(entry.graph(), name, type);
    FreshNames names(entry.model);
    appendInput(entry.model, value, names);
}

void applyRemoveInput(Entry& entry) {
    const ValueId value = entry.value();
    const std::optional<Datum> fallback = entry.model[value].constant;
    dropInput(entry.model, value);
    if (fallback) {
        entry.model.defineAsConstant(value, entry.model[value].graph, *fallback);
        entry.model.dialect().allowPlainWeights(entry.model);
    }
    removeIfUnused(entry.model, value);
}

void applyReorderInputs(Entry& entry) {
    const std::vector<ValueId> order = entry.values("to");
    arrangeArguments(entry.model, entry.graph(), permutation(entry.model[entry.graph()].inputs, order, "inputs"));
    entry.model.edit(entry.graph()).inputs = order;
}

void applyMakeInput(Entry& entry) {
    Model& model = entry.model;
    const ValueId value = entry.value();
    if (model[value].role == Value::Role::Input && !model[value].constant) {
        fail("'{}' is an input already", printable(model[value].name));
    }
    if (model[value].producer) {
        entry.script.types.update(model, entry.progress);
    }
    declareTypes(model, {&value, 1}, entry.progress);
    if (model[value].role == Value::Role::Input) {
        const std::vector<ValueId> order = model[model[value].graph].inputs;
        model.undefine(value);
        model.defineAsInput(value, model[value].graph);
        model.edit(model[value].graph).inputs = order;
        return;
    }
    FreshNames names(model);
    detach(model, value, names);
    if (model[value].name.empty()) {
        model.edit(value).name = names.forValue("input");
    }
    appendInput(model, value, names);
}

void applyAddOutput(Entry& entry) {
    Model& model = entry.model;
    const ValueId value = entry.value();
    const GraphId graph = entry.has("graph") ? entry.graph() : model[value].graph;
    if (std::ranges::find(model[graph].outputs, value) != model[graph].outputs.end()) {
        fail("'{}' is an output already", printable(model[value].name));
    }
    const std::size_t slot = model[graph].outputs.size();
    model.addOutput(graph, {});
    connect(model, {{}, graph, static_cast<std::uint32_t>(slot)}, value);
    declareTypes(model, {&value, 1}, entry.progress);
    if (conventionsOf(model).callsBindAllResults) {
        FreshNames names(model);
        for (const NodeId call : callsOf(model, graph)) {
            model.addResult(call, names.forValue(model[value].name), model[value].type);
        }
    }
}

void applyRemoveOutput(Entry& entry) {
    Model& model = entry.model;
    const ValueId value = entry.value();
    const GraphId graph = entry.has("graph") ? entry.graph() : model[value].graph;
    const Arrangement remaining = without(model[graph].outputs, value);
    if (remaining.size() == model[graph].outputs.size()) {
        fail("'{}' is not an output of graph '{}'", printable(model[value].name), printable(graphLabel(model, graph)));
    }
    arrangeOutputs(model, graph, remaining);
    if (model[value].role == Value::Role::Undefined) {
        removeIfUnused(model, value);
    }
}

void applyReorderOutputs(Entry& entry) {
    arrangeOutputs(entry.model, entry.graph(),
                   permutation(entry.model[entry.graph()].outputs, entry.values("to"), "outputs"));
}

} // namespace graphloupe::edits
