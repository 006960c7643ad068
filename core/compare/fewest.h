#pragma once

#include <functional>
#include <vector>

namespace graphloupe {

/// Searches for a few items, by their numbers, that are enough for something that is costly to try.
struct SubsetSearch {
    using Items = std::vector<std::size_t>;

    /// Gets them in ascending order, and never the same ones twice.
    std::function<bool(const Items&)> isEnough;
    /// Puts first those of `others` that are most likely to be needed along with `found`. May be null.
    std::function<void(std::size_t found, Items& others)> sortByPromise;
};

/// Some of `all`, which must be enough, from which no single one can be left out. Where one item is enough by itself,
/// that takes about log2(n) tries. The result has been tried, unless it is `all`. Trying none is taken to be in vain.
SubsetSearch::Items fewestItems(const SubsetSearch::Items& all, const SubsetSearch& search);

} // namespace graphloupe
