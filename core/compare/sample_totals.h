#pragma once

#include "core/compare/numeric.h"

#include <map>

namespace graphloupe {

/// Sums up the comparisons of many samples, in memory for about one.
class SampleTotals {
public:
    /// Tells whether this is now the sample that the first divergence is in, or the first of all.
    bool add(std::string name, const NumericComparison& sample);
    NumericComparison result() &&;

private:
    /// B's value, and which of its pairs: where A is the coarser model it may be in several.
    using Key = std::pair<ValueId, int>;
    struct PairTotal {
        ValuePair shown;
        std::uint32_t diverging = 0;
        std::uint32_t count = 0;
        /// The sum of the shares of noise, in energy.
        double noise = 0;
    };

    void addOutputs(const std::vector<OutputFinding>& findings);
    void addRanking(const Ranking& ranking);
    std::optional<Key> firstDivergence() const;

    NumericComparison total_;
    std::map<Key, PairTotal> pairs_;
    std::vector<Key> order_;
    /// By A's value, with the sum of the squared costs.
    std::map<ValueId, LayerCost> costs_;
};

} // namespace graphloupe
