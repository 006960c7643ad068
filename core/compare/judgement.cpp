#include "core/compare/judgement.h"

#include "core/compare/module_edges.h"
#include "core/compare/neighbours.h"
#include "core/compare/rounding_probe.h"
#include "core/compare/tensor_pieces.h"

#include <cmath>
#include <ranges>

namespace graphloupe {
namespace {

// A value of few elements needs several, for chance may move it little.
constexpr int mostProbeRuns = 4;
// In decibels: an error of half the value is no rounding any more, however it came about.
constexpr double ruinedSnr = 6;
// One of fewer elements may be near 0 by chance.
constexpr std::int64_t fewestToBeRuined = 8;

struct Suspect {
    ValuePair* pair;
    OwnError own;
    /// From the probes of A and of B.
    std::array<Spread, 2> spreads;

    Spread spread() const {
        return {spreads[0].squares + spreads[1].squares, std::max(spreads[0].count, spreads[1].count),
                spreads[0].largest + spreads[1].largest};
    }
    bool isOpen() const { return !own.isCertain && !own.isExplainedBy(spread()); }
};

/// Unlike a device, the module that a model was exported from has not had its weights rounded.
bool isRecordingOfModules(const ComparedRun& run) {
    const auto isOfModule = [&](ValueId value) { return isModuleTensorName(run.model()[value].name); };
    return run.backEnd().isRecording && std::ranges::any_of(run.numbers().values.computed, isOfModule);
}

RoundingProbe::Options probeOptions(const Judging& judging, bool ofB) {
    std::unordered_set<ValueId> known;
    for (const ValuePair& pair : judging.isolation.fedPairs()) {
        known.insert(ofB ? pair.b : pair.a);
    }
    const ComparedRun& other = ofB ? judging.a : judging.b;
    const bool onlyOtherIsNarrow = (ofB ? judging.b : judging.a).narrowFloat() == DType::Unknown;
    return {.isKnown = [known = std::move(known)](ValueId value) { return known.contains(value); },
            .sharesRounding = judging.isSameModel && !isRecordingOfModules(other),
            .roundsKnown = isRecordingOfModules(other),
            .assumedFloat = judging.isSameModel && onlyOtherIsNarrow ? other.narrowFloat() : DType::Unknown,
            .tolerance = judging.floor};
}

void probe(const Judging& judging, std::vector<Suspect>& suspects) {
    const auto needsMore = [&] {
        return std::ranges::any_of(suspects,
                                   [](const Suspect& each) { return !each.pair->isDoubtful && each.isOpen(); });
    };
    if (std::ranges::none_of(suspects, &Suspect::isOpen)) {
        return;
    }
    std::array<std::optional<RoundingProbe>, 2> probes;
    // One model is probed once, on the side that has shown all its values.
    const bool onlyB = judging.isSameModel && !judging.a.backEnd().canIsolate;
    if (judging.isSameModel ? !onlyB : judging.a.isCoarse()) {
        probes[0].emplace(judging.a, probeOptions(judging, false));
    }
    if (judging.isSameModel ? onlyB : judging.b.isCoarse()) {
        probes[1].emplace(judging.b, probeOptions(judging, true));
    }
    for (int runs = 0; runs < mostProbeRuns && (runs == 0 || needsMore()); ++runs) {
        judging.report(static_cast<double>(runs) / mostProbeRuns);
        for (std::optional<RoundingProbe>& each : probes) {
            if (each) {
                each->run();
            }
        }
        for (Suspect& suspect : suspects | std::views::filter(&Suspect::isOpen)) {
            for (const bool ofB : {false, true}) {
                if (probes[ofB]) {
                    probes[ofB]->addSpread(ofB ? suspect.pair->refInB() : suspect.pair->refInA(), suspect.spreads[ofB]);
                }
            }
        }
    }
}

/// Rounding moves a dequantised value by whole steps. One between the steps was quantised with another scale.
bool liesBetweenSteps(const Judging& judging, const ValuePair& pair, const NodeResults& results) {
    const RunNumbers& numbers = (judging.a.backEnd().canIsolate ? judging.a : judging.b).numbers();
    const std::optional<StoredNumbers> codes = numbers.read({numbers.sourceOf(pair.a)});
    const double step = codes && codes->precision().relativeStep == 0 ? codes->precision().step : 0;
    const auto isOnSteps = [&](const Datum& datum) {
        bool isOn = true;
        forEachElement(std::array{datum.tensor()}, [&](double number) {
            isOn &= std::abs(std::remainder(number, step)) <= step / 10 + judging.floor.relative * std::abs(number);
        });
        return isOn;
    };
    return step > 0 && results.reference.isTensor() && results.actual.isTensor() &&
           isOnSteps(results.reference) != isOnSteps(results.actual);
}

bool isRuined(const RunPair& runs, const ValuePair& pair) {
    if (pair.isDoubtful || pair.fault.kind != Fault::Kind::Inherited || pair.error.snr >= ruinedSnr) {
        return false;
    }
    const auto numbers = runs.numbersOf(pair);
    return numbers && numbers->first.isTensor() && isFloat(numbers->first.tensor().dtype) &&
           numbers->first.tensor().elementCount() >= fewestToBeRuined;
}

/// Blames the first ruined value from which a ruined output comes.
void blameLostPrecision(const RunPair& runs, std::vector<ValuePair>& occurrences) {
    const Model& b = runs.b.model;
    const auto ruinedOutput = std::ranges::find_if(occurrences, [&](const ValuePair& pair) {
        return std::ranges::count(b[b.entry].outputs, pair.b) > 0 && isRuined(runs, pair);
    });
    if (ruinedOutput == occurrences.end()) {
        return;
    }
    std::vector<bool> reached(b.valueLimit());
    for (ValuePair& pair : occurrences) {
        if (isRuined(runs, pair)) {
            markDependents(b, pair.b, reached);
            if (reached[ruinedOutput->b.index] || pair.b == ruinedOutput->b) {
                pair.fault = {Fault::Kind::LostPrecision};
                pair.error.withinTolerance = false;
                return;
            }
        }
    }
}

} // namespace

void judgeByPrecision(const Judging& judging, std::vector<ValuePair>& occurrences) {
    std::vector<Suspect> suspects;
    for (ValuePair& pair : occurrences) {
        if (!pair.error.withinTolerance && pair.error.comparable) {
            // The run on B's values may have failed, where those are far off.
            const std::optional<NodeResults> results = judging.isolation.resultsOf(pair);
            OwnError own = results ? measureOwnError(*results, judging.floor) : OwnError();
            // A device may well keep a value unrounded.
            if (results && judging.isSameModel && !judging.a.backEnd().isRecording &&
                !judging.b.backEnd().isRecording) {
                own.isCertain |= liesBetweenSteps(judging, pair, *results);
            }
            // Strings have no numbers to round.
            if (own.excess.count > 0 || own.isCertain || own.carriesNonFinite) {
                suspects.push_back({&pair, own});
            }
        }
    }
    probe(judging, suspects);
    for (const Suspect& suspect : suspects) {
        ValuePair& pair = *suspect.pair;
        const OwnError& own = suspect.own;
        const bool isRounding = own.isExplainedBy(suspect.spread());
        pair.error.withinTolerance = isRounding && !own.carriesNonFinite;
        // Until followFaults, Inherited marks the pairs that are off only by what came in, or by rounding.
        pair.fault = !isRounding            ? own.fault
                     : own.carriesNonFinite ? Fault{Fault::Kind::LostPrecision}
                                            : Fault{Fault::Kind::Inherited};
        pair.ownError = own.largest / own.largestReference;
        pair.allowance = own.allowance(suspect.spread()) / own.largestReference;
    }
}

void followFaults(const RunPair& runs, std::vector<ValuePair>& occurrences) {
    if (std::ranges::none_of(occurrences, &ValuePair::diverges)) {
        blameLostPrecision(runs, occurrences);
    }
    std::vector<bool> afterFault(runs.b.model.valueLimit());
    for (ValuePair& pair : occurrences) {
        const bool computesWell =
            pair.fault.kind == Fault::Kind::Inherited || pair.fault.kind == Fault::Kind::LostPrecision;
        if (computesWell && afterFault[pair.b.index]) {
            pair.fault = {Fault::Kind::Inherited};
            pair.error.withinTolerance = false;
        } else if (pair.error.withinTolerance) {
            pair.fault = {};
        } else if (pair.diverges() && !afterFault[pair.b.index]) {
            markDependents(runs.b.model, pair.b, afterFault);
        }
    }
}

} // namespace graphloupe
