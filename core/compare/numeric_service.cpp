#include "core/compare/doubts.h"
#include "core/compare/occurrences.h"
#include "core/compare/ranking.h"
#include "core/ir/wire.h"

#include <cmath>
#include <ranges>

namespace graphloupe {
namespace {

// In decibels. Until their precision has been judged, values this close are taken to mean the same.
constexpr double roughlyAlikeSnr = 12;

RunOutcome countedOutcome(const ComparedRun& run, const std::vector<ValuePair>& pairs, ValueId ValuePair::* side) {
    const std::vector<ValueId>& computed = run.numbers().values.computed;
    std::unordered_set<ValueId> unpaired(computed.begin(), computed.end());
    for (const ValuePair& pair : pairs) {
        unpaired.erase(pair.*side);
    }
    RunOutcome outcome = run.outcome();
    outcome.computedValues = computed.size();
    outcome.unpairedValues = unpaired.size();
    return outcome;
}

/// Of a run that has finished.
std::vector<OutputPart> outputsOf(const RunValuesOf& values) {
    return outputParts(values.model, fetchOutputs(values));
}

bool isWithinTolerance(const ValuePair& pair) {
    return pair.error.withinTolerance;
}

bool isRoughlyAlike(const ValuePair& pair) {
    return pair.error.withinTolerance || pair.error.snr >= roughlyAlikeSnr;
}

/// Pairs and judges the values of two runs. Where it judges by precision, `b` is not the finer one.
class PairJudge {
public:
    PairJudge(const NumericRequest& request, const ComparedRun& a, const ComparedRun& b, Tolerance tolerance,
              ReportShare report)
        : request_(request), options_(request.options), a_(a), b_(b), runs_{a.numbers(), b.numbers(), tolerance},
          report_(std::move(report)) {}

    void judge(const std::vector<ValuePair>& candidates, NumericComparison& comparison) {
        occurrences_ = atEachOccurrence(runs_, choosePairs(runs_, valuesToPair(), candidates));
        markDoubts(comparison.isByPrecision ? isRoughlyAlike : isWithinTolerance,
                   [](const ValuePair&) { return false; });
        report_(1.0 / 4);
        if (options_.ranks) {
            comparison.ranking =
                rankLayers(a_, isolation(), runs_.tolerance, [this](double share) { report_((1 + 2 * share) / 4); });
        }
        if (comparison.isByPrecision && !std::ranges::all_of(occurrences_, isWithinTolerance)) {
            judgePrecision();
        } else if (options_.isolated) {
            isolateByTolerance();
        } else if (!options_.tolerance) {
            excuseDrift();
        }
        comparison.pairs = oncePerValue(occurrences_);
        nameOtherFaults(comparison.pairs);
        if (comparison.ranking) {
            showVerdicts(comparison.pairs, *comparison.ranking);
        }
    }

private:
    std::vector<ValueId> valuesToPair() const {
        std::vector<ValueId> values = b_.numbers().values.computed;
        const std::vector<ValueId>& outputs = b_.model()[b_.model().entry].outputs;
        std::erase_if(values,
                      [&](ValueId value) { return options_.outputsOnly && std::ranges::count(outputs, value) == 0; });
        return values;
    }

    const Isolation& isolation() {
        const bool feeds = a_.backEnd().canIsolate && !b_.backEnd().givesOnlyOutputs && !options_.outputsOnly;
        return isolation_ ? *isolation_ : isolation_.emplace(a_, b_, occurrences_, feeds);
    }

    void markDoubts(const PairTest& agrees, const PairTest& surelyMeansTheSame) {
        const std::vector<ValuePair> pairs = oncePerValue(occurrences_);
        const std::vector<bool> doubts = findDoubtfulPairs(runs_, pairs, agrees, surelyMeansTheSame);
        std::unordered_set<ValueId> doubtful;
        for (std::size_t i = 0; i < pairs.size(); ++i) {
            if (doubts[i] || (!pairs[i].isCredible && !surelyMeansTheSame(pairs[i]))) {
                doubtful.insert(pairs[i].b);
            }
        }
        for (ValuePair& pair : occurrences_) {
            pair.isDoubtful = doubtful.contains(pair.b) && !pair.error.withinTolerance;
        }
    }

