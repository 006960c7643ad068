#pragma once

#include "core/compare/compared_run.h"

#include <map>
#include <unordered_set>

namespace graphloupe {

/// A run of A in which every node reads B's values. What it computes is what B's node should have: the rest of B's
/// error is the node's own, and the distance from A's first run is the error that its inputs carry.
class Isolation {
public:
    /// `occurrences` has each pair at each occurrence. The doubtful ones are not fed, and none is unless `feeds`.
    Isolation(const ComparedRun& a, const ComparedRun& b, const std::vector<ValuePair>& occurrences, bool feeds);
    Isolation(const Isolation&) = delete;
    Isolation& operator=(const Isolation&) = delete;

    /// Nothing where one of the runs has not reached the pair.
    std::optional<NodeResults> resultsOf(const ValuePair& pair) const;
    /// The same, counted from the nodes before all recodings of the value.
    std::optional<NodeResults> resultsWithRecodings(const ValuePair& pair) const;
    /// B's values that A's nodes were given.
    bool isFed(ValueId ofB) const { return partners_.contains(ofB); }
    /// The pair whose value of B this operand of A gets. Null for none.
    const ValuePair* pairFeeding(const OperandRead& read) const;
    const std::vector<ValuePair>& fedPairs() const { return fed_; }
    /// `numbers` as A holds the pair's value.
    std::optional<Datum> asInA(const ValuePair& pair, const Datum& numbers) const;

private:
    void chooseAmongPartners();
    std::optional<Datum> standInFor(const OperandRead& read) const;

    const ComparedRun& a_;
    const ComparedRun& b_;
    std::vector<ValuePair> fed_;
    /// A's value for each of B's that is fed.
    std::unordered_map<ValueId, ValueId> partners_;
    /// Positions in `fed_`, by A's value and its ordinal.
    std::map<std::pair<ValueId, std::int64_t>, std::vector<std::size_t>> positions_;
    /// Where B has several forms of a value of A: the one that the partner of A's node reads.
    std::map<std::pair<NodeId, ValueId>, ValueId> formsRead_;
    Experiment experiment_;
    const RunNumbers* expected_;
};

} // namespace graphloupe
