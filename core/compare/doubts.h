#pragma once

#include "core/compare/value_pairs.h"

namespace graphloupe {

using PairTest = std::function<bool(const ValuePair&)>;

/// For each pair, whether it differs only because its two values may never have meant the same. The pairs are in the
/// order of B's run, one for each value. `agrees` tells which do not differ, and `surelyMeansTheSame` which
/// are beyond doubt for some reason of the caller's.
std::vector<bool> findDoubtfulPairs(const RunPair& runs, const std::vector<ValuePair>& pairs, const PairTest& agrees,
                                    const PairTest& surelyMeansTheSame);

/// For each pair, whether B goes on from it to compute the same value of A, as by adding a bias that A's node has.
std::vector<bool> findIntermediatePairs(const RunNumbers& b, const std::vector<ValuePair>& pairs);

} // namespace graphloupe
