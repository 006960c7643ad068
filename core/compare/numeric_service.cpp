#include "core/base/error.h"
#include "core/compare/numeric_request.h"
#include "core/ir/elements.h"
#include "core/ir/wire.h"

#include <algorithm>
#include <unordered_set>

namespace graphloupe {
namespace {

BackEndRun runSide(const Snapshot& model, const NumericRequest::Side& side, const ProviderFactory& providers,
                   StandIns standIns = {}) {
    return backEndFor(*model, side.backEnd).run({model, side.setup, providers, side.stopBefore, std::move(standIns)});
}

RunOutcome countedOutcome(const BackEndRun& run, const std::vector<ValuePair>& pairs, ValueId ValuePair::* side) {
    std::unordered_set<ValueId> unpaired(run.values.computed.begin(), run.values.computed.end());
    for (const ValuePair& pair : pairs) {
        unpaired.erase(pair.*side);
    }
    RunOutcome outcome = run.outcome;
    outcome.computedValues = run.values.computed.size();
    outcome.unpairedValues = unpaired.size();
    return outcome;
}

/// Of a run that has finished.
std::vector<OutputPart> outputsOf(const RunValuesOf& values) {
    std::vector<Datum> data;
    for (const ValueId output : values.model[values.model.entry].outputs) {
        data.push_back(values.fetch(output).value_or(Datum()));
    }
    return outputParts(values.model, data);
}

/// Runs B again, each node on A's values, and measures the same pairs anew.
void isolate(const Snapshot& model, const NumericRequest& request, const ProviderFactory& factory, const BackEndRun& a,
             std::vector<ValuePair>& pairs) {
    std::unordered_map<ValueId, ValueId> partners;
    for (const ValuePair& pair : pairs) {
        if (!pair.isDoubtful && pair.error.comparable) {
            partners[pair.b] = pair.a;
        }
    }
    const StandIns standIns = [&](ValueId operand, const Datum& own) -> std::optional<Datum> {
        const auto partner = partners.find(operand);
        const auto reference =
            partner == partners.end() || !own.isTensor() ? std::nullopt : a.values.fetch(partner->second);
        return reference && reference->isTensor() ? std::optional(standIn(*reference, own.type())) : std::nullopt;
    };
    const BackEndRun b = runSide(model, request.b, factory, standIns);
    std::erase_if(pairs, [&](ValuePair& pair) {
        const std::optional<Datum> datum = b.values.fetch(pair.b);
        if (datum) {
            pair.error = measureError(a.values.fetch(pair.a).value(), *datum, request.options.tolerance);
            pair.isDoubtful &= !pair.error.withinTolerance;
        }
        return !datum;
    });
}

} // namespace

Datum standIn(const Datum& reference, const Type& own) {
    Tensor tensor = castTensor(reference.tensor(), own.dtype).loaded();
    if (const auto sizes = own.fixedSizes(); sizes && elementCount(*sizes) == tensor.elementCount()) {
        tensor.sizes = *sizes;
    }
    return Datum::ofTensor(std::move(tensor));
}

std::string serveComparison(std::string_view message, const ProviderFactory& factory) {
    const auto request = WireReader(message).next<NumericRequest>();
    const Snapshot modelOfA = std::make_shared<const Model>(request.a.model);
    const Snapshot modelOfB = std::make_shared<const Model>(request.b.model);
    const BackEndRun a = runSide(modelOfA, request.a, factory);
    NumericComparison comparison;
    {
        const BackEndRun b = runSide(modelOfB, request.b, factory);
        comparison.pairs = choosePairs(a.values, b.values, request.candidates, request.options.tolerance);
        comparison.a = countedOutcome(a, comparison.pairs, &ValuePair::a);
        comparison.b = countedOutcome(b, comparison.pairs, &ValuePair::b);
        if (comparison.a.finished && comparison.b.finished) {
            comparison.outputs = compareOutputs(outputsOf(a.values), outputsOf(b.values), request.options.tolerance,
                                                request.options.corrections);
        }
    }
    // Other numbers in an output are news only where no pair shows them, and isolation asks about single nodes.
    if (comparison.firstDivergence() || request.options.isolated) {
        std::erase_if(comparison.outputs,
                      [](const OutputFinding& finding) { return finding.kind == OutputFinding::Kind::OtherValues; });
    }
    if (request.options.isolated) {
        isolate(modelOfB, request, factory, a, comparison.pairs);
    }
    WireWriter writer;
    writer(comparison);
    return writer.take();
}

} // namespace graphloupe
