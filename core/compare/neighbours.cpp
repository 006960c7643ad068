#include "core/compare/neighbours.h"

#include "core/ir/traversal.h"

#include <unordered_set>

namespace graphloupe {
namespace {

constexpr std::size_t mostValuesPassed = 256;
// Only a broken model has a cycle, but that must end too.
constexpr int mostRecodings = 64;

std::vector<NodeId> nodesRunning(const Model& model, GraphId graph) {
    if (model[graph].owner || graph == model.entry) {
        return model[graph].owner ? std::vector{model[graph].owner} : std::vector<NodeId>();
    }
    std::vector<NodeId> callers;
    for (NodeId node{0}; node.index < model.nodeLimit(); ++node.index) {
        if (model.contains(node) && model[node].callee == graph) {
            callers.push_back(node);
        }
    }
    return callers;
}

} // namespace

ValueId recodingRoot(const RunNumbers& run, ValueId value) {
    for (int count = 0; count < mostRecodings && run.sourceOf(value); ++count) {
        value = run.sourceOf(value);
    }
    return value;
}

std::vector<NodeId> readersOf(const RunNumbers& run, ValueId value) {
    std::vector<NodeId> readers;
    std::vector<ValueId> forms{value};
    for (std::size_t i = 0; i < std::min(forms.size(), mostValuesPassed); ++i) {
        for (const Use use : run.model[forms[i]].uses) {
            const bool hasResult = use.node && !run.model[use.node].outputs.empty() && run.model[use.node].outputs[0];
            if (hasResult && run.sourceOf(run.model[use.node].outputs[0]) == forms[i]) {
                forms.push_back(run.model[use.node].outputs[0]);
            } else {
                readers.push_back(use.node);
            }
        }
    }
    return readers;
}

std::vector<ValueId> nearestBefore(const Model& model, ValueId value, const std::function<bool(ValueId)>& wanted) {
    std::vector<ValueId> found;
    std::vector<ValueId> passed{value};
    std::unordered_set<ValueId> seen{value};
    for (std::size_t i = 0; i < std::min(passed.size(), mostValuesPassed); ++i) {
        if (const NodeId node = model[passed[i]].producer) {
            for (const ValueId operand : model[node].inputs) {
                if (operand && seen.insert(operand).second) {
                    (wanted(operand) ? found : passed).push_back(operand);
                }
            }
        }
    }
    return found;
}

std::vector<ValueId> valuesAfter(const Model& model, const std::vector<ValueId>& starts, std::size_t most) {
    std::vector<ValueId> values = starts;
    const std::size_t limit = starts.size() + most;
    for (std::size_t i = 0; i < values.size() && values.size() < limit; ++i) {
        const std::span<const Use> uses = model[values[i]].uses;
        for (const Use use : uses.first(std::min(uses.size(), most))) {
            for (const ValueId result : use.node ? model[use.node].outputs : std::vector<ValueId>()) {
                if (result && values.size() < limit && std::ranges::count(values, result) == 0) {
                    values.push_back(result);
                }
            }
        }
    }
    return {values.begin() + std::ssize(starts), values.end()};
}

void markDependents(const Model& model, ValueId start, std::vector<bool>& reached) {
    std::vector<ValueId> pending{start};
    const auto reach = [&](const std::vector<ValueId>& values) {
        for (const ValueId value : values) {
            if (value && !reached[value.index]) {
                reached[value.index] = true;
                pending.push_back(value);
            }
        }
    };
    while (!pending.empty()) {
        const ValueId value = pending.back();
        pending.pop_back();
        for (const Use use : model[value].uses) {
            for (const NodeId node : use.node ? std::vector{use.node} : nodesRunning(model, use.graph)) {
                reach(model[node].outputs);
                for (const GraphId graph : subgraphs(model, node)) {
                    reach(model[graph].inputs);
                }
                if (use.node && model[node].callee) {
                    reach(model[model[node].callee].inputs);
                }
            }
        }
    }
}

} // namespace graphloupe
