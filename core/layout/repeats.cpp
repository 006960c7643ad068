#include "core/analysis/cost.h"
#include "core/formats/flat_map.h"
#include "core/layout/flow.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <ranges>
#include <utility>

namespace graphloupe::grouping {
namespace {

std::uint64_t withNumber(std::uint64_t seed, const Datum& datum) {
    return datum.isNumber() ? mixed(seed, std::bit_cast<std::uint64_t>(datum.asFloat())) : seed;
}

/// Whether the `length` nodes from `a` and from `b` are alike, and wired alike among themselves.
bool sameBlock(const Sequence& sequence, Index a, Index b, Index length) {
    const auto offset = [&](Index source, Index start) {
        const Index position = source == none ? none : sequence.positions[source];
        return position != none && position - start < length ? position - start : none;
    };
    for (Index i = 0; i < length; ++i) {
        const Index left = sequence.nodes[a + i];
        const Index right = sequence.nodes[b + i];
        if (sequence.flow.signatures[left] != sequence.flow.signatures[right] ||
            !std::ranges::equal(sequence.flow.sourcesOf(left), sequence.flow.sourcesOf(right),
                                [&](Index x, Index y) { return offset(x, a) == offset(y, b); })) {
            return false;
        }
    }
    return true;
}

Index countBlocks(const Sequence& sequence, std::span<const Item> items, Index period) {
    const std::span<const Item> pattern = items.first(period);
    Index count = 1;
    for (; std::size_t{count + 1} * period <= items.size(); ++count) {
        const std::span<const Item> block = items.subspan(std::size_t{count} * period, period);
        const Index length = pattern.back().last - pattern.front().first;
        if (block.back().last - block.front().first != length ||
            !std::ranges::equal(pattern, block, {}, &Item::signature, &Item::signature) ||
            !sameBlock(sequence, pattern.front().first, block.front().first, length)) {
            break;
        }
    }
    return count;
}

/// Of a run of single nodes that is worth folding, at least this many at its start come again.
constexpr Index leastRecurring = 20;

/// A few equal nodes in a row read better as they are.
bool isWorthFolding(std::span<const Item> block, Index count) {
    const Index nodes = block.back().last - block.front().first;
    if (block.size() == 1 && block.front().isNamed) {
        return count >= 2 && nodes * count >= 8;
    }
    return count >= 3 ? nodes * count >= 30 : count == 2 && nodes >= 40;
}

std::uint64_t keyOfRun(std::span<const Item> items, Index first, Index length) {
    std::uint64_t key = 0;
    for (const Item& item : items.subspan(first, std::min<std::size_t>(length, items.size() - first))) {
        key = mixed(key, item.signature);
    }
    return key;
}

/// For each item, false if no later one starts the same `length` signatures.
std::vector<bool> mayRecur(std::span<const Item> items, Index length) {
    constexpr std::size_t bitsPerItem = 16;
    std::vector<bool> seen(std::bit_ceil(items.size() * bitsPerItem));
    std::vector<bool> recurs(items.size());
    for (auto i = static_cast<Index>(items.size()); i-- > 0;) {
        const std::size_t bit = keyOfRun(items, i, length) & (seen.size() - 1);
        recurs[i] = seen[bit];
        seen[bit] = true;
    }
    return recurs;
}

/// For each item, the next one that starts the same `length` signatures.
std::vector<Index> nextAlike(std::span<const Item> items, Index length) {
    std::vector<Index> next(items.size(), none);
    FlatMap<std::uint64_t, Index> seen;
    for (auto i = static_cast<Index>(items.size()); i-- > 0;) {
        next[i] = std::exchange(seen.emplace(keyOfRun(items, i, length), none), i);
    }
    return next;
}

} // namespace

std::uint64_t signatureOf(const Model& model, const Node& node) {
    std::uint64_t signature = mixed(std::hash<std::string>{}(node.op), node.callee.index);
    for (const Attribute& attribute : node.attributes) {
        signature = withNumber(signature, attribute.value);
        if (attribute.value.is(Datum::Kind::List)) {
            for (const Datum& item : attribute.value.items()) {
                signature = withNumber(signature, item);
            }
        }
    }
    for (const ValueId input : node.inputs) {
        if (const ValueId weight = weightBehind(model, input); weight && model[weight].type.shape) {
            for (const Dim& dim : *model[weight].type.shape) {
                signature = mixed(signature, static_cast<std::uint64_t>(dim.size));
            }
        }
    }
    return signature;
}

std::vector<Repeat> findRepeats(const Sequence& sequence, std::span<const Item> items) {
    constexpr int mostTries = 12;
    const std::array candidates{nextAlike(items, 1), nextAlike(items, 8)};
    const std::vector<bool> recurs = mayRecur(items, leastRecurring);
    std::vector<Repeat> repeats;
    for (Index first = 0; first < items.size();) {
        const std::span<const Item> rest = items.subspan(first);
        const bool startsWithSingleNodes =
            rest.size() >= leastRecurring && rest[leastRecurring - 1].last - rest.front().first == leastRecurring;
        if (startsWithSingleNodes && !recurs[first]) {
            ++first;
            continue;
        }
        Repeat best{first};
        for (const std::vector<Index>& next : candidates) {
            Index second = next[first];
            for (int tries = 0; second != none && tries < mostTries; ++tries, second = next[second]) {
                const Index period = second - first;
                const Index count = countBlocks(sequence, rest, period);
                if (period * count > best.period * best.count && isWorthFolding(rest.first(period), count)) {
                    best = {first, period, count};
                }
            }
        }
        if (best.count > 0) {
            repeats.push_back(best);
        }
        first += std::max<Index>(1, best.period * best.count);
    }
    return repeats;
}

std::vector<Index> findCuts(const Sequence& sequence, std::span<const Item> items, Index size) {
    const Index start = items.front().first;
    const Index length = items.back().last - start;
    std::vector<Index> lastUse(length);
    for (Index offset = 0; offset < length; ++offset) {
        lastUse[offset] = offset;
        for (const Index source : sequence.flow.sourcesOf(sequence.nodes[start + offset])) {
            if (source != none && sequence.positions[source] - start < offset) {
                lastUse[sequence.positions[source] - start] = offset;
            }
        }
    }
    // How many results are in flight just before each node.
    std::vector<int> crossing(length + 1);
    for (Index offset = 0; offset < length; ++offset) {
        ++crossing[offset + 1];
        --crossing[lastUse[offset] + 1];
    }
    std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());

    std::vector<Index> cuts;
    for (Index from = 0; items.size() - from > size + size / 2; from = cuts.back()) {
        cuts.push_back(
            std::ranges::min(std::views::iota(from + size - size / 4, from + size + size / 4), {}, [&](Index cut) {
                const int detour = std::abs(static_cast<int>(cut - from - size));
                return std::pair(crossing[items[cut].first - start], detour);
            }));
    }
    cuts.push_back(static_cast<Index>(items.size()));
    return cuts;
}

} // namespace graphloupe::grouping
