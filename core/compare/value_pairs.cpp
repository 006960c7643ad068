#include "core/compare/value_pairs.h"

#include "core/compare/content_index.h"
#include "core/ir/dialect.h"

#include <algorithm>
#include <unordered_set>

namespace graphloupe {
namespace {

// Unrelated activations seldom point the same way, and those that a fault has touched mostly still do.
constexpr double relatedCosine = 0.9;
constexpr double sameContentCosine = 0.999;
// In decibels: half the error.
constexpr double muchBetter = 6;

/// The user's word, then what is firm, then the numbers.
bool isBetter(const ValuePair& x, const ValuePair& y) {
    const auto rank = [](const ValuePair& pair) {
        return std::tuple(pair.evidence == Evidence::User, pair.isFirm, pair.isFirm && pair.isByUsers,
                          pair.error.comparable, pair.error.snr);
    };
    return rank(x) > rank(y);
}

class PairChooser {
public:
    PairChooser(const RunValuesOf& a, const RunValuesOf& b, Tolerance tolerance, Progress& progress)
        : a_(a), b_(b), tolerance_(tolerance), progress_(progress) {}

    std::vector<ValuePair> choose(const std::vector<ValuePair>& candidates) && {
        std::vector<std::vector<ValuePair>> byB(b_.model.valueLimit());
        for (const ValuePair& candidate : candidates) {
            byB[candidate.b.index].push_back(candidate);
        }
        for (std::size_t i = 0; i < b_.computed.size(); ++i) {
            progress_.report(static_cast<double>(i), static_cast<double>(b_.computed.size()));
            pairValue(b_.computed[i], byB[b_.computed[i].index]);
        }
        doubtIntermediateSteps();
        if (!haveSameDialect(a_.model, b_.model)) {
            doubtOtherForms();
        }
        doubtWhatHeals();
        return std::move(pairs_);
    }

private:
    void pairValue(ValueId value, std::vector<ValuePair>& candidates) {
        const std::optional<Datum> datum = b_.fetch(value);
        // The user may say that a value has no partner.
        if (!datum || std::ranges::any_of(candidates, [](const ValuePair& pair) { return !pair.a; })) {
            return;
        }
        std::optional<ValuePair> best;
        const auto consider = [&](ValuePair pair) {
            if (const std::optional<Datum> reference = a_.fetch(pair.a)) {
                pair.error =
                    best && best->a == pair.a ? best->error : measureError(*reference, *datum, tolerance_, progress_);
                const bool isUsable = pair.evidence == Evidence::Content
                                          ? pair.error.cosine >= sameContentCosine
                                          : pair.error.comparable || isSameDialectResult(pair);
                best = isUsable && (!best || isBetter(pair, *best)) ? pair : best;
            }
        };
        std::ranges::for_each(candidates, consider);
        if (!best || (!best->isFirm && !best->error.withinTolerance)) {
            if (const ValueId lookalike = contentOfA().nearest(*datum); lookalike && (!best || best->a != lookalike)) {
                consider({.a = lookalike, .b = value, .evidence = Evidence::Content});
            }
        }
        if (best) {
            best->isDoubtful = !best->error.withinTolerance && !isCredible(*best);
            pairs_.push_back(*best);
        }
    }

    /// A changed shape is a finding where the nodes are surely the same, and a sign of a wrong pair elsewhere.
    bool isSameDialectResult(const ValuePair& pair) const {
        return pair.isFirm || (haveSameDialect(a_.model, b_.model) && !pair.isByUsers);
    }

    static bool isCredible(const ValuePair& pair) {
        return pair.evidence != Evidence::Content && (!pair.isLoose || pair.error.cosine >= relatedCosine);
    }

    const ContentIndex& contentOfA() {
        if (!content_) {
            content_.emplace();
            for (const ValueId value : a_.computed) {
                progress_.throwIfCancelled();
                content_->add(value, a_.fetch(value).value_or(Datum()));
            }
        }
        return *content_;
    }

    /// Where B takes two steps for one of A's, as with a batch norm that A has folded in, only the second can agree.
    void doubtIntermediateSteps() {
        std::unordered_map<ValueId, double> bestLater;
        for (auto pair = pairs_.rbegin(); pair != pairs_.rend(); ++pair) {
            const auto [later, isLast] = bestLater.try_emplace(pair->a, pair->error.snr);
            pair->isDoubtful |= !isLast && !pair->isFirm && !pair->error.withinTolerance &&
                                later->second > pair->error.snr + muchBetter;
            later->second = std::max(later->second, pair->error.snr);
        }
    }

    /// An export may pad or scale a value before a layer reads it. The value as it was then fits much better.
    void doubtOtherForms() {
        std::unordered_map<ValueId, double> best;
        for (ValuePair& pair : pairs_) {
            double& snr = best.try_emplace(pair.a, pair.error.snr).first->second;
            pair.isDoubtful |= !pair.isFirm && !pair.error.withinTolerance && snr > pair.error.snr + muchBetter;
            snr = std::max(snr, pair.error.snr);
        }
    }

    /// A difference after which every path comes back to agreement was a difference of form.
    void doubtWhatHeals() {
        const Model& model = b_.model;
        std::unordered_map<ValueId, ValuePair*> pairOf;
        for (ValuePair& pair : pairs_) {
            pairOf[pair.b] = &pair;
        }
        std::unordered_set<ValueId> healed;
        const auto heals = [&](Use use) {
            return use.node && !model[use.node].outputs.empty() &&
                   std::ranges::all_of(model[use.node].outputs,
                                       [&](ValueId next) { return !next || healed.contains(next); });
        };
        for (auto value = b_.computed.rbegin(); value != b_.computed.rend(); ++value) {
            const auto found = pairOf.find(*value);
            ValuePair* pair = found == pairOf.end() ? nullptr : found->second;
            if ((pair && pair->error.withinTolerance) || std::ranges::all_of(model[*value].uses, heals)) {
                healed.insert(*value);
                if (pair && !pair->isFirm && !pair->error.withinTolerance) {
                    pair->isDoubtful = true;
                }
            }
        }
    }

    const RunValuesOf& a_;
    const RunValuesOf& b_;
    Tolerance tolerance_;
    Progress& progress_;
    std::optional<ContentIndex> content_;
    std::vector<ValuePair> pairs_;
};

} // namespace

std::vector<ValuePair> choosePairs(const RunValuesOf& a, const RunValuesOf& b, const std::vector<ValuePair>& candidates,
                                   Tolerance tolerance, Progress& progress) {
    return PairChooser(a, b, tolerance, progress).choose(candidates);
}

} // namespace graphloupe
