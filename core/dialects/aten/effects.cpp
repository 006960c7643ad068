#include "core/dialects/aten/effects.h"

#include "core/dialects/aten/schemas/running_statistics.h"
#include "core/dialects/aten/schemas/torch_names.h"
#include "core/dialects/aten/schemas/torch_schemas.h"
#include "core/dialects/aten/schemas/vmap_calls.h"
#include "core/dialects/onnx/schemas.h"
#include "core/formats/torch_export/notes.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <array>
#include <numeric>

namespace graphloupe::aten {
namespace {

/// Their results may share any operand's memory, though no schema says so.
constexpr auto sharingAll = std::to_array<std::string_view>(
    {"ListConstruct", "TupleConstruct", "DictConstruct", "ListUnpack", "TupleUnpack", "TupleIndex", "TupleSlice",
     "ConstantChunk", "unchecked_cast", "derefine", "tensor_static_info_cast", "type_as", "dropout", "feature_dropout",
     "values", "items"});
/// They run code that the graph does not show.
constexpr auto opaque =
    std::to_array<std::string_view>({"CallMethod", "CallFunction", "PythonOp", "fork", "wait", "Enter", "Exit"});
/// Their results are whatever the memory held, which no tag tells.
constexpr auto uninitialised = std::to_array<std::string_view>(
    {"empty", "empty_like", "empty_permuted", "empty_quantized", "empty_strided", "new_empty", "new_empty_strided",
     "_empty_affine_quantized", "_empty_per_channel_affine_quantized"});
bool isListed(std::span<const std::string_view> names, const Node& node) {
    return std::ranges::count(names, bareOperator(node.op)) > 0;
}

bool mayTrain(const Model& model, const Node& node, const RunningStatistics& statistics) {
    const Datum* isTraining = statistics.training ? constantOf(model, node.inputs[*statistics.training]) : nullptr;
    return !isTraining || !isTraining->isNumber() || isTraining->asFloat() != 0;
}

/// For an operator that libtorch's registry lacks.
TorchAliasing guessAliasing(const Node& node) {
    const std::string_view name = bareOperator(node.op);
    if (name == "SetAttr" || (name.ends_with('_') && !name.ends_with("__"))) {
        return {{0}, {0}};
    }
    return name == "overwrite" ? TorchAliasing{{1}, {1}} : TorchAliasing{};
}

bool isOfKnownKind(const Model& model, const Node& node) {
    const std::string name = torchName(node.op).op;
    return name.starts_with("aten::") || name.starts_with("prim::") || embeddedOnnxOperator(node.op) ||
           (node.outputs.size() == 1 && constantOf(model, node.outputs[0]));
}

/// A higher-order operator hands its operands to its graphs, so what those write may be any of them.
bool graphsWrite(const Model& model, NodeId owner) {
    return std::ranges::any_of(subgraphs(model, owner), [&](GraphId graph) {
        return std::ranges::any_of(model[graph].nodes,
                                   [&](NodeId node) { return !effectsOf(model, node).written.empty(); });
    });
}

bool isRandom(const Node& node) {
    if (const std::optional<std::string_view> op = embeddedOnnxOperator(node.op)) {
        return drawsRandom({.op = std::string(*op), .inputs = node.inputs});
    }
    return isSeededTorchOperator(node) || isListed(uninitialised, node);
}

} // namespace

NodeEffects effectsOf(const Model& model, NodeId id) {
    const Node& node = model[id];
    const TorchAliasing* annotated = torchAliasingOf(model, id);
    const TorchAliasing aliasing = annotated ? *annotated : guessAliasing(node);
    NodeEffects effects{.isRandom = isRandom(node), .written = aliasing.written, .shared = aliasing.shared};
    if (const std::optional<RunningStatistics> statistics = runningStatisticsOf(node)) {
        std::erase(effects.written, statistics->mean);
        std::erase(effects.written, statistics->variance);
        if (mayTrain(model, node, *statistics)) {
            effects.written.insert(effects.written.begin(), {statistics->mean, statistics->variance});
        }
    }
    // An archive keeps the attributes that are assigned to in a constant object.
    const bool readsField = node.op == "prim::GetAttr" && !node.inputs.empty() && constantOf(model, node.inputs[0]);
    const bool isHigherOrder = fx::isHigherOrder(node);
    if (isListed(sharingAll, node) || readsField || isHigherOrder || vmapCallOf(node.op) != VmapCall::None) {
        effects.shared.resize(node.inputs.size());
        std::iota(effects.shared.begin(), effects.shared.end(), 0);
    }
    if (isHigherOrder && graphsWrite(model, id)) {
        effects.written = effects.shared;
    }
    effects.hasSideEffects =
        !isOfKnownKind(model, node) || node.outputs.empty() || isListed(opaque, node) || !effects.written.empty();
    // Of an ATen operator from another release, nobody can tell whether it is random.
    effects.isFoldable =
        (annotated || !torchName(node.op).op.starts_with("aten::")) && fx::autocastsAround(model, node).empty();
    return effects;
}

} // namespace graphloupe::aten
