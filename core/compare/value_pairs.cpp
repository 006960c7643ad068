#include "core/compare/value_pairs.h"

#include "core/compare/content_index.h"
#include "core/compare/neighbours.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace graphloupe {
namespace {

// Unrelated activations seldom point the same way, and those that a fault has touched mostly still do.
constexpr double relatedCosine = 0.9;
constexpr double sameContentCosine = 0.999;
// Directions that differ by less than this, in energy, differ by rounding.
constexpr double sameDirection = 1e-9;
// A guess must have half the error of a pair that the graphs suggest.
constexpr double guessMargin = 4;
// A fused node stands for a few of A's. These are how many are tried, and the least likeness that says anything.
constexpr std::size_t mostFusedValues = 48;
constexpr double fusedCosine = 0.5;
constexpr double nearSnr = 15;
constexpr std::int64_t fewestTellingElements = 8;
// Where one side has inlined a function, this many of the other's calls are tried.
constexpr std::size_t mostCallsTried = 128;

/// Under a fault no candidate agrees, and a wrong one may be nearer than the right one. The direction says more then,
/// since a wrong scale leaves it alone. `margin` is by what factor the error's energy must be less.
bool fitsBetter(const ErrorMeasures& x, const ErrorMeasures& y, double margin) {
    if (x.comparable != y.comparable || x.withinTolerance || y.withinTolerance) {
        return std::tuple(x.comparable, x.withinTolerance, x.snr) > std::tuple(y.comparable, y.withinTolerance, y.snr);
    }
    const auto askew = [](const ErrorMeasures& error) {
        return 1 - error.cosine * std::abs(error.cosine) + sameDirection;
    };
    if (askew(x) * 2 * margin < askew(y) || askew(y) * 2 < askew(x)) {
        return askew(x) < askew(y);
    }
    return x.snr > y.snr + 10 * std::log10(margin);
}

/// The user's word, then what is firm, then the numbers.
bool isBetter(const ValuePair& x, const ValuePair& y, double margin = 1) {
    const auto rank = [](const ValuePair& pair) {
        return std::tuple(pair.evidence == Evidence::User, pair.isFirm, pair.isFirm && pair.isByUsers);
    };
    return rank(x) != rank(y) ? rank(x) > rank(y) : fitsBetter(x.error, y.error, margin);
}

class PairChooser {
public:
    explicit PairChooser(const RunPair& runs) : runs_(runs), a_(runs.a.model), b_(runs.b.model) {}

    std::vector<ValuePair> choose(std::span<const ValueId> values, const std::vector<ValuePair>& candidates) && {
        std::vector<std::vector<ValuePair>> byB(b_.valueLimit());
        for (const ValuePair& candidate : candidates) {
            if (candidate.a && b_[candidate.b].role == Value::Role::Input) {
                chosen_[candidate.b] = candidate;
            }
            byB[candidate.b.index].push_back(candidate);
        }
        std::vector<ValuePair> pairs;
        for (const ValueId value : values) {
            if (const std::optional<ValuePair> pair = pairValue(value, byB[value.index])) {
                pairs.push_back(chosen_[value] = *pair);
                takenInA_.insert(pair->a);
            }
        }
        return pairs;
    }

private:
    std::optional<ValuePair> pairValue(ValueId value, const std::vector<ValuePair>& candidates) {
        const std::optional<StoredNumbers> numbers = runs_.b.read({value});
        // The user may say that a value has no partner.
        if (!numbers || std::ranges::any_of(candidates, [](const ValuePair& pair) { return !pair.a; }) ||
            (isDequantizedWeight(value) && std::ranges::count(candidates, Evidence::User, &ValuePair::evidence) == 0)) {
            return std::nullopt;
        }
        best_.reset();
        for (ValuePair candidate : candidates) {
            candidate.isFirm &= candidate.isByUsers || candidate.evidence == Evidence::User || !mayBeFusion(candidate);
            consider(candidate);
        }
        if (isOpen()) {
            considerRecoding(value);
        }
        if (isOpen() && !runs_.b.sourceOf(value) && !hasKeptItsNode()) {
            considerFusions(value);
        }
        if (const std::optional<Coding>& coding = runs_.b.forms[value.index].coding;
            isOpen() && best_ && coding && !coding->isSum) {
            considerClamps(*best_);
        }
        if (isOpen()) {
            considerContent(value, numbers->plain());
        }
        if (best_) {
            best_->isCredible &= isCredible(*best_);
        }
        return best_;
    }

    bool isOpen() const { return !best_ || (!best_->isFirm && !best_->error.withinTolerance); }

    /// Weights count as part of the nodes that use them, also as codes.
    bool isDequantizedWeight(ValueId value) const {
        const ValueId source = runs_.b.sourceOf(value);
        return source && runs_.b.forms[source.index].coding && b_[recodingRoot(runs_.b, value)].constant &&
               b_[recodingRoot(runs_.b, value)].role != Value::Role::Input &&
               std::ranges::all_of(b_[value].uses, [](Use use) { return bool(use.node); });
    }

