#include "core/compare/numeric.h"

#include "core/base/error.h"
#include "core/base/worker_service.h"
#include "core/compare/numeric_request.h"
#include "core/ir/wire.h"
#include "core/run/blocking_run.h"

#include <algorithm>

namespace graphloupe {
namespace {

NumericComparison ask(const NumericRequest& request, Progress& progress) {
    WireWriter writer;
    writer(request);
    return WireReader(askWorker(compareService, writer.take(), progress)).next<NumericComparison>();
}

/// A run by itself survives the death of its worker, and tells the node.
RunState runAlone(const ComparedModel& side, Progress& progress) {
    const Model& model = *side.model;
    if (const BackEnd& backEnd = backEndFor(model, side.backEnd); backEnd.givesOnlyOutputs) {
        const RunOutcome outcome = runOrCrashOn(backEnd, model, side.setup, progress).outcome;
        return {.status = outcome.finished ? RunStatus::Finished : RunStatus::Failed,
                .node = outcome.node,
                .message = outcome.message,
                .stack = {{model.entry, model[model.entry].nodes.empty() ? NodeId() : model[model.entry].nodes[0]}}};
    }
    return BlockingRun(side.model, side.setup, progress).resume();
}

NodeId failedNodeOfEntry(const RunState& state) {
    return state.status == RunStatus::Failed && !state.stack.empty() ? state.stack.back().node : NodeId();
}

void noteFailure(const RunState& state, RunOutcome& outcome) {
    if (state.status == RunStatus::Failed) {
        outcome.node = state.node;
        outcome.message = state.message;
    }
}

void requireInnerValues(const BackEnd& a, const BackEnd& b, const NumericOptions& options) {
    const std::string_view task = options.ranks ? "rank layers" : "isolate nodes";
    if (options.outputsOnly) {
        fail("it takes more than the outputs to {}", task);
    }
    const auto showsValues = [](const BackEnd& backEnd) { return backEnd.canIsolate || backEnd.isRecording; };
    if (!showsValues(a) || !showsValues(b) || (!a.canIsolate && !b.canIsolate)) {
        fail("the back end {} cannot {}", showsValues(b) ? a.name : b.name, task);
    }
}

bool isSameModel(const Model& a, const Model& b) {
    return &a == &b || (!a.path.empty() && a.path == b.path && a.valueLimit() == b.valueLimit());
}

} // namespace

const ValuePair* NumericComparison::firstDivergence() const {
    const auto found = std::ranges::find_if(pairs, &ValuePair::diverges);
    return found == pairs.end() ? nullptr : &*found;
}

bool NumericComparison::showsDifference() const {
    return firstDivergence() || !a.finished || !b.finished ||
           std::ranges::any_of(outputs, &OutputFinding::isDifference);
}

NumericComparison compareRuns(const ComparedModel& a, const ComparedModel& b, const Matching& matching,
                              const NumericOptions& options, Progress& progress) {
    const BackEnd& ofA = backEndFor(*a.model, a.backEnd);
    const BackEnd& ofB = backEndFor(*b.model, b.backEnd);
    if (options.isolated || options.ranks) {
        requireInnerValues(ofA, ofB, options);
    }
    NumericRequest request{{*a.model, a.setup, a.backEnd},
                           {*b.model, b.setup, b.backEnd},
                           candidatePairs(*a.model, *b.model, matching),
                           options,
                           ofA.isRecording || ofB.isRecording || (&ofA != &ofB && isSameModel(*a.model, *b.model))};
    for (const ValueId input : (*b.model)[b.model->entry].inputs) {
        if (const ValueId partner = matching.values.inA(input)) {
            request.candidates.push_back({partner, input});
        }
    }
    for (const auto& [inA, inB] : options.corrections) {
        request.candidates.push_back({inA, inB, Evidence::User, true});
    }

    request.a.setup.memory = request.b.setup.memory = std::max<std::uint64_t>(memoryBudget(a.setup) / 2, 1);
    try {
        return ask(request, progress);
    } catch (const Error&) {
        const RunState aloneA = runAlone(a, progress);
        const RunState aloneB = runAlone(b, progress);
        request.a.stopBefore = failedNodeOfEntry(aloneA);
        request.b.stopBefore = failedNodeOfEntry(aloneB);
        if (!request.a.stopBefore && !request.b.stopBefore) {
            throw;
        }
        NumericComparison comparison = ask(request, progress);
        noteFailure(aloneA, comparison.a);
        noteFailure(aloneB, comparison.b);
        return comparison;
    }
}

} // namespace graphloupe
