#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace graphloupe {

/// The leader of a set is its smallest member.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t size) : leaders_(size) { std::iota(leaders_.begin(), leaders_.end(), 0); }

    std::uint32_t leaderOf(std::uint32_t member) {
        while (leaders_[member] != member) {
            member = leaders_[member] = leaders_[leaders_[member]];
        }
        return member;
    }

    void join(std::uint32_t a, std::uint32_t b) {
        a = leaderOf(a);
        b = leaderOf(b);
        leaders_[std::max(a, b)] = std::min(a, b);
    }

private:
    std::vector<std::uint32_t> leaders_;
};

} // namespace graphloupe
