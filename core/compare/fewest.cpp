#include "core/compare/fewest.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace graphloupe {
namespace {

class Narrowing {
public:
    using Items = SubsetSearch::Items;

    explicit Narrowing(const SubsetSearch& search) : search_(search) {}

    /// Throughout, `needed_` and `open_` are enough together.
    Items run(const Items& all) {
        open_ = all;
        if (!open_.empty()) {
            keepFirst(leastCount(1, open_.size()));
        }
        if (!open_.empty()) {
            keepFirst(leastCountFromFront());
        }
        while (!open_.empty()) {
            // What is left lies between two needed items, and is often needed as a whole.
            const bool isLastNeeded = !isEnoughWith(open_.size() - 1);
            keepFirst(isLastNeeded ? open_.size() : leastCountFromFront());
        }
        dropNeedless();
        std::ranges::sort(needed_);
        return needed_;
    }

private:
    bool isEnough(Items items) {
        std::ranges::sort(items);
        const auto [answer, isNew] = answers_.try_emplace(items, false);
        if (isNew && !items.empty()) {
            answer->second = search_.isEnough(items);
        }
        return answer->second;
    }

    bool isEnoughWith(std::size_t count) {
        Items items = needed_;
        std::ranges::copy(open_ | std::views::take(count), std::back_inserter(items));
        return isEnough(std::move(items));
    }

    /// How many of the open items it takes, where `most` are enough.
    std::size_t leastCount(std::size_t least, std::size_t most) {
        while (least < most) {
            const std::size_t middle = (least + most) / 2;
            if (isEnoughWith(middle)) {
                most = middle;
            } else {
                least = middle + 1;
            }
        }
        return most;
    }

    /// The same, in fewer tries where the answer is small.
    std::size_t leastCountFromFront() {
        std::size_t least = 0;
        std::size_t most = 0;
        while (most < open_.size() && !isEnoughWith(most)) {
            least = most + 1;
            most = std::max<std::size_t>(2 * most, 1);
        }
        return leastCount(least, std::min(most, open_.size()));
    }

    /// The last of these made the difference, so it is needed.
    void keepFirst(std::size_t count) {
        open_.resize(count);
        if (count > 0) {
            needed_.push_back(open_.back());
            open_.pop_back();
            if (search_.sortByPromise) {
                search_.sortByPromise(needed_.back(), open_);
            }
        }
    }

    /// An item may have been needed only to make up for one that has gone since.
    void dropNeedless() {
        for (std::size_t before = 0; std::exchange(before, needed_.size()) != needed_.size();) {
            for (const std::size_t item : Items(needed_)) {
                Items others = needed_;
                std::erase(others, item);
                if (isEnough(others)) {
                    needed_ = std::move(others);
                }
            }
        }
    }

    const SubsetSearch& search_;
    Items needed_;
    Items open_;
    std::map<Items, bool> answers_;
};

} // namespace

SubsetSearch::Items fewestItems(const SubsetSearch::Items& all, const SubsetSearch& search) {
    return Narrowing(search).run(all);
}

} // namespace graphloupe
