#include "core/analysis/effects.h"
#include "core/edit/constants.h"
#include "core/edit/editor.h"
#include "core/edit/operations.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"

#include <unordered_set>
#include <utility>

namespace graphloupe::edits {
namespace {

/// Also takes their results from the model's outputs.
void addDependents(Model& model, std::vector<NodeId>& nodes) {
    std::unordered_set<NodeId> doomed(nodes.begin(), nodes.end());
    bool losesOutput = false;
    for (std::size_t next = 0; next < nodes.size(); ++next) {
        const Node& node = model[nodes[next]];
        for (const ValueId output : node.outputs) {
            for (const Use use : output ? std::span(model[output].uses) : std::span<const Use>()) {
                losesOutput |= !use.node && use.graph == model.entry;
                const NodeId user = ancestorIn(model, use.node ? use.node : model[use.graph].owner, node.graph);
                if (user && doomed.insert(user).second) {
                    nodes.push_back(user);
                }
            }
        }
    }
    // A nested graph's outputs are its owner's business: there they stay, flagged as undefined.
    if (losesOutput) {
        std::vector<ValueId> outputs = model[model.entry].outputs;
        std::erase_if(outputs, [&](ValueId value) { return value && doomed.contains(model[value].producer); });
        model.setOutputs(model.entry, std::move(outputs));
    }
}

/// A constant node, a list of constants, or a node that fetches a weight, such as `prim::GetAttr`.
bool onlySuppliesConstant(const Model& model, NodeId id) {
    const Node& node = model[id];
    const OperatorRole role = traitsOf(model, node).role;
    const bool fetches = role == OperatorRole::GetField || role == OperatorRole::LoadWeight;
    return node.outputs.size() == 1 && (isFixed(model, node.outputs[0]) || (fetches && !hasEffects(model, id)));
}

void removeUnusedConstants(Editor& editor, const Model& model, std::vector<ValueId> values) {
    while (!values.empty()) {
        std::set<NodeId> nodes;
        for (const ValueId value : std::exchange(values, {})) {
            if (!model.contains(value) || !model[value].uses.empty() || model.annex.needs(value)) {
                continue;
            }
            const NodeId producer = model[value].producer;
            if (model[value].role == Value::Role::Constant) {
                editor.removeValue(value);
            } else if (producer && onlySuppliesConstant(model, producer) && nodes.insert(producer).second) {
                std::ranges::copy(model[producer].inputs, std::back_inserter(values));
            }
        }
        editor.removeNodes(std::vector(nodes.begin(), nodes.end()));
    }
}

} // namespace

void applyDelete(Entry& entry) {
    std::vector<NodeId> nodes = entry.nodes();
    if (entry.flag("dependents")) {
        addDependents(entry.model, nodes);
    }
    if (entry.flag("constants") || !entry.has("constants")) {
        for (const NodeId node : nodes) {
            std::ranges::copy(dependencies(entry.model, node), std::back_inserter(entry.script.leftOperands));
        }
    }
    entry.editor.removeNodes(nodes);
    if (entry.flag("constants")) {
        removeLeftConstants(entry.model, entry.script);
    }
}

void removeLeftConstants(Model& model, ScriptState& script) {
    removeUnusedConstants(script.editor, model, std::exchange(script.leftOperands, {}));
}

} // namespace graphloupe::edits