    /// The rounding of float32 adds up in a deep model, until inner values just miss the tolerance. They pass where the
    /// outputs do, and no node makes a larger error of its own than rounding would.
    void excuseDrift() {
        constexpr double largestOwnError = 1e-5;
        const std::vector<ValueId>& outputs = b_.model()[b_.model().entry].outputs;
        const auto isSlight = [&](const ValuePair& pair) {
            return pair.error.comparable && pair.error.maxRelative <= runs_.tolerance.relative &&
                   std::ranges::count(outputs, pair.b) == 0;
        };
        const auto onlyRounds = [&](const ValuePair& pair) {
            const std::optional<NodeResults> results = isolation().resultsOf(pair);
            if (!results) {
                return false;
            }
            const ErrorMeasures own = measureError(results->expected, results->actual, runs_.tolerance);
            return own.withinTolerance && own.maxRelative <= largestOwnError;
        };
        auto diverging = occurrences_ | std::views::filter(&ValuePair::diverges);
        if (diverging.empty() || !a_.backEnd().canIsolate || !std::ranges::all_of(diverging, isSlight) ||
            !std::ranges::all_of(occurrences_,
                                 [&](const ValuePair& pair) { return pair.isDoubtful || onlyRounds(pair); })) {
            return;
        }
        for (ValuePair& pair : occurrences_) {
            pair.error.withinTolerance |= pair.diverges();
        }
    }

    void judgePrecision() {
        const double before = options_.ranks ? 3.0 / 4 : 1.0 / 4;
        judgeByPrecision({a_, b_, isolation(), runs_.tolerance, request_.isSameModel,
                          [&](double share) { report_(before + (1 - before) * share); }},
                         occurrences_);
        // The nodes after a value that A was fed agree whatever it holds, so that is no reason to doubt it.
        markDoubts(isWithinTolerance, [this](const ValuePair& pair) {
            return isolation().isFed(pair.b) || pair.fault.kind == Fault::Kind::CoarseScale;
        });
        if (!options_.isolated) {
            return followFaults(runs_, occurrences_);
        }
        for (ValuePair& pair : occurrences_) {
            if (const std::optional<NodeResults> results = isolation().resultsOf(pair)) {
                const bool passes = pair.error.withinTolerance || pair.fault.kind == Fault::Kind::LostPrecision;
                pair.error = measureError(results->expected, results->actual, runs_.tolerance);
                pair.error.withinTolerance = passes;
                pair.fault = passes ? Fault() : pair.fault;
            }
        }
    }

    /// B gets A's values, unless it would have to round them.
    void isolateByTolerance() {
        const bool feedsA = !b_.backEnd().canIsolate || (a_.backEnd().canIsolate && b_.isCoarserThan(a_));
        const std::vector<ValuePair> swapped = withSidesSwapped(occurrences_);
        const std::optional<Isolation> ofB =
            feedsA ? std::nullopt : std::make_optional<Isolation>(b_, a_, swapped, true);
        std::vector<ValuePair> reached;
        for (std::size_t i = 0; i < occurrences_.size(); ++i) {
            ValuePair pair = occurrences_[i];
            if (const auto results = feedsA ? isolation().resultsOf(pair) : ofB->resultsWithRecodings(swapped[i])) {
                pair.error = feedsA ? measureError(results->expected, results->actual, runs_.tolerance)
                                    : measureError(results->actual, results->expected, runs_.tolerance);
                pair.isDoubtful &= !pair.error.withinTolerance;
                reached.push_back(pair);
            }
        }
        occurrences_ = std::move(reached);
    }

    /// Under a given tolerance the first divergence still shows what kind it is, since little came in before it.
    void nameOtherFaults(std::vector<ValuePair>& pairs) const {
        const auto first = std::ranges::find_if(pairs, &ValuePair::diverges);
        if (first != pairs.end() && first->fault.kind == Fault::Kind::None && b_.isCoarse()) {
            if (const std::optional<NodeResults> results = Isolation(a_, b_, {}, false).resultsOf(*first)) {
                first->fault = measureOwnError(*results, runs_.tolerance).fault;
            }
        }
        for (ValuePair& pair : pairs) {
            if (!pair.diverges()) {
                pair.fault = {};
            } else if (!pair.error.comparable || pair.fault.kind == Fault::Kind::None) {
                pair.fault = {pair.error.comparable ? Fault::Kind::Values : Fault::Kind::Shape};
            }
        }
    }

    static void showVerdicts(const std::vector<ValuePair>& pairs, Ranking& ranking) {
        for (LayerCost& layer : ranking.layers) {
            const auto judged = std::ranges::find(pairs, layer.pair.b, &ValuePair::b);
            layer.pair = judged == pairs.end() ? layer.pair : *judged;
        }
    }