    /// A runtime's own operator, or another one with other operands, may do more than A's node, as a product does that
    /// adds the bias too.
    bool mayBeFusion(const ValuePair& pair) const {
        const NodeId ofA = a_[pair.a].producer;
        const NodeId ofB = b_[pair.b].producer;
        return ofA && ofB && haveSameDialect(a_, b_) &&
               (a_[ofA].domain != b_[ofB].domain ||
                (a_[ofA].op != b_[ofB].op && a_[ofA].inputs.size() != b_[ofB].inputs.size()));
    }

    /// Whether the best so far comes from the same operator in A, which then was not fused with others.
    bool hasKeptItsNode() const {
        const NodeId ofA = best_ && best_->error.comparable ? a_[best_->a].producer : NodeId();
        const NodeId ofB = ofA ? b_[best_->b].producer : NodeId();
        if (!ofB || a_[ofA].op != b_[ofB].op || a_[ofA].domain != b_[ofB].domain) {
            return false;
        }
        // A batch norm is folded into the weights of the layer before it.
        const std::vector<Use>& uses = a_[best_->a].uses;
        return operatorKind(a_, a_[ofA]) != OperatorKind::Layer || uses.size() != 1 || !uses[0].node ||
               operatorKind(a_, a_[uses[0].node]) != OperatorKind::Normalization;
    }

    void consider(ValuePair pair, double leastCosine = -1) {
        if (best_ && best_->a == pair.a && best_->mayBeReshaped == pair.mayBeReshaped) {
            pair.error = best_->error;
            pair.ordinalInA = best_->ordinalInA;
            pair.inB = best_->inB;
        } else if (!measure(pair)) {
            return;
        }
        const bool isUsable = pair.evidence == Evidence::Content ? pair.error.cosine >= sameContentCosine
                              : leastCosine > 0                  ? pair.error.cosine >= leastCosine
                                                                 : pair.error.comparable || isSameDialectResult(pair);
        // Where a fused node has a small bias, A's values before and after that are both near, and the nearer is right.
        const bool isLongShot = leastCosine > 0 && pair.error.snr < nearSnr;
        const bool isGuess = pair.evidence == Evidence::Content || isLongShot || takesNodeForIdle(pair);
        if (isUsable && (!best_ || beatsBest(pair, isGuess))) {
            best_ = pair;
            isBestAGuess_ = isGuess;
        }
    }

    /// Whether A's value is already the partner of an operand of B's node, which then would compute nothing new.
    bool takesNodeForIdle(const ValuePair& pair) const {
        const NodeId node = b_[pair.b].producer;
        return node && !runs_.b.sourceOf(pair.b) && std::ranges::any_of(b_[node].inputs, [&](ValueId operand) {
                   return chosen_.contains(operand) && chosen_.at(operand).a == pair.a;
               });
    }

    bool beatsBest(const ValuePair& pair, bool isGuess) const {
        if (isGuess == isBestAGuess_) {
            return isBetter(pair, *best_);
        }
        return isGuess ? isBetter(pair, *best_, guessMargin) : !isBetter(*best_, pair, guessMargin);
    }

    /// As they were the last time. Where one alone is computed several times, the time that fits best.
    bool measure(ValuePair& pair) const {
        const std::span<const Occurrence> ofA = runs_.a.values.occurrencesOf(pair.a);
        const std::span<const Occurrence> ofB = runs_.b.values.occurrencesOf(pair.b);
        if (ofA.empty() || ofB.empty() || (ofA.size() > 1) == (ofB.size() > 1)) {
            return measureOnce(pair);
        }
        std::optional<ValuePair> fittest;
        const std::span<const Occurrence> several = ofA.size() > 1 ? ofA : ofB;
        for (const Occurrence& occurrence : several.last(std::min(several.size(), mostCallsTried))) {
            ValuePair trial = pair;
            trial.ordinalInA = (ofA.size() > 1 ? occurrence : ofA[0]).ordinal;
            trial.inB = ofA.size() > 1 ? ofB[0] : occurrence;
            fittest = measureOnce(trial) && (!fittest || isBetter(trial, *fittest)) ? trial : fittest;
        }
        pair = fittest.value_or(pair);
        return fittest.has_value();
    }

    bool measureOnce(ValuePair& pair) const {
        const auto numbers = runs_.numbersOf(pair);
        if (numbers) {
            pair.error = measureError(numbers->first, numbers->second, runs_.tolerance);
        }
        return numbers.has_value();
    }

