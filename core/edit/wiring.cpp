#include "core/edit/wiring.h"

#include "core/analysis/effects.h"
#include "core/ir/dialect.h"
#include "core/ir/list_search.h"
#include "core/ir/lookup.h"

#include <algorithm>
#include <utility>

namespace graphloupe::edits {

void replaceUses(Model& model, ValueId from, ValueId to) {
    // Taken away at once, since each redirection would otherwise shift the rest of the list.
    for (const Use use : from == to ? std::vector<Use>() : std::exchange(model.edit(from).uses, {})) {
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

void detach(Model& model, ValueId value, NameSupply& names) {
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
        eraseFromList(nodes, node);
        nodes.insert(findInList(nodes, follower), node);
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