    const NumericRequest& request_;
    const NumericOptions& options_;
    const ComparedRun& a_;
    const ComparedRun& b_;
    RunPair runs_;
    ReportShare report_;
    std::vector<ValuePair> occurrences_;
    std::optional<Isolation> isolation_;
};

/// Whether B is the one to run on the other's values.
bool judgesFromB(const ComparedRun& a, const ComparedRun& b, const NumericOptions& options, bool isByPrecision) {
    if (!b.backEnd().canIsolate || options.outputsOnly) {
        return false;
    }
    if (a.backEnd().canIsolate) {
        return isByPrecision && a.isCoarserThan(b);
    }
    return options.ranks || (isByPrecision && (options.isolated || !b.isCoarserThan(a)));
}

/// Judges with the sides swapped, and gives the result in the user's terms.
void judgeFromB(const NumericRequest& request, const RunPair& runs, PairJudge& judge, NumericComparison& comparison) {
    std::vector<ValuePair> candidates = request.candidates;
    std::erase_if(candidates, [](const ValuePair& pair) { return !pair.a; });
    judge.judge(withSidesSwapped(std::move(candidates)), comparison);
    const auto swapBack = [&](ValuePair& pair) {
        pair = withSidesSwapped({pair}).front();
        if (const auto numbers = request.options.isolated ? std::nullopt : runs.numbersOf(pair)) {
            const bool passes = pair.error.withinTolerance;
            pair.error = measureError(numbers->first, numbers->second, runs.tolerance);
            pair.error.withinTolerance = passes;
        }
    };
    std::ranges::for_each(comparison.pairs, swapBack);
    if (comparison.ranking) {
        std::ranges::for_each(comparison.ranking->layers, swapBack, &LayerCost::pair);
    }
    // The user may say that a value has no partner.
    std::erase_if(comparison.pairs, [&](const ValuePair& pair) {
        return std::ranges::count(request.options.corrections, std::pair(ValueId(), pair.b)) > 0;
    });
}

std::vector<OutputFinding> judgeOutputs(const RunPair& runs, const NumericOptions& options,
                                        const NumericComparison& comparison) {
    // Other numbers in an output are news only where no pair shows them, and isolation asks about single nodes.
    const bool isKnown = comparison.firstDivergence() || options.isolated;
    const auto passedAsPair = [&](const OutputPart& a, const OutputPart& b) {
        return std::ranges::any_of(comparison.pairs | std::views::reverse, [&](const ValuePair& pair) {
            return pair.error.withinTolerance && runs.b.values.fetch(pair.b) == b.value &&
                   runs.a.values.fetch(pair.a) == a.value;
        });
    };
    return compareOutputs(outputsOf(runs.a.values), outputsOf(runs.b.values), runs.tolerance, options.corrections,
                          [&](const OutputPart& a, const OutputPart& b) { return isKnown || passedAsPair(a, b); });
}

} // namespace

std::string serveComparison(std::string_view message, const ProviderFactory& factory,
                            const std::function<void(double)>& reportFraction) {
    const auto request = WireReader(message).next<NumericRequest>();
    const NumericOptions& options = request.options;
    const ReportShare report = [&](double share) {
        // A single comparison may be one step of a search that reports its own progress.
        if (options.ranks || options.samples > 1) {
            reportFraction((options.sample + share) / options.samples);
        }
    };
    const ComparedRun a(request.a, factory);
    const ComparedRun b(request.b, factory);
    const bool isCoarse = a.isCoarse() || b.isCoarse();
    RunPair runs{a.numbers(), b.numbers(), options.tolerance.value_or(Tolerance())};
    runs.tolerance.maskLevel =
        std::fmax(maskLevelOf(a.model(), a.inputs(), isCoarse), maskLevelOf(b.model(), b.inputs(), isCoarse));

    NumericComparison comparison{.isByPrecision = isCoarse && !options.tolerance};
    if (judgesFromB(a, b, options, comparison.isByPrecision)) {
        PairJudge judge(request, b, a, runs.tolerance, report);
        judgeFromB(request, runs, judge, comparison);
    } else {
        PairJudge(request, a, b, runs.tolerance, report).judge(request.candidates, comparison);
    }
    comparison.a = countedOutcome(a, comparison.pairs, &ValuePair::a);
    comparison.b = countedOutcome(b, comparison.pairs, &ValuePair::b);
    if (comparison.a.finished && comparison.b.finished) {
        comparison.outputs = judgeOutputs(runs, options, comparison);
    }
    return encode(comparison);
}

} // namespace graphloupe
