#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/editor.h"
#include "core/edit/operations.h"
#include "core/edit/wiring.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

#include <unordered_set>

namespace graphloupe::edits {
namespace {

using NodeSet = std::unordered_set<NodeId>;

/// Whether it is one of them, or lies in one.
bool isGoing(const Model& model, NodeId node, const NodeSet& bypassed) {
    while (node && !bypassed.contains(node)) {
        node = model[model[node].graph].owner;
    }
    return bool(node);
}

ValueId passedThrough(Entry& entry, NodeId node) {
    const Model& model = entry.model;
    const std::vector<ValueId>& inputs = model[node].inputs;
    ValueId source;
    if (entry.has("input")) {
        source = valueIn(model, {node, {}, static_cast<std::uint32_t>(entry.inputSlot(node))});
    } else if (!inputs.empty()) {
        const auto computed =
            std::ranges::find_if(inputs, [&](ValueId value) { return value && !isFixed(model, value); });
        source = computed == inputs.end() ? inputs[0] : *computed;
    }
    if (!source || model[source].producer == node) {
        fail("node '{}' has no input to pass through", printable(nodeLabel(model, node)));
    }
    return source;
}

/// The result of the node that is in use.
ValueId bypassedResult(const Model& model, NodeId node, const NodeSet& bypassed) {
    std::vector<ValueId> used = model[node].outputs;
    const auto isGone = [&](Use use) { return isGoing(model, use.node ? use.node : model[use.graph].owner, bypassed); };
    std::erase_if(used, [&](ValueId value) { return !value || std::ranges::all_of(model[value].uses, isGone); });
    if (used.size() > 1 || (used.size() == 1 && used[0] != model[node].outputs[0])) {
        fail("node '{}' cannot be bypassed while its output '{}' is in use", printable(nodeLabel(model, node)),
             printable(model[used.back()].name));
    }
    return used.empty() ? ValueId() : used[0];
}

/// Leaves the node in its graph, with results that nothing needs.
void wireAround(Entry& entry, NodeId node, const NodeSet& bypassed) {
    Model& model = entry.model;
    const ValueId source = passedThrough(entry, node);
    const ValueId result = bypassedResult(model, node, bypassed);
    const GraphId graph = model[node].graph;
    // The graph's outputs keep their names: the source's producer defines the output itself, or a node that only
    // renames.
    if (!result || !isGraphOutput(model, result)) {
        if (result) {
            replaceUses(model, result, source);
        }
    } else if (model[source].producer && model[source].graph == graph && !isGraphOutput(model, source) &&
               (conventionsOf(model).infersTypes || model[source].type == model[result].type)) {
        model.undefine(result);
        replaceResult(model, source, result);
        replaceUses(model, source, result);
        entry.editor.removeValue(source);
    } else if (outputsGoByName(model)) {
        model.undefine(result);
        entry.editor.order.addBefore(node, [&] { return addRenaming(model, graph, source, result); });
    } else {
        replaceUses(model, result, source);
    }
}

void removeBypassed(Entry& entry, std::span<const NodeId> nodes) {
    entry.editor.removeNodes(nodes);
    for (const NodeId node : nodes) {
        for (const ValueId input : std::vector(entry.model[node].inputs)) {
            entry.editor.removeIfUnused(input);
        }
    }
}

} // namespace

void applyBypass(Entry& entry) {
    const NodeId node = entry.node();
    wireAround(entry, node, {});
    removeBypassed(entry, {&node, 1});
}

// They are removed together, which takes one sweep of the graph.
void bypassEach(Entry& entry, std::span<const NodeId> nodes) {
    NodeSet bypassed;
    for (const NodeId node : nodes) {
        entry.progress.throwIfCancelled();
        const std::string label = nodeLabel(entry.model, node);
        try {
            if (!isGoing(entry.model, node, bypassed)) {
                wireAround(entry, node, bypassed);
                bypassed.insert(node);
            }
        } catch (const Error& error) {
            fail("at node '{}': {}", printable(label), error.what());
        }
    }
    removeBypassed(entry, nodes);
}

} // namespace graphloupe::edits
