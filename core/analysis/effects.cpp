#include "core/analysis/effects.h"

#include "core/ir/dialect.h"
#include "core/ir/traversal.h"

#include <algorithm>

namespace graphloupe {
namespace {

template <typename Test>
bool anyWithin(const Model& model, NodeId first, Test test) {
    std::vector<NodeId> pending{first};
    std::unordered_set<GraphId> seen;
    while (!pending.empty()) {
        const NodeId node = pending.back();
        pending.pop_back();
        if (test(node)) {
            return true;
        }
        std::vector<GraphId> graphs = subgraphs(model, node);
        graphs.push_back(model[node].callee);
        for (const GraphId graph : graphs) {
            if (model.contains(graph) && seen.insert(graph).second) {
                pending.insert(pending.end(), model[graph].nodes.begin(), model[graph].nodes.end());
            }
        }
    }
    return false;
}

bool isControl(const Model& model, NodeId node) {
    return model[node].callee || !subgraphs(model, node).empty();
}

std::vector<ValueId> inputsAt(const Node& node, const std::vector<std::size_t>& slots) {
    std::vector<ValueId> values;
    for (const std::size_t slot : slots) {
        if (slot < node.inputs.size() && node.inputs[slot]) {
            values.push_back(node.inputs[slot]);
        }
    }
    return values;
}

/// A block's parameters and results line up with its node's at their ends, since counters and conditions come first.
std::vector<ValueId> passedThroughBlocks(const Model& model, NodeId owner, std::size_t fromEnd) {
    std::vector<ValueId> sources;
    const auto take = [&](const std::vector<ValueId>& values) {
        if (fromEnd <= values.size()) {
            sources.push_back(values[values.size() - fromEnd]);
        }
    };
    take(model[owner].inputs);
    for (const GraphId block : subgraphs(model, owner)) {
        take(model[block].outputs);
    }
    return sources;
}

/// The values whose memory this one may share directly.
std::vector<ValueId> sharedWith(const Model& model, ValueId id) {
    const auto fromEnd = [&](const std::vector<ValueId>& values) {
        return values.end() - std::ranges::find(values, id);
    };
    const Value& value = model[id];
    const auto isLinked = [&](ValueId weight) { return model.dialect().sharesWrittenMemory(model[weight]); };
    if (value.role == Value::Role::Constant && isLinked(id)) {
        // No node shows which of these lie in one storage.
        std::vector<ValueId> weights;
        std::ranges::copy_if(model[value.graph].constants, std::back_inserter(weights), isLinked);
        return weights;
    }
    if (!value.producer) {
        const Graph& graph = model[value.graph];
        return value.role == Value::Role::Input && graph.owner
                   ? passedThroughBlocks(model, graph.owner, fromEnd(graph.inputs))
                   : std::vector<ValueId>();
    }
    const Node& node = model[value.producer];
    if (node.callee) {
        return node.inputs;
    }
    if (isControl(model, value.producer)) {
        return passedThroughBlocks(model, value.producer, fromEnd(node.outputs));
    }
    return inputsAt(node, model.dialect().effectsOf(model, value.producer).shared);
}

bool hasMemory(const Type& type) {
    return type.kind != Type::Kind::Int && type.kind != Type::Kind::Float && type.kind != Type::Kind::Bool &&
           type.kind != Type::Kind::None;
}

} // namespace

std::vector<ValueId> writtenValues(const Model& model, NodeId first) {
    std::vector<ValueId> written;
    std::vector<ValueId> arguments;
    anyWithin(model, first, [&](NodeId node) {
        std::ranges::copy(inputsAt(model[node], model.dialect().effectsOf(model, node).written),
                          std::back_inserter(written));
        if (model[node].callee) {
            std::ranges::copy(model[node].inputs, std::back_inserter(arguments));
        }
        return false;
    });
    // A function that writes at all may write to any of its arguments.
    if (!written.empty()) {
        written.insert(written.end(), arguments.begin(), arguments.end());
    }
    return written;
}

void addBases(const Model& model, std::vector<ValueId> values, ValueSet& bases, const ValueSet& limits) {
    while (!values.empty()) {
        const ValueId value = values.back();
        values.pop_back();
        if (value && hasMemory(model[value].type) && bases.insert(value).second && !limits.contains(value)) {
            std::ranges::copy(sharedWith(model, value), std::back_inserter(values));
        }
    }
}

bool hasEffects(const Model& model, NodeId first) {
    return anyWithin(model, first, [&](NodeId node) {
        return !isControl(model, node) && model.dialect().effectsOf(model, node).hasSideEffects;
    });
}

bool isRandom(const Model& model, NodeId first) {
    return anyWithin(model, first, [&](NodeId node) { return model.dialect().effectsOf(model, node).isRandom; });
}

} // namespace graphloupe
