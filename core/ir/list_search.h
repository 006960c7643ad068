#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace graphloupe {

/// The place of an item in one of a model's lists, or the end. These are mostly in the order of their ids, with the
/// newest at the end, so it tries those guesses before it reads the whole list.
template <typename Item, typename IdOf = std::identity>
auto findInList(std::vector<Item>& list, const Item& item, IdOf idOf = {}) {
    if (!list.empty() && list.back() == item) {
        return list.end() - 1;
    }
    // Not std::lower_bound, which needs a list that is certainly sorted.
    std::size_t first = 0;
    for (std::size_t last = list.size(); first < last;) {
        const std::size_t middle = first + (last - first) / 2;
        if (std::invoke(idOf, list[middle]) < std::invoke(idOf, item)) {
            first = middle + 1;
        } else {
            last = middle;
        }
    }
    const auto guess = list.begin() + static_cast<std::ptrdiff_t>(first);
    return guess != list.end() && *guess == item ? guess : std::find(list.begin(), list.end(), item);
}

/// Of a list that holds the item at most once.
template <typename Item, typename IdOf = std::identity>
void eraseFromList(std::vector<Item>& list, const Item& item, IdOf idOf = {}) {
    if (const auto found = findInList(list, item, idOf); found != list.end()) {
        list.erase(found);
    }
}

} // namespace graphloupe
