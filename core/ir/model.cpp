#include "core/ir/model.h"

#include "core/ir/list_search.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <set>
#include <utility>

namespace graphloupe {
namespace {

Use inputUse(const Model& model, NodeId node, std::size_t slot) {
    return {node, model[node].graph, static_cast<std::uint32_t>(slot)};
}

Use outputUse(GraphId graph, std::size_t slot) {
    return {{}, graph, static_cast<std::uint32_t>(slot)};
}

/// Up to this many are taken from a list one by one. For more, one sweep of the list is quicker.
constexpr std::size_t fewItems = 16;

/// Sweeps the uses of each value once, though it may stand in many of the slots.
template <typename Test>
void dropUsesIf(Model& model, std::vector<ValueId> slots, Test test) {
    std::erase(slots, ValueId());
    std::ranges::sort(slots);
    slots.erase(std::ranges::unique(slots).begin(), slots.end());
    for (const ValueId value : slots) {
        std::erase_if(model.edit(value).uses, test);
    }
}

/// After a removal: a value that has lost its definition stays only while it is used.
void settle(Model& model, ValueId id) {
    Value& value = model.edit(id);
    if (!model.contains(value.graph) || (value.producer && !model.contains(value.producer))) {
        value.role = Value::Role::Undefined;
        value.producer = {};
        value.constant.reset();
    }
    value.removed = value.role == Value::Role::Undefined && value.uses.empty();
}

} // namespace

const Attribute* Node::findAttribute(std::string_view attributeName) const {
    const auto found = std::ranges::find(attributes, attributeName, &Attribute::name);
    return found == attributes.end() ? nullptr : &*found;
}

const Datum* Node::attribute(std::string_view attributeName) const {
    const Attribute* found = findAttribute(attributeName);
    return found ? &found->value : nullptr;
}

void Node::setAttribute(std::string_view attributeName, Datum value) {
    const auto found = std::ranges::find(attributes, attributeName, &Attribute::name);
    if (found == attributes.end()) {
        attributes.push_back({std::string(attributeName), std::move(value)});
    } else {
        found->value = std::move(value);
        found->reference.clear();
    }
}

std::vector<GraphId> Model::graphs() const {
    std::vector<GraphId> all;
    for (GraphId id{0}; id.index < graphs_.size(); ++id.index) {
        if (contains(id)) {
            all.push_back(id);
        }
    }
    return all;
}

std::vector<GraphId> Model::topLevelGraphs() const {
    std::vector<GraphId> all = graphs();
    std::erase_if(all, [&](GraphId id) { return bool(graphs_[id].owner); });
    return all;
}

GraphId Model::addGraph(Graph graph) {
    const GraphId id = graphs_.add(std::move(graph));
    if (!entry) {
        entry = id;
    }
    return id;
}

GraphId Model::addSubgraph(NodeId owner, std::string attributeName) {
    const GraphId id = addGraph({.owner = owner, .parent = nodes_[owner].graph});
    edit(owner).attributes.push_back({std::move(attributeName), Datum::ofGraph(id)});
    return id;
}

NodeId Model::addNode(GraphId graph, Node node) {
    node.graph = graph;
    const NodeId id = nodes_.add(std::move(node));
    edit(graph).nodes.push_back(id);
    const Node& added = nodes_[id];
    for (std::size_t slot = 0; slot < added.inputs.size(); ++slot) {
        addUse(added.inputs[slot], inputUse(*this, id, slot));
    }
    for (const ValueId output : std::exchange(edit(id).outputs, {})) {
        defineAsResult(output, id);
    }
    return id;
}

ValueId Model::addUndefined(GraphId graph, std::string name, Type type) {
    return values_.add({.name = std::move(name), .type = std::move(type), .graph = graph});
}

ValueId Model::addInput(GraphId graph, std::string name, Type type) {
    const ValueId id = addUndefined(graph, std::move(name), std::move(type));
    defineAsInput(id, graph);
    return id;
}

ValueId Model::addConstant(GraphId graph, std::string name, Datum constant) {
    const ValueId id = addUndefined(graph, std::move(name), constant.type());
    defineAsConstant(id, graph, std::move(constant));
    return id;
}

ValueId Model::addResult(NodeId node, std::string name, Type type) {
    const ValueId id = addUndefined(nodes_[node].graph, std::move(name), std::move(type));
    defineAsResult(id, node);
    return id;
}

void Model::defineAsInput(ValueId id, GraphId graph) {
    Value& value = edit(id);
    value.role = Value::Role::Input;
    value.graph = graph;
    edit(graph).inputs.push_back(id);
}

void Model::defineAsConstant(ValueId id, GraphId graph, Datum constant) {
    Value& value = edit(id);
    if (value.role != Value::Role::Input) {
        value.role = Value::Role::Constant;
    }
    if (!value.constant) {
        edit(graph).constants.push_back(id);
    }
    value.graph = graph;
    value.constant = std::move(constant);
}

void Model::defineAsResult(ValueId id, NodeId node) {
    edit(node).outputs.push_back(id);
    if (id) {
        Value& value = edit(id);
        value.role = Value::Role::Result;
        value.graph = nodes_[node].graph;
        value.producer = node;
    }
}

void Model::undefine(ValueId id) {
    Value& value = edit(id);
    if (value.producer) {
        std::ranges::replace(edit(value.producer).outputs, id, ValueId());
    }
    if (value.role == Value::Role::Input) {
        eraseFromList(edit(value.graph).inputs, id);
    }
    if (value.constant) {
        eraseFromList(edit(value.graph).constants, id);
    }
    value.role = Value::Role::Undefined;
    value.producer = {};
    value.constant.reset();
}

void Model::addUse(ValueId value, Use use) {
    if (value) {
        edit(value).uses.push_back(use);
    }
}

void Model::dropUse(ValueId value, Use use) {
    if (value) {
        eraseFromList(edit(value).uses, use, &Use::node);
    }
}

void Model::setInput(NodeId node, std::size_t slot, ValueId value) {
    std::vector<ValueId>& inputs = edit(node).inputs;
    inputs.resize(std::max(inputs.size(), slot + 1));
    dropUse(std::exchange(inputs[slot], value), inputUse(*this, node, slot));
    addUse(value, inputUse(*this, node, slot));
}

void Model::setInputs(NodeId node, std::vector<ValueId> values) {
    if (nodes_[node].inputs.size() > fewItems) {
        dropUsesIf(*this, std::exchange(edit(node).inputs, {}), [&](Use use) { return use.node == node; });
    }
    for (std::size_t slot = 0; slot < std::max(values.size(), nodes_[node].inputs.size()); ++slot) {
        setInput(node, slot, slot < values.size() ? values[slot] : ValueId());
    }
    edit(node).inputs = std::move(values);
}

void Model::addOutput(GraphId graph, ValueId value) {
    addUse(value, outputUse(graph, graphs_[graph].outputs.size()));
    edit(graph).outputs.push_back(value);
}

void Model::setOutputs(GraphId graph, std::vector<ValueId> values) {
    dropUsesIf(*this, std::exchange(edit(graph).outputs, {}), [&](Use use) { return !use.node && use.graph == graph; });
    for (const ValueId value : values) {
        addOutput(graph, value);
    }
}

void Model::redirect(Use use, ValueId value) {
    if (use.node) {
        setInput(use.node, use.slot, value);
    } else {
        dropUse(std::exchange(edit(use.graph).outputs[use.slot], value), use);
        addUse(value, use);
    }
}

void Model::removeNodes(std::span<const NodeId> nodes) {
    std::vector<NodeId> doomed(nodes.begin(), nodes.end());
    const auto isSmall = [&](NodeId id) {
        return nodes_[id].inputs.size() <= fewItems && subgraphs(*this, id).empty();
    };
    if (doomed.size() > fewItems || !std::ranges::all_of(doomed, isSmall)) {
        return discard(std::move(doomed), {});
    }
    // A script may remove thousands of nodes one by one, so that must not sweep the graph.
    for (const NodeId id : doomed) {
        Node& node = edit(id);
        node.removed = true;
        eraseFromList(edit(node.graph).nodes, id);
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            dropUse(node.inputs[slot], inputUse(*this, id, slot));
        }
        for (const auto* slots : {&node.inputs, &node.outputs}) {
            for (const ValueId value : *slots) {
                if (value) {
                    settle(*this, value);
                }
            }
        }
    }
}

