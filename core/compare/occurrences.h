#pragma once

#include "core/compare/value_pairs.h"

/// In loops and functions a pair stands for many: one for each iteration and call.
namespace graphloupe {

/// Each pair once for every time that both runs computed it, measured, in the order of B's run.
std::vector<ValuePair> atEachOccurrence(const RunPair& runs, const std::vector<ValuePair>& pairs);

/// One pair for each value of B again: the first that is beyond its tolerance, or else the worst. Those that are
/// beyond it stand where they first were, and the rest where they were last computed.
std::vector<ValuePair> oncePerValue(const std::vector<ValuePair>& occurrences);

/// With A as B and B as A.
std::vector<ValuePair> withSidesSwapped(std::vector<ValuePair> pairs);

} // namespace graphloupe
