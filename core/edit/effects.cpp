#include "core/edit/effects.h"

#include "core/ir/traversal.h"

#include <algorithm>
#include <unordered_set>

namespace graphloupe::edits {
namespace {

constexpr auto mutators = std::to_array<std::string_view>(
    {"append", "extend", "insert", "pop", "popitem", "clear", "remove", "reverse", "sort", "update", "setdefault",
     "_set_item", "Delete", "SetAttr", "__iand__", "__ior__", "__ixor__", "__ilshift__", "__irshift__"});
constexpr auto unknowns = std::to_array<std::string_view>(
    {"CallMethod", "CallFunction", "PythonOp", "fork", "wait", "Enter", "Exit", "batch_norm", "instance_norm"});
constexpr auto randomParts =
    std::to_array<std::string_view>({"rand", "Rand", "ernoulli", "ultinomial", "ropout", "normal_", "uniform",
                                     "Uniform", "StandardNormal", "poisson", "empty"});

/// `add_` of `aten::add_` and of `torch.aten.add_.Tensor`. Empty outside the namespaces that we know.
std::string_view torchName(std::string_view op) {
    for (const std::string_view space :
         {"aten::", "prim::", "onnx::", "onnx.", "torch.aten.", "torch.prim.", "torch.constant.", "torch.vtensor."}) {
        if (op.starts_with(space)) {
            op.remove_prefix(space.size());
            return op.substr(0, op.find('.'));
        }
    }
    return {};
}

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

} // namespace

bool mutatesOperand(const Model& model, NodeId node) {
    const std::string_view name = isTorch(model) ? torchName(model[node].op) : std::string_view();
    return (name.ends_with('_') && !name.ends_with("__")) || std::ranges::find(mutators, name) != mutators.end();
}

bool hasEffects(const Model& model, NodeId first) {
    return isTorch(model) && anyWithin(model, first, [&](NodeId id) {
               const Node& node = model[id];
               const std::string_view name = torchName(node.op);
               const bool isControl = node.callee || !subgraphs(model, id).empty();
               return !isControl && (name.empty() || node.outputs.empty() || mutatesOperand(model, id) ||
                                     std::ranges::find(unknowns, name) != unknowns.end());
           });
}

bool isRandom(const Model& model, NodeId first) {
    return anyWithin(model, first, [&](NodeId id) {
        const std::string& op = model[id].op;
        return torchName(op) == "normal" ||
               std::ranges::any_of(randomParts, [&](std::string_view part) { return op.find(part) != op.npos; });
    });
}

} // namespace graphloupe::edits