void Model::removeValue(ValueId value) {
    undefine(value);
    edit(value).removed = true;
}

void Model::removeGraph(GraphId graph) {
    discard({}, {graph});
}

// Marks first and sweeps each touched list once, so that removing many users of one value stays linear.
void Model::discard(std::vector<NodeId> nodes, std::vector<GraphId> graphs) {
    std::set<ValueId> touchedValues;
    std::set<GraphId> touchedGraphs;
    while (!nodes.empty() || !graphs.empty()) {
        for (const GraphId id : std::exchange(graphs, {})) {
            Graph& graph = edit(id);
            graph.removed = true;
            nodes.insert(nodes.end(), graph.nodes.begin(), graph.nodes.end());
            for (const auto* list : {&graph.inputs, &graph.constants, &graph.outputs}) {
                touchedValues.insert(list->begin(), list->end());
            }
        }
        for (const NodeId id : std::exchange(nodes, {})) {
            Node& node = edit(id);
            node.removed = true;
            touchedGraphs.insert(node.graph);
            touchedValues.insert(node.inputs.begin(), node.inputs.end());
            touchedValues.insert(node.outputs.begin(), node.outputs.end());
            std::ranges::copy(subgraphs(*this, id), std::back_inserter(graphs));
        }
    }
    touchedValues.erase(ValueId());
    for (const ValueId id : touchedValues) {
        std::erase_if(edit(id).uses, [&](Use use) { return use.node ? !contains(use.node) : !contains(use.graph); });
        settle(*this, id);
    }
    for (const GraphId id : touchedGraphs) {
        std::erase_if(edit(id).nodes, [&](NodeId node) { return !contains(node); });
    }
}

} // namespace graphloupe