    void considerContent(ValueId value, const Datum& numbers) {
        ValuePair pair{
            .a = contentOfA().nearest(numbers), .b = value, .evidence = Evidence::Content, .mayBeReshaped = true};
        if (!pair.a || (best_ && best_->a == pair.a)) {
            return;
        }
        // A faulty value may come to resemble an earlier one, which must not displace the partner that its place gives
        // it.
        const bool isAligned = !haveSameDialect(a_, b_) && best_ && !best_->isLoose && best_->error.comparable;
        if (!isAligned || (!takenInA_.contains(pair.a) && measure(pair) && pair.error.withinTolerance)) {
            consider(pair);
        }
    }

    /// A value in another form has the partner of its source.
    void considerRecoding(ValueId value) {
        if (const auto source = chosen_.find(runs_.b.sourceOf(value)); source != chosen_.end()) {
            const ValuePair& before = source->second;
            consider({.a = before.a,
                      .b = value,
                      .evidence = before.evidence == Evidence::Content ? Evidence::Content : Evidence::Structure,
                      .isCredible = before.isCredible,
                      .mayBeReshaped = before.mayBeReshaped});
        }
    }

    /// The range of codes does the work of a ReLU or a clip, so a quantiser drops that node.
    void considerClamps(ValuePair pair) {
        pair.evidence = pair.evidence == Evidence::Content ? Evidence::Content : Evidence::Structure;
        for (const Use use : a_[pair.a].uses) {
            if (use.node && isDroppedActivation(a_[use.node], pair.b)) {
                pair.a = a_[use.node].outputs[0];
                // By the cosine, which a wrong scale leaves alone.
                best_ = measure(pair) && pair.error.cosine > best_->error.cosine ? pair : best_;
            }
        }
    }

    bool isDroppedActivation(const Node& ofA, ValueId ofB) const {
        const auto isKept = [&](NodeId reader) {
            return reader && traitsOf(b_, b_[reader]).commonName == traitsOf(a_, ofA).commonName;
        };
        return operatorKind(a_, ofA) == OperatorKind::Activation && !ofA.outputs.empty() &&
               std::ranges::none_of(readersOf(runs_.b, ofB), isKept);
    }

    /// An optimiser's node computes one of the values that follow the partners of its operands.
    void considerFusions(ValueId value) {
        const NodeId node = b_[value].producer;
        const std::optional<Datum> stored = runs_.b.values.fetch(value);
        if (!node || !haveSameDialect(a_, b_) || operatorKind(b_, b_[node]) == OperatorKind::Movement || !stored ||
            !stored->isTensor() || stored->tensor().elementCount() < fewestTellingElements) {
            return;
        }
        std::vector<ValueId> starts;
        for (const ValueId operand : nearestBefore(b_, value, [&](ValueId id) { return chosen_.contains(id); })) {
            starts.push_back(chosen_[operand].a);
            // It may also complete a value, as by adding the bias that A's node has.
            ValuePair completed{.a = starts.back(), .b = value};
            if (measure(completed) && completed.error.snr > chosen_[operand].error.snr) {
                consider(completed, fusedCosine);
            }
        }
        const std::vector<ValueId> following = valuesAfter(a_, starts, mostFusedValues);
        for (const ValueId later : following) {
            const Node& maker = a_[a_[later].producer];
            const auto isRead = [&](ValueId start) { return std::ranges::count(maker.inputs, start) > 0; };
            if (traitsOf(a_, maker).commonName == traitsOf(b_, b_[node]).commonName &&
                std::ranges::all_of(starts, isRead)) {
                consider({.a = later, .b = value, .mayBeReshaped = true});
            }
        }
        for (const ValueId later : following) {
            if (isOpen()) {
                consider({.a = later, .b = value, .mayBeReshaped = true}, fusedCosine);
            }
        }
    }

    /// A changed shape is a finding where the nodes are surely the same, and a sign of a wrong pair elsewhere.
    bool isSameDialectResult(const ValuePair& pair) const {
        return pair.isFirm || (haveSameDialect(a_, b_) && !pair.isByUsers);
    }

    static bool isCredible(const ValuePair& pair) {
        return pair.evidence != Evidence::Content && (!pair.isLoose || pair.error.cosine >= relatedCosine);
    }

    const ContentIndex& contentOfA() {
        if (!content_) {
            content_.emplace();
            for (const ValueId value : runs_.a.values.computed) {
                if (const std::optional<StoredNumbers> numbers = runs_.a.read({value})) {
                    content_->add(value, numbers->plain());
                }
            }
        }
        return *content_;
    }

    const RunPair& runs_;
    const Model& a_;
    const Model& b_;
    std::optional<ContentIndex> content_;
    /// By B's value, with the inputs.
    std::unordered_map<ValueId, ValuePair> chosen_;
    std::unordered_set<ValueId> takenInA_;
    /// For the value at hand.
    std::optional<ValuePair> best_;
    bool isBestAGuess_ = false;
};

} // namespace

std::vector<ValuePair> choosePairs(const RunPair& runs, std::span<const ValueId> values,
                                   const std::vector<ValuePair>& candidates) {
    return PairChooser(runs).choose(values, candidates);
}

} // namespace graphloupe
