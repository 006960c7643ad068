#include "core/compare/doubts.h"

#include "core/compare/neighbours.h"
#include "core/ir/dialect.h"

#include <ranges>
#include <unordered_set>

namespace graphloupe {
namespace {

// In decibels: half the error.
constexpr double muchBetter = 6;

std::unordered_map<ValueId, std::size_t> positionsByB(const std::vector<ValuePair>& pairs) {
    std::unordered_map<ValueId, std::size_t> positions;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        positions[pairs[i].b] = i;
    }
    return positions;
}

class Doubter {
public:
    Doubter(const RunPair& runs, const std::vector<ValuePair>& pairs, const PairTest& agrees,
            const PairTest& surelyMeansTheSame)
        : runs_(runs), a_(runs.a.model), b_(runs.b.model), pairs_(pairs), agrees_(agrees),
          surelyMeansTheSame_(surelyMeansTheSame), positions_(positionsByB(pairs)), doubtful_(pairs.size()) {}

    std::vector<bool> find() && {
        doubtIntermediateSteps();
        if (!haveSameDialect(a_, b_)) {
            doubtOtherForms();
        }
        const std::unordered_set<ValueId> healed = healedValues();
        for (std::size_t i = 0; i < pairs_.size(); ++i) {
            const ValuePair& pair = pairs_[i];
            if (!agrees_(pair) && (!pair.isCredible || (healed.contains(pair.b) && !isSure(pair)))) {
                doubtful_[i] = true;
            }
            doubtful_[i] = doubtful_[i] && !surelyMeansTheSame_(pair);
        }
        return std::move(doubtful_);
    }

private:
    const ValuePair* pairOf(ValueId ofB) const {
        const auto found = positions_.find(ofB);
        return found == positions_.end() ? nullptr : &pairs_[found->second];
    }

    /// Where B takes two steps for one of A's, as with a batch norm that A has folded in, only the second can agree.
    void doubtIntermediateSteps() {
        const std::vector<bool> isIntermediate = findIntermediatePairs(runs_.b, pairs_);
        std::unordered_map<ValueId, double> bestLater;
        std::unordered_set<ValueId> agreeLater;
        for (std::size_t i = pairs_.size(); i-- > 0;) {
            const ValuePair& pair = pairs_[i];
            const auto [later, isLast] = bestLater.try_emplace(pair.a, pair.error.snr);
            const bool isOutdone =
                later->second > pair.error.snr + muchBetter || (isIntermediate[i] && agreeLater.contains(pair.a));
            doubtful_[i] = !isLast && !pair.isFirm && !agrees_(pair) && isOutdone;
            later->second = std::max(later->second, pair.error.snr);
            if (agrees_(pair) && !isIntermediate[i]) {
                agreeLater.insert(pair.a);
            }
        }
    }

    /// An export may pad or scale a value before a layer reads it. The value as it was then fits much better.
    void doubtOtherForms() {
        std::unordered_map<ValueId, double> best;
        for (std::size_t i = 0; i < pairs_.size(); ++i) {
            const ValuePair& pair = pairs_[i];
            double& snr = best.try_emplace(pair.a, pair.error.snr).first->second;
            const bool isOtherForm = !pair.isFirm && !runs_.b.sourceOf(pair.b) && snr > pair.error.snr + muchBetter;
            doubtful_[i] = doubtful_[i] || (isOtherForm && !agrees_(pair));
            snr = std::max(snr, pair.error.snr);
        }
    }

    /// A difference after which every path comes back to agreement may be one of form.
    std::unordered_set<ValueId> healedValues() const {
        std::unordered_set<ValueId> healed;
        const auto heals = [&](Use use) {
            return use.node && !b_[use.node].outputs.empty() &&
                   std::ranges::all_of(b_[use.node].outputs,
                                       [&](ValueId next) { return !next || healed.contains(next); });
        };
        for (const ValueId value : runs_.b.values.computed | std::views::reverse) {
            const ValuePair* pair = pairOf(value);
            const bool mayHeal = !pair || !surelyMeansTheSame_(*pair);
            if ((pair && agrees_(*pair)) || (mayHeal && std::ranges::all_of(b_[value].uses, heals))) {
                healed.insert(value);
            }
        }
        return healed;
    }

