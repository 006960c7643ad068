#include "core/edit/editor.h"

#include "core/analysis/schema.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/wiring.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

namespace graphloupe::edits {

void Editor::connect(Use use, ValueId value) {
    const GraphId home = value ? model_[value].graph : use.graph;
    if (!isWithin(model_, use.graph, home)) {
        fail("'{}' belongs to graph '{}', which graph '{}' cannot see", printable(model_[value].name),
             printable(graphLabel(model_, home)), printable(graphLabel(model_, use.graph)));
    }
    const NodeId user = ancestorIn(model_, use.node ? use.node : model_[use.graph].owner, home);
    const bool isComputed = value && model_[value].producer;
    const Datum* constant = constantOf(model_, value);
    if (isComputed && user) {
        order.putProducerBefore(value, user);
    } else if ((isComputed && home != use.graph) || (constant && constant->is(Datum::Kind::Graph))) {
        // Through a closure, nodes that are not known here come to depend on others.
        order.forget();
    }
    const std::vector<ValueId>& slots = use.node ? model_[use.node].inputs : model_[use.graph].outputs;
    const ValueId previous = use.slot < slots.size() ? slots[use.slot] : ValueId();
    model_.redirect(use, value);
    if (previous && model_[previous].role == Value::Role::Undefined) {
        removeIfUnused(previous);
    }
}

void Editor::takeOverUses(ValueId value, NodeId node) {
    const ValueId result = model_[node].outputs[0];
    const GraphId home = model_[node].graph;
    for (const Use use : model_[value].uses) {
        const NodeId user = ancestorIn(model_, use.node ? use.node : model_[use.graph].owner, home);
        if (user && user != node) {
            order.putProducerBefore(result, user);
        } else if (!user && use.graph != home) {
            // Any node after the value may call the closure that reads it.
            order.moveUp(node);
        }
    }
    replaceUses(model_, value, result);
    model_.setInput(node, 0, value);
}

ValueId Editor::unconnected(NodeId node, std::size_t slot) {
    const OperatorSchema* schema = schemaOf(model_, node);
    const PortSchema* port = schema ? schema->input(slot) : nullptr;
    if (conventionsOf(model_).omitsOptionals && port && port->arity == PortSchema::Arity::Optional) {
        return {};
    }
    const std::string name = port ? port->name : fmt::format("input{}", slot);
    return model_.addUndefined(model_[node].graph, names.forValue("unconnected_" + name));
}

void Editor::releaseNamesOf(NodeId id) {
    if (!id || model_.contains(id)) {
        return;
    }
    const Node& node = model_[id];
    names.nodes_.release(node.name);
    for (const auto* slots : {&node.inputs, &node.outputs}) {
        for (const ValueId value : *slots) {
            if (value && !model_.contains(value)) {
                names.values_.release(model_[value].name);
            }
        }
    }
    const auto holdsGraphs = [](const Attribute& attribute) {
        const Datum& held = attribute.value;
        return (held.is(Datum::Kind::List) && !held.items().empty() ? held.items()[0] : held).is(Datum::Kind::Graph);
    };
    if (std::ranges::any_of(node.attributes, holdsGraphs)) {
        names.nodes_.releaseAll();
        names.values_.releaseAll();
    }
}

void Editor::removeNodes(std::span<const NodeId> nodes) {
    model_.removeNodes(nodes);
    for (const NodeId node : nodes) {
        releaseNamesOf(node);
    }
}

void Editor::removeValue(ValueId value) {
    model_.removeValue(value);
    names.values_.release(model_[value].name);
}

void Editor::removeGraph(GraphId graph) {
    model_.removeGraph(graph);
    names.nodes_.releaseAll();
    names.values_.releaseAll();
}

void Editor::removeIfUnused(ValueId value) {
    if (model_.contains(value)) {
        const NodeId producer = model_[value].producer;
        edits::removeIfUnused(model_, value);
        names.values_.release(model_[value].name);
        releaseNamesOf(producer);
    }
}

void Editor::detach(ValueId value) {
    const NodeId producer = model_[value].producer;
    edits::detach(model_, value, names);
    releaseNamesOf(producer);
}

void Editor::replaceConstant(ValueId value, const Datum& data) {
    const NodeId producer = model_[value].producer;
    edits::replaceConstant(model_, value, data);
    releaseNamesOf(producer);
}

void Editor::noteOperator(NodeId node) {
    if (model_[node].callee) {
        calls_[model_[node].callee].insert(node);
    }
}

GraphId Editor::functionNamed(const std::string& domain, const std::string& name) {
    for (; knownGraphs_ < model_.graphLimit(); ++knownGraphs_) {
        const GraphId graph{knownGraphs_};
        if (model_.contains(graph) && !model_[graph].owner && graph != model_.dialect().mainGraph(model_)) {
            functions_[{model_[graph].domain, model_[graph].name}] = graph;
        }
    }
    const auto found = functions_.find({domain, name});
    return found == functions_.end() ? GraphId() : found->second;
}

std::vector<NodeId> Editor::callsOf(GraphId function) {
    for (; knownNodes_ < model_.nodeLimit(); ++knownNodes_) {
        noteOperator({knownNodes_});
    }
    std::set<NodeId>& calls = calls_[function];
    std::erase_if(calls, [&](NodeId node) { return !model_.contains(node) || model_[node].callee != function; });
    return {calls.begin(), calls.end()};
}

void Editor::forget() {
    names.values_ = {};
    names.nodes_ = {};
    order.forget();
    calls_.clear();
    functions_.clear();
    knownNodes_ = knownGraphs_ = 0;
}

} // namespace graphloupe::edits
