#pragma once

#include "core/analysis/statistics.h"

#include <vector>

namespace graphloupe {

/// Shorter lists are simply gone through whenever something is asked of them.
inline constexpr std::size_t shortestLongList = 64;

bool isLongList(const Datum& datum);
/// Of the elements of its tensors.
std::uint64_t bytesOf(const Datum& datum);

/// Running totals for all lists that share their items (see Datum::appended). A loop that appends makes one such list
/// in each iteration, and each must cost only what its last item adds.
class ListTotals {
public:
    std::uint64_t bytesOf(const Datum& list);
    const Statistics& statisticsOf(const Datum& list);
    /// What the longest of the lists so far takes: its tensors, and the references to them.
    std::uint64_t heldBytes() const { return bytes_.back() + (bytes_.size() - 1) * sizeof(Datum); }

private:
    /// By the number of items.
    std::vector<std::uint64_t> bytes_{0};
    std::vector<Statistics> statistics_{Statistics()};
};

} // namespace graphloupe
