#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/editor.h"
#include "core/edit/operations.h"
#include "core/formats/literal.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

#include <nlohmann/json.hpp>

#include <map>
#include <numeric>

namespace graphloupe::edits {
namespace {

/// For each new position, the old one.
using Arrangement = std::vector<std::size_t>;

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

Arrangement permutation(const std::vector<ValueId>& values, const std::vector<ValueId>& order, std::string_view what) {
    std::multimap<ValueId, std::size_t> positions;
    for (std::size_t position = 0; position < values.size(); ++position) {
        positions.emplace(values[position], position);
    }
    Arrangement arrangement;
    for (const ValueId value : order) {
        if (const auto first = positions.lower_bound(value); first != positions.end() && first->first == value) {
            arrangement.push_back(first->second);
            positions.erase(first);
        }
    }
    if (order.size() != values.size() || !positions.empty()) {
        fail("\"to\" must list each of the graph's {} {} once", values.size(), what);
    }
    return arrangement;
}

void arrangeArguments(Entry& entry, GraphId graph, const Arrangement& arrangement) {
    for (const NodeId call : entry.editor.callsOf(graph)) {
        entry.model.setInputs(call, arranged(entry.model[call].inputs, arrangement));
    }
}

void arrangeOutputs(Entry& entry, GraphId graph, const Arrangement& arrangement) {
    Model& model = entry.model;
    model.setOutputs(graph, arranged(model[graph].outputs, arrangement));
    for (const NodeId call : entry.editor.callsOf(graph)) {
        const std::vector<ValueId> before = model[call].outputs;
        const std::vector<ValueId> after = arranged(before, arrangement);
        const std::set<ValueId> kept(after.begin(), after.end());
        for (const ValueId result : before) {
            if (result && !kept.contains(result)) {
                model.undefine(result);
                entry.editor.removeIfUnused(result);
            }
        }
        model.edit(call).outputs = after;
    }
    keepTypesIfMain(entry, graph);
}

void appendInput(Entry& entry, ValueId value) {
    Model& model = entry.model;
    const GraphId graph = model[value].graph;
    const std::size_t slot = model[graph].inputs.size();
    model.defineAsInput(value, graph);
    for (const NodeId call : entry.editor.callsOf(graph)) {
        model.setInput(call, slot, entry.editor.unconnected(call, slot));
    }
}

} // namespace

void dropInput(Entry& entry, ValueId input) {
    Model& model = entry.model;
    if (model[input].role != Value::Role::Input) {
        fail("'{}' is not an input", printable(model[input].name));
    }
    if (const GraphId graph = model[input].graph; !entry.editor.callsOf(graph).empty()) {
        arrangeArguments(entry, graph, without(model[graph].inputs, input));
    }
    model.undefine(input);
}

void keepTypesIfMain(Entry& entry, GraphId graph) {
    if (graph == entry.model.dialect().mainGraph(entry.model)) {
        entry.editor.types.keep(InferredTypes::Detail::Whole);
    }
}

void applyAddInput(Entry& entry) {
    const std::string name = entry.text("name");
    entry.editor.names.requireFree(entry.graph(), name);
    const Type type = entry.has("type")
                          ? typeFromJson(entry.at("type"))
                          : Type::tensor(entry.has("dtype") ? dtypeFromJson(entry.at("dtype")) : DType::Float32,
                                         entry.has("shape") ? shapeFromJson(entry.at("shape")) : std::nullopt);
    const ValueId value = entry.model.addUndefined(entry.graph(), name, type);
    appendInput(entry, value);
}

void applyRemoveInput(Entry& entry) {
    const ValueId value = entry.value();
    const std::optional<Datum> fallback = entry.model[value].constant;
    dropInput(entry, value);
    if (fallback) {
        entry.model.defineAsConstant(value, entry.model[value].graph, *fallback);
        entry.model.dialect().allowPlainWeights(entry.model);
    }
    entry.editor.removeIfUnused(value);
}

void applyReorderInputs(Entry& entry) {
    const std::vector<ValueId> order = entry.values("to");
    arrangeArguments(entry, entry.graph(), permutation(entry.model[entry.graph()].inputs, order, "inputs"));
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
        entry.editor.types.finishEdit();
    }
    declareType(entry, value);
    if (model[value].role == Value::Role::Input) {
        const std::vector<ValueId> order = model[model[value].graph].inputs;
        model.undefine(value);
        model.defineAsInput(value, model[value].graph);
        model.edit(model[value].graph).inputs = order;
        return;
    }
    entry.editor.detach(value);
    if (model[value].name.empty()) {
        entry.editor.rename(value, entry.editor.names.forValue("input"));
    }
    appendInput(entry, value);
}

void applyAddOutput(Entry& entry) {
    Model& model = entry.model;
    const ValueId value = entry.value();
    const GraphId graph = entry.has("graph") ? entry.graph() : model[value].graph;
    if (std::ranges::any_of(model[value].uses, [&](Use use) { return !use.node && use.graph == graph; })) {
        fail("'{}' is an output already", printable(model[value].name));
    }
    const std::size_t slot = model[graph].outputs.size();
    model.addOutput(graph, {});
    entry.editor.connect({{}, graph, static_cast<std::uint32_t>(slot)}, value);
    declareType(entry, value);
    keepTypesIfMain(entry, graph);
    if (conventionsOf(model).callsBindAllResults) {
        for (const NodeId call : entry.editor.callsOf(graph)) {
            model.addResult(call, entry.editor.names.forValue(model[value].name), model[value].type);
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
    arrangeOutputs(entry, graph, remaining);
    if (model[value].role == Value::Role::Undefined) {
        entry.editor.removeIfUnused(value);
    }
}

void applyReorderOutputs(Entry& entry) {
    arrangeOutputs(entry, entry.graph(),
                   permutation(entry.model[entry.graph()].outputs, entry.values("to"), "outputs"));
}

} // namespace graphloupe::edits
