#include "core/edit/extract.h"

#include "core/analysis/effects.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/graph_copy.h"
#include "core/edit/operations.h"
#include "core/edit/wiring.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace graphloupe::edits {
namespace {

struct Region {
    GraphId graph;
    std::vector<ValueId> inputs;
    std::vector<ValueId> constants;
    /// Of the graph, and constant nodes from around it.
    std::set<NodeId> nodes;
    std::set<ValueId> needed;
};

void addUpstream(const Model& model, Region& region, std::vector<ValueId> pending) {
    while (!pending.empty()) {
        const ValueId id = pending.back();
        pending.pop_back();
        if (!region.needed.insert(id).second) {
            continue;
        }
        const Value& value = model[id];
        if (value.producer && (value.graph == region.graph || isFixed(model, id))) {
            if (region.nodes.insert(value.producer).second) {
                std::ranges::copy(dependencies(model, value.producer), std::back_inserter(pending));
            }
        } else {
            (value.role == Value::Role::Constant ? region.constants : region.inputs).push_back(id);
        }
    }
}

/// An in-place operator matters to the later readers of the memory that it writes, though they never read its result.
void addWriters(const Model& model, Region& region, const ValueSet& cuts, std::vector<ValueId> outputs) {
    // Only the graph's own outputs are read at its end. Any other is wanted as it was made.
    std::erase_if(outputs, [&](ValueId value) { return std::ranges::count(model[region.graph].outputs, value) == 0; });
    ValueSet readLater;
    addBases(model, outputs, readLater, cuts);
    for (const NodeId node : model[region.graph].nodes | std::views::reverse) {
        ValueSet written;
        addBases(model, writtenValues(model, node), written, cuts);
        if (std::ranges::any_of(written, [&](ValueId value) { return readLater.contains(value); }) &&
            region.nodes.insert(node).second) {
            addUpstream(model, region, dependencies(model, node));
        }
        if (region.nodes.contains(node)) {
            addBases(model, dependencies(model, node), readLater, cuts);
        }
    }
}

Region findRegion(const Model& model, const std::vector<ValueId>& inputs, const std::vector<ValueId>& outputs) {
    Region region{.graph = model[outputs.at(0)].graph, .inputs = inputs, .needed = {inputs.begin(), inputs.end()}};
    if (region.needed.size() < inputs.size()) {
        fail("an input is listed twice");
    }
    for (const ValueId value : outputs) {
        region.graph = isWithin(model, model[value].graph, region.graph) ? model[value].graph : region.graph;
    }
    for (const auto* values : {&inputs, &outputs}) {
        for (const ValueId value : *values) {
            if (!isWithin(model, region.graph, model[value].graph)) {
                fail("'{}' does not belong to graph '{}'", printable(model[value].name),
                     printable(graphLabel(model, region.graph)));
            }
        }
    }
    addUpstream(model, region, outputs);
    if (conventionsOf(model).writesInPlace) {
        addWriters(model, region, {inputs.begin(), inputs.end()}, outputs);
    }
    std::sort(region.inputs.begin() + std::ssize(inputs), region.inputs.end());
    std::ranges::sort(region.constants);
    return region;
}

void removeNodesOutside(Model& model, GraphId graph, const std::set<NodeId>& kept) {
    std::vector<NodeId> doomed = model[graph].nodes;
    std::erase_if(doomed, [&](NodeId node) { return kept.contains(node); });
    model.removeNodes(doomed);
}

void removeParametersOutside(Model& model, GraphId graph, const std::set<ValueId>& kept) {
    for (const ValueId value : definedValues(model, graph)) {
        if (!model[value].producer && !kept.contains(value)) {
            model.removeValue(value);
        }
    }
}

/// The annex stays, with its weights, where the region computes all else that it needs.
void keepOrDropAnnex(Model& model, Region& region) {
    const auto isKept = [&](ValueId id) {
        const bool isCut = std::ranges::count(region.inputs, id) > 0 && model[id].role == Value::Role::Constant;
        return !isCut && (region.needed.contains(id) || model[id].role == Value::Role::Constant);
    };
    if (model.annex.name.empty()) {
        return;
    }
    if (region.graph == model.dialect().mainGraph(model) && std::ranges::all_of(model.annex.values, isKept)) {
        region.needed.insert(model.annex.values.begin(), model.annex.values.end());
        return;
    }
    model.diagnostics.push_back(
        {Severity::Warning,
         fmt::format("the extracted part has no {}, which needs values outside it", model.annex.name)});
    model.annex = {};
}

/// Keeps ids and residues, so that what remains is saved as it was read.
void trimInPlace(Model& model, const Region& region, const std::vector<ValueId>& outputs) {
    FreshNames names(model);
    model.setOutputs(region.graph, outputs);
    for (const ValueId input : region.inputs) {
        if (model[input].producer) {
            replaceResult(
                model, input,
                model.addUndefined(region.graph, names.forValue(model[input].name + "_unused"), model[input].type));
        }
        if (model[input].role != Value::Role::Input) {
            model.undefine(input);
            model.defineAsInput(input, region.graph);
        }
    }
    removeNodesOutside(model, region.graph, region.nodes);
    removeParametersOutside(model, region.graph, region.needed);
    model.edit(region.graph).inputs = region.inputs;
}

/// With its own references resolved, as far as the first calls of the functions around it tell. Empty if there is none.
Node firstCall(const Model& model, GraphId function, int depth = 0) {
    constexpr int deepest = 64;
    for (const GraphId graph : depth < deepest ? model.graphs() : std::vector<GraphId>()) {
        for (const NodeId id : model[graph].nodes) {
            if (model[id].callee == function) {
                Node call = model[id];
                bindAttributes(call, firstCall(model, rootOf(model, graph), depth + 1), model[rootOf(model, graph)]);
                return call;
            }
        }
    }
    return {};
}

void copyInto(Model& model, GraphId target, const Region& region, const std::vector<ValueId>& outputs) {
    const Model source = model;
    model.setOutputs(target, {});
    removeNodesOutside(model, target, {});
    FreshNames names(model);
    GraphCopy copy(source, model);
    // Inner names may shadow outer ones, and here they come to stand side by side.
    std::set<std::string> taken;
    copy.renameValue = [&](const std::string& name) { return taken.insert(name).second ? name : names.forValue(name); };
    const std::vector<ValueId> oldParameters = definedValues(model, target);
    for (const ValueId input : region.inputs) {
        model.defineAsInput(copy.copyValue(input, target), target);
        if (source[input].role == Value::Role::Input && source[input].constant) {
            copy.copyConstant(input, target);
        }
    }
    for (const ValueId constant : region.constants) {
        copy.copyConstant(constant, target);
    }
    std::vector<NodeId> nodes;
    std::ranges::copy_if(region.nodes, std::back_inserter(nodes),
                         [&](NodeId node) { return source[node].graph != region.graph; });
    std::ranges::copy_if(source[region.graph].nodes, std::back_inserter(nodes),
                         [&](NodeId node) { return region.nodes.contains(node); });
    const GraphId function = rootOf(source, region.graph);
    const Node call = firstCall(source, function);
    copy.adjustNode = [&](Node& node) {
        if (conventionsOf(source).takesAttributes) {
            bindAttributes(node, call, source[function]);
        }
        // A result that was cut off as an input is still computed, if its node is needed for another.
        for (ValueId& output : node.outputs) {
            if (output && model[output].role == Value::Role::Input) {
                output = model.addUndefined(target, names.forValue(model[output].name + "_unused"));
            }
        }
    };
    copy.copyNodes(nodes, target);
    for (const ValueId output : outputs) {
        model.addOutput(target, copy.mapped(output, target));
    }
    for (const ValueId value : oldParameters) {
        model.removeValue(value);
    }
    for (const Opset& opset : source[function].opsets) {
        importDomain(model, target, opset.domain, opset.version);
    }
}

} // namespace

