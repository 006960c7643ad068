#include "core/workflows/suspect_inputs.h"

#include "core/analysis/signature.h"
#include "core/ir/traversal.h"
#include "core/workflows/input_binding.h"

#include <fmt/format.h>

#include <unordered_set>

namespace graphloupe {
namespace {

/// No input helps where the operator cannot run at all, or the model is broken.
bool isBeyondInputs(std::string_view failure) {
    return std::ranges::any_of(std::initializer_list<std::string_view>{"no kernel", "has no operator",
                                                                       "No Op registered", "cannot go past",
                                                                       "is never defined", "not in this"},
                               [&](std::string_view sign) { return failure.find(sign) != std::string_view::npos; });
}

std::unordered_set<ValueId> valuesBehind(const Model& model, NodeId node) {
    std::vector<ValueId> pending = dependencies(model, node);
    std::unordered_set<ValueId> values(pending.begin(), pending.end());
    std::unordered_set<NodeId> visited;
    while (!pending.empty()) {
        const NodeId producer = model[pending.back()].producer;
        pending.pop_back();
        if (producer && visited.insert(producer).second) {
            std::ranges::copy_if(dependencies(model, producer), std::back_inserter(pending),
                                 [&](ValueId value) { return values.insert(value).second; });
        }
    }
    return values;
}

} // namespace

std::string suspectInputsText(const Model& model, const RunState& state) {
    const bool hasFailed = state.status == RunStatus::Failed && !isBeyondInputs(state.message);
    const bool hasBadNumbers = state.status == RunStatus::Paused && state.breakpoint >= 0 && state.isAfterNode;
    if (state.generatedInputs.empty() || (!hasFailed && !hasBadNumbers) || (!state.node && state.value)) {
        return {};
    }
    // Within a loop or a call, what counts is the node of the entry graph. A whole run may name no node.
    const NodeId node = state.stack.empty() ? state.node : state.stack.back().node;
    const bool isPlaced = model.contains(node) && model[node].graph == model.entry;
    const std::unordered_set<ValueId> behind = isPlaced ? valuesBehind(model, node) : std::unordered_set<ValueId>();
    std::vector<std::string> names;
    for (const ValueId input : state.generatedInputs) {
        if (model.contains(input) && (!isPlaced || behind.contains(input))) {
            names.push_back(model[input].name);
        }
    }
    return names.empty() ? ""
                         : fmt::format("the generated input{} {} may be the cause", names.size() == 1 ? "" : "s",
                                       namesText(names));
}

std::string withSuspectInputs(const std::string& failure, const Model& model, const RunSetup& setup) {
    RunState state{.status = RunStatus::Failed, .message = failure, .generatedInputs = dataInputs(model)};
    std::erase_if(state.generatedInputs, [&](ValueId input) { return givenInput(model, input, setup); });
    const std::string suspects = suspectInputsText(model, state);
    return suspects.empty() ? failure : fmt::format("{}; {}", failure, suspects);
}

} // namespace graphloupe
