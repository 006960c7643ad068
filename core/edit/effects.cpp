#include "core/edit/effects.h"

#include "core/analysis/operator_kind.h"
#include "core/analysis/torch_names.h"
#include "core/analysis/torch_schemas.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <algorithm>

namespace graphloupe::edits {
namespace {

/// Their results may share any input's memory, though no schema says so.
constexpr std::string_view sharingAll =
    "ListConstruct TupleConstruct DictConstruct ListUnpack TupleUnpack TupleIndex TupleSlice ConstantChunk "
    "unchecked_cast derefine tensor_static_info_cast type_as dropout feature_dropout values items";
constexpr std::string_view opaque = "CallMethod CallFunction PythonOp fork wait Enter Exit";
constexpr auto randomParts =
    std::to_array<std::string_view>({"rand", "Rand", "ernoulli", "ultinomial", "ropout", "normal_", "uniform",
                                     "Uniform", "StandardNormal", "poisson", "empty"});

bool isTorch(const Model& model) {
    return model.family() == Family::TorchScript || model.family() == Family::TorchMlir;
}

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

/// In training the normalisations update their running statistics, which their schemas do not tell.
bool updatesStatistics(const Model& model, const Node& node) {
    if (!isAmong(bareOperator(node.op), "batch_norm native_batch_norm instance_norm") || node.inputs.size() < 6) {
        return false;
    }
    const Datum* isTraining = constantOf(model, node.inputs[5]);
    return !isTraining || !isTraining->isNumber() || isTraining->asFloat() != 0;
}

/// By the operator itself, not by the nodes within it.
std::vector<ValueId> ownWrites(const Model& model, NodeId id) {
    const Node& node = model[id];
    if (!isTorch(model)) {
        return model.family() == Family::MindSpore && node.op.find("Assign") != std::string::npos
                   ? inputsAt(node, {0})
                   : std::vector<ValueId>();
    }
    if (updatesStatistics(model, node)) {
        return inputsAt(node, {3, 4});
    }
    if (const TorchAliasing* aliasing = torchAliasingOf(model, id)) {
        return inputsAt(node, aliasing->written);
    }
    const std::string_view name = bareOperator(node.op);
    const bool writesFirst = name == "SetAttr" || (name.ends_with('_') && !name.ends_with("__"));
    return writesFirst ? inputsAt(node, {0}) : name == "overwrite" ? inputsAt(node, {1}) : std::vector<ValueId>();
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
    if (!value.producer) {
        const Graph& graph = model[value.graph];
        return value.role == Value::Role::Input && graph.owner
                   ? passedThroughBlocks(model, graph.owner, fromEnd(graph.inputs))
                   : std::vector<ValueId>();
    }
    const Node& node = model[value.producer];
    if (!isTorch(model)) {
        return inputsAt(node, {0});
    }
    if (node.callee || isAmong(bareOperator(node.op), sharingAll)) {
        return node.inputs;
    }
    if (isControl(model, value.producer)) {
        return passedThroughBlocks(model, value.producer, fromEnd(node.outputs));
    }
    const TorchAliasing* aliasing = torchAliasingOf(model, value.producer);
    return aliasing ? inputsAt(node, aliasing->shared) : ownWrites(model, value.producer);
}

bool hasMemory(const Type& type) {
    return type.kind != Type::Kind::Int && type.kind != Type::Kind::Float && type.kind != Type::Kind::Bool &&
           type.kind != Type::Kind::None;
}

bool isKnownToBePure(const Model& model, NodeId id) {
    const Node& node = model[id];
    const std::string name = torchName(node.op).op;
    const bool isKnown = name.starts_with("aten::") || name.starts_with("prim::") || embeddedOnnxOperator(node.op) ||
                         (node.outputs.size() == 1 && constantOf(model, node.outputs[0]));
    return isKnown && !node.outputs.empty() && !isAmong(bareOperator(node.op), opaque) && ownWrites(model, id).empty();
}

} // namespace

std::vector<ValueId> writtenValues(const Model& model, NodeId first) {
    std::vector<ValueId> written;
    std::vector<ValueId> arguments;
    anyWithin(model, first, [&](NodeId node) {
        std::ranges::copy(ownWrites(model, node), std::back_inserter(written));
        if (model[node].callee && isTorch(model)) {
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
    return isTorch(model) && anyWithin(model, first, [&](NodeId node) {
               return !isControl(model, node) && !isKnownToBePure(model, node);
           });
}

bool isRandom(const Model& model, NodeId first) {
    return anyWithin(model, first, [&](NodeId id) {
        const std::string& op = model[id].op;
        return bareOperator(op) == "normal" ||
               std::ranges::any_of(randomParts, [&](std::string_view part) { return op.find(part) != op.npos; });
    });
}

} // namespace graphloupe::edits
