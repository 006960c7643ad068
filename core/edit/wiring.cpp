#include "core/edit/wiring.h"

#include "core/analysis/effects.h"
#include "core/analysis/schema.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <unordered_set>

namespace graphloupe::edits {
namespace {

/// The node, and those of its graph that it depends on.
std::unordered_set<NodeId> upstreamOf(const Model& model, NodeId last) {
    std::unordered_set<NodeId> upstream{last};
    std::vector<NodeId> pending{last};
    while (!pending.empty()) {
        const NodeId node = pending.back();
        pending.pop_back();
        for (const ValueId value : dependencies(model, node)) {
            const NodeId producer = model[value].producer;
            if (producer && model[producer].graph == model[last].graph && upstream.insert(producer).second) {
                pending.push_back(producer);
            }
        }
    }
    return upstream;
}

/// Moves no more than it must, since among in-place operators the order is part of the meaning.
void orderAfterProducer(Model& model, NodeId user, ValueId value) {
    const std::unordered_set<NodeId> upstream = upstreamOf(model, model[value].producer);
    if (upstream.contains(user)) {
        fail("that would make a cycle: '{}' depends on node '{}'", printable(model[value].name),
             printable(nodeLabel(model, user)));
    }
    std::vector<NodeId>& nodes = model.edit(model[user].graph).nodes;
    std::stable_partition(std::ranges::find(nodes, user), nodes.end(),
                          [&](NodeId node) { return upstream.contains(node); });
}

} // namespace

void connect(Model& model, Use use, ValueId value) {
    const GraphId home = value ? model[value].graph : use.graph;
    if (!isWithin(model, use.graph, home)) {
        fail("'{}' belongs to graph '{}', which graph '{}' cannot see", printable(model[value].name),
             printable(graphLabel(model, home)), printable(graphLabel(model, use.graph)));
    }
    const NodeId user = ancestorIn(model, use.node ? use.node : model[use.graph].owner, home);
    if (value && model[value].producer && user) {
        orderAfterProducer(model, user, value);
    }
    const std::vector<ValueId>& slots = use.node ? model[use.node].inputs : model[use.graph].outputs;
    const ValueId previous = use.slot < slots.size() ? slots[use.slot] : ValueId();
    model.redirect(use, value);
    if (previous && model[previous].role == Value::Role::Undefined) {
        removeIfUnused(model, previous);
    }
}

ValueId unconnected(Model& model, NodeId node, std::size_t slot, FreshNames& names) {
    const OperatorSchema* schema = schemaOf(model, node);
    const PortSchema* port = schema ? schema->input(slot) : nullptr;
    if (conventionsOf(model).omitsOptionals && port && port->arity == PortSchema::Arity::Optional) {
        return {};
    }
    const std::string name = port ? port->name : fmt::format("input{}", slot);
    return model.addUndefined(model[node].graph, names.forValue("unconnected_" + name));
}

void replaceUses(Model& model, ValueId from, ValueId to) {
    for (const Use use : std::vector(model[from].uses)) {
        model.redirect(use, to);
    }
}

void replaceResult(Model& model, ValueId result, ValueId replacement) {
    const NodeId node = model[result].producer;
    const std::vector<ValueId> outputs = model[node].outputs;
    model.undefine(result);
    model.edit(node).outputs.clear();
    for (const ValueId output : outputs) {
        model.defineAsResult(output == result ? replacement : output, node);
    }
}

void detach(Model& model, ValueId value, FreshNames& names) {
    const NodeId producer = model[value].producer;
    if (!producer) {
        return model.undefine(value);
    }
    const std::string name = names.forValue(model[value].name + "_unused");
    replaceResult(model, value, model.addUndefined(model[value].graph, name, model[value].type));
    const auto isUsed = [&](ValueId output) {
        return output && (!model[output].uses.empty() || model.annex.needs(output));
    };
    if (std::ranges::none_of(model[producer].outputs, isUsed) && !hasEffects(model, producer)) {
        model.removeNodes({&producer, 1});
    }
}

NodeId addRenaming(Model& model, GraphId graph, ValueId source, ValueId result) {
    return model.addNode(
        graph, {.op = std::string(conventionsOf(model).renamingOperator), .inputs = {source}, .outputs = {result}});
}

void removeIfUnused(Model& model, ValueId value) {
    if (!model.contains(value) || !model[value].uses.empty() || model[value].role == Value::Role::Input ||
        model.annex.needs(value)) {
        return;
    }
    const NodeId producer = model[value].producer;
    if (!producer) {
        model.removeValue(value);
    } else if (constantOf(model, value)) {
        model.removeNodes({&producer, 1});
    }
}

void moveBefore(Model& model, NodeId node, NodeId follower) {
    if (node != follower) {
        std::vector<NodeId>& nodes = model.edit(model[node].graph).nodes;
        std::erase(nodes, node);
        nodes.insert(std::ranges::find(nodes, follower), node);
    }
}

void importDomain(Model& model, GraphId graph, const std::string& domain, std::int64_t version) {
    const GraphId root = rootOf(model, graph);
    if (opsetVersion(model, {}, domain) == 0 && !(domain.empty() && model.opsets.empty())) {
        model.opsets.push_back({domain, version});
    }
    const std::vector<Opset>& own = model[root].opsets;
    if (!own.empty() && std::ranges::find(own, domain, &Opset::domain) == own.end()) {
        model.edit(root).opsets.push_back({domain, opsetVersion(model, {}, domain)});
    }
}

GraphId rootOf(const Model& model, GraphId graph) {
    while (model[graph].owner) {
        graph = model[model[graph].owner].graph;
    }
    return graph;
}

} // namespace graphloupe::edits
