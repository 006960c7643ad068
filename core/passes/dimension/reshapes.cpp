#include "core/passes/dimension/reshapes.h"

namespace graphloupe::passes::dimension {
namespace {

constexpr std::size_t mostReadings = 16;

std::int64_t elementsFrom(const Sizes& sizes, std::int64_t axis) {
    return elementCount(std::span(sizes).subspan(axis));
}

/// The axes of the result that hold the whole factor, which lies `stride` elements apart.
std::vector<Factor> holdersOf(const Factor& factor, std::int64_t stride, const Sizes& result,
                              const std::optional<Sizes>& unchanged) {
    std::vector<Factor> holders;
    for (std::int64_t axis = 0; axis < std::ssize(result); ++axis) {
        const std::int64_t within = elementsFrom(result, axis + 1);
        if (stride % within == 0 && elementsFrom(result, axis) % (stride * factor.before) == 0) {
            holders.push_back({axis, stride / within, factor.before, factor.after});
        }
    }
    // An axis of its own, else one that the node already lets grow, else the outer end of one.
    std::ranges::stable_sort(holders, {}, [&](const Factor& holder) {
        const bool isOwn = result[holder.axis] == factor.before;
        const bool growsAlready = unchanged && (*unchanged)[holder.axis] != result[holder.axis];
        return std::tuple(!isOwn, !growsAlready, isOwn && holder.axis != factor.axis, -holder.inner);
    });
    return holders;
}

/// Where it is split, one of the parts has to grow.
std::vector<Factor> sharersOf(const Factor& factor, std::int64_t stride, const Sizes& result) {
    std::vector<Factor> sharers;
    for (std::int64_t axis = 0; axis < std::ssize(result); ++axis) {
        if (elementsFrom(result, axis) > stride && elementsFrom(result, axis + 1) < stride * factor.before &&
            result[axis] * factor.after % factor.before == 0) {
            sharers.push_back({axis, 1, result[axis], result[axis] * factor.after / factor.before});
        }
    }
    return sharers;
}

} // namespace

std::optional<Sizes> reshapedSizes(const Sizes& data, Sizes target, bool copiesAtZero) {
    std::int64_t given = 1;
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        if (target[axis] == 0 && copiesAtZero && axis < data.size()) {
            target[axis] = data[axis];
        }
        given *= std::max<std::int64_t>(target[axis], 1);
    }
    if (const auto open = std::ranges::find(target, -1); open != target.end()) {
        *open = elementCount(data) / given;
    }
    const bool fits = std::ranges::none_of(target, [](std::int64_t size) { return size < 0; }) &&
                      elementCount(target) == elementCount(data);
    return fits ? std::optional(target) : std::nullopt;
}

std::vector<Reading> readingsOf(const Trace& data, const Sizes& result, const std::optional<Sizes>& unchanged) {
    std::vector<Reading> readings{{result}};
    for (const Factor& factor : data.factors) {
        const std::int64_t stride = factor.inner * elementsFrom(*data.before.sizes, factor.axis + 1);
        const std::vector<Factor> holders = holdersOf(factor, stride, result, unchanged);
        const std::vector<Factor> places = holders.empty() && !unchanged ? sharersOf(factor, stride, result) : holders;
        std::vector<Reading> longer;
        for (const Reading& start : readings) {
            for (std::size_t i = 0; i < places.size() && longer.size() < mostReadings; ++i) {
                Reading& reading = longer.emplace_back(start);
                std::int64_t& size = reading.sizes[places[i].axis];
                size = size * places[i].after / places[i].before;
                reading.factors.push_back(places[i]);
                const bool staysFirst = factor.axis == 0 && places[i].axis == 0 && result[0] == factor.before;
                reading.isGuess |= holders.empty() || (holders.size() > 1 && !staysFirst);
            }
        }
        readings = std::move(longer);
    }
    return readings;
}

} // namespace graphloupe::passes::dimension