void keepOnlyBetween(Model& model, std::vector<ValueId> inputs, const std::vector<ValueId>& outputs) {
    Region region = findRegion(model, inputs, outputs);
    keepOrDropAnnex(model, region);
    inputs = region.inputs;
    inputs.insert(inputs.end(), outputs.begin(), outputs.end());
    declareTypes(model, inputs, Progress::unwatched());
    const GraphId main = model.dialect().mainGraph(model);
    GraphId target = main ? main : rootOf(model, region.graph);
    // A closure reads the values of the graph around it, and so cannot stand alone.
    target = model[target].parent ? model.entry : target;
    if (target == region.graph) {
        trimInPlace(model, region, outputs);
    } else {
        copyInto(model, target, region, outputs);
    }
    model.entry = target;
    removeUnreachableGraphs(model, {target});
}

void applyExtract(Entry& entry) {
    const std::vector<ValueId> outputs = entry.has("outputs") ? entry.values("outputs") : std::vector<ValueId>();
    const std::vector<ValueId> kept = outputs.empty() ? entry.model[entry.graph()].outputs : outputs;
    if (kept.empty()) {
        fail("an extracted model needs an output");
    }
    entry.script.types.update(entry.model, entry.progress);
    keepOnlyBetween(entry.model, entry.has("inputs") ? entry.values("inputs") : std::vector<ValueId>(), kept);
    entry.script.effects.extracts = true;
}

} // namespace graphloupe::edits