    /// Whether the two belong together, even if their difference comes to nothing.
    bool isSure(const ValuePair& pair) const {
        if (pair.evidence == Evidence::User || !b_[pair.b].producer) {
            return true;
        }
        const auto isPaired = [&](ValueId value) { return pairOf(value) != nullptr; };
        const std::vector<ValueId> before = nearestBefore(b_, pair.b, isPaired);
        // What is computed from a value in another form is in that form too.
        if (std::ranges::any_of(before, [&](ValueId value) { return doubtful_[positions_.at(value)]; })) {
            return false;
        }
        // Another shape that comes to nothing is another layout.
        return pair.error.comparable && (pair.isFirm || runs_.b.sourceOf(pair.b) || haveLikeReaders(pair));
    }

    /// Whether the same operators read both, and give results that are pairs again.
    bool haveLikeReaders(const ValuePair& pair) const {
        const std::vector<NodeId> ofA = readersPastClamp(pair);
        const std::vector<NodeId> ofB = readersOf(runs_.b, pair.b);
        return !ofB.empty() && ofA.size() == ofB.size() && std::ranges::all_of(ofB, [&](NodeId reader) {
            return std::ranges::any_of(ofA, [&](NodeId other) { return areAlike(other, reader); });
        });
    }

    /// A's, past an activation that B's quantiser has taken the place of.
    std::vector<NodeId> readersPastClamp(const ValuePair& pair) const {
        std::vector<NodeId> readers = readersOf(runs_.a, pair.a);
        for (const Use use : b_[pair.b].uses) {
            const ValuePair* next =
                use.node && !b_[use.node].outputs.empty() ? pairOf(b_[use.node].outputs[0]) : nullptr;
            if (next && runs_.b.sourceOf(next->b) == pair.b && readers == std::vector{a_[next->a].producer}) {
                return readersOf(runs_.a, next->a);
            }
        }
        return readers;
    }

    bool areAlike(NodeId ofA, NodeId ofB) const {
        if (!ofA || !ofB || a_[ofA].outputs.empty() || b_[ofB].outputs.empty()) {
            return !ofA && !ofB;
        }
        const NumberRules* rules = b_.dialect().numberRules();
        const bool isSameOperator = traitsOf(a_, a_[ofA]).commonName == traitsOf(b_, b_[ofB]).commonName;
        const ValuePair* results = pairOf(b_[ofB].outputs[0]);
        if (!results || results->evidence == Evidence::Content || !a_[results->a].producer) {
            return false;
        }
        const Node& maker = a_[a_[results->a].producer];
        const bool isClamped =
            runs_.b.forms[results->b.index].coding && !maker.inputs.empty() && maker.inputs[0] == a_[ofA].outputs[0];
        return (isSameOperator || (rules && rules->isQuantized(b_[ofB]))) && (&maker == &a_[ofA] || isClamped);
    }

    const RunPair& runs_;
    const Model& a_;
    const Model& b_;
    const std::vector<ValuePair>& pairs_;
    const PairTest& agrees_;
    const PairTest& surelyMeansTheSame_;
    std::unordered_map<ValueId, std::size_t> positions_;
    std::vector<bool> doubtful_;
};

} // namespace

std::vector<bool> findDoubtfulPairs(const RunPair& runs, const std::vector<ValuePair>& pairs, const PairTest& agrees,
                                    const PairTest& surelyMeansTheSame) {
    return std::ranges::all_of(pairs, agrees) ? std::vector<bool>(pairs.size())
                                              : Doubter(runs, pairs, agrees, surelyMeansTheSame).find();
}

std::vector<bool> findIntermediatePairs(const RunNumbers& b, const std::vector<ValuePair>& pairs) {
    const std::unordered_map<ValueId, std::size_t> positions = positionsByB(pairs);
    std::vector<bool> isIntermediate(pairs.size());
    std::unordered_map<ValueId, int> partnerCounts;
    for (const ValuePair& pair : pairs) {
        ++partnerCounts[pair.a];
    }
    for (std::size_t i = pairs.size(); i-- > 0;) {
        if (partnerCounts[pairs[i].a] == 1 || (b.sourceOf(pairs[i].b) && !isIntermediate[i])) {
            continue;
        }
        for (const ValueId before :
             nearestBefore(b.model, pairs[i].b, [&](ValueId id) { return positions.contains(id); })) {
            // A node that changes nothing does not complete a value.
            const std::size_t earlier = positions.at(before);
            if (pairs[earlier].a == pairs[i].a &&
                (isIntermediate[i] || pairs[earlier].error.snr != pairs[i].error.snr)) {
                isIntermediate[earlier] = true;
            }
        }
    }
    return isIntermediate;
}

} // namespace graphloupe
