#include "core/edit/graph_copy.h"

#include "core/ir/traversal.h"

#include <unordered_set>

namespace graphloupe::edits {

ValueId GraphCopy::mapped(ValueId value, GraphId graph) {
    if (const auto found = values.find(value); found != values.end()) {
        return found->second;
    }
    // What the original lacked a definition for, the copy lacks one for too.
    return value && source_[value].role == Value::Role::Undefined ? copyValue(value, graph) : value;
}

ValueId GraphCopy::copyValue(ValueId value, GraphId graph) {
    const Value& original = source_[value];
    const ValueId copy =
        target_.addUndefined(graph, renameValue ? renameValue(original.name) : original.name, original.type);
    target_.edit(copy).span = original.span;
    return values[value] = copy;
}

void GraphCopy::copyConstant(ValueId value, GraphId graph) {
    const ValueId copy = values.contains(value) ? values[value] : copyValue(value, graph);
    target_.defineAsConstant(copy, graph, *source_[value].constant);
}

std::vector<NodeId> GraphCopy::copyNodes(std::span<const NodeId> nodes, GraphId graph) {
    // All results first, since a file may list a user before its producer.
    for (const NodeId node : nodes) {
        for (const ValueId output : source_[node].outputs) {
            if (output && !values.contains(output)) {
                copyValue(output, graph);
            }
        }
    }
    std::vector<NodeId> copies;
    for (const NodeId original : nodes) {
        Node node = source_[original];
        for (auto* slots : {&node.inputs, &node.outputs}) {
            for (ValueId& value : *slots) {
                value = mapped(value, graph);
            }
        }
        if (adjustNode) {
            adjustNode(node);
        }
        const NodeId copy = copies.emplace_back(target_.addNode(graph, std::move(node)));
        for (Attribute& attribute : target_.edit(copy).attributes) {
            attribute.value = copyOwnedGraphs(attribute.value, copy);
        }
    }
    return copies;
}

Datum GraphCopy::copyOwnedGraphs(const Datum& datum, NodeId owner) {
    if (datum.is(Datum::Kind::List) && !datum.items().empty() && datum.items()[0].is(Datum::Kind::Graph)) {
        std::vector<Datum> items;
        for (const Datum& item : datum.items()) {
            items.push_back(copyOwnedGraphs(item, owner));
        }
        return Datum::ofList(std::move(items), datum.itemType());
    }
    if (!datum.is(Datum::Kind::Graph) || !source_[datum.graph()].owner) {
        return datum;
    }
    const Graph& from = source_[datum.graph()];
    const GraphId graph = target_.addGraph({.name = from.name,
                                            .owner = owner,
                                            .parent = target_[owner].graph,
                                            .attributes = from.attributes,
                                            .span = from.span,
                                            .metadata = from.metadata});
    for (const ValueId input : from.inputs) {
        target_.defineAsInput(copyValue(input, graph), graph);
    }
    for (const ValueId constant : from.constants) {
        copyConstant(constant, graph);
    }
    copyNodes(from.nodes, graph);
    for (const ValueId output : from.outputs) {
        target_.addOutput(graph, mapped(output, graph));
    }
    return Datum::ofGraph(graph);
}

std::vector<GraphId> referencedGraphs(const Model& model, GraphId graph) {
    std::vector<GraphId> referenced;
    const auto note = [&](const Datum& datum) {
        if (datum.is(Datum::Kind::Graph) && model.contains(datum.graph()) && !model[datum.graph()].owner) {
            referenced.push_back(datum.graph());
        }
    };
    for (const GraphId inner : graphTree(model, graph)) {
        for (const NodeId node : model[inner].nodes) {
            note(Datum::ofGraph(model[node].callee));
            for (const Attribute& attribute : model[node].attributes) {
                note(attribute.value);
            }
        }
        for (const ValueId constant : model[inner].constants) {
            note(*model[constant].constant);
        }
    }
    return referenced;
}

std::vector<std::pair<ValueId, ValueId>> bindPorts(GraphCopy& copy, const Model& source, GraphId function,
                                                   Model& target, const Node& call) {
    for (std::size_t slot = 0; slot < source[function].inputs.size(); ++slot) {
        copy.values[source[function].inputs[slot]] = slot < call.inputs.size() ? call.inputs[slot] : ValueId();
    }
    std::vector<std::pair<ValueId, ValueId>> passedOn;
    for (std::size_t slot = 0; slot < std::min(call.outputs.size(), source[function].outputs.size()); ++slot) {
        const ValueId result = call.outputs[slot];
        const ValueId returned = source[function].outputs[slot];
        if (result && returned) {
            target.undefine(result);
            const bool isComputedHere = source[returned].producer && source[returned].graph == function;
            if (!isComputedHere || !copy.values.try_emplace(returned, result).second) {
                passedOn.emplace_back(returned, result);
            }
        }
    }
    return passedOn;
}

void forgetPlacesSince(const Model& before, Model& model) {
    for (NodeId node{before.nodeLimit()}; node.index < model.nodeLimit(); ++node.index) {
        model.edit(node).span = {};
    }
    for (ValueId value{before.valueLimit()}; value.index < model.valueLimit(); ++value.index) {
        model.edit(value).span = {};
    }
    for (GraphId graph{before.graphLimit()}; graph.index < model.graphLimit(); ++graph.index) {
        model.edit(graph).span = {};
    }
}

void bindAttributes(Node& node, const Node& call, const Graph& function) {
    for (Attribute& attribute : node.attributes) {
        if (attribute.reference.empty()) {
            continue;
        }
        const Attribute* bound = call.findAttribute(attribute.reference);
        const auto fallback = std::ranges::find(function.attributes, attribute.reference, &Attribute::name);
        bound = bound || fallback == function.attributes.end() ? bound : &*fallback;
        attribute = bound ? Attribute{attribute.name, bound->value, bound->reference} : Attribute();
    }
    std::erase_if(node.attributes, [](const Attribute& a) { return a.value.isNone() && a.reference.empty(); });
}

std::vector<GraphId> reachableGraphs(const Model& model, std::vector<GraphId> roots) {
    std::unordered_set<GraphId> reached(roots.begin(), roots.end());
    for (std::size_t next = 0; next < roots.size(); ++next) {
        for (const GraphId graph : referencedGraphs(model, roots[next])) {
            if (reached.insert(graph).second) {
                roots.push_back(graph);
            }
        }
    }
    return roots;
}

void removeUnreachableGraphs(Model& model, std::vector<GraphId> roots) {
    roots.insert(roots.end(), model.annex.functions.begin(), model.annex.functions.end());
    roots = reachableGraphs(model, std::move(roots));
    const std::unordered_set<GraphId> reached(roots.begin(), roots.end());
    for (const GraphId graph : model.topLevelGraphs()) {
        if (!reached.contains(graph)) {
            model.removeGraph(graph);
        }
    }
}

} // namespace graphloupe::edits
