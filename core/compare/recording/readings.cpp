#include "core/compare/recording/readings.h"

#include "core/compare/content_index.h"
#include "core/compare/recorded_side.h"
#include "core/ir/elements.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace graphloupe {
namespace {

using Layout = Reading::Layout;

constexpr std::int64_t glimpsedElements = 128;

Sizes storedSizes(const Sizes& sizes, Layout layout) {
    return permutedSlice(sizes, storedAxes(layout, sizes.size())).sizes();
}

Sizes squeezed(Sizes sizes) {
    std::erase(sizes, 1);
    return sizes;
}

/// Whether each of `merged` is the product of some neighbours in `sizes`.
bool mergesAxes(const Sizes& merged, const Sizes& sizes) {
    auto next = sizes.begin();
    for (const std::int64_t size : merged) {
        std::int64_t product = 1;
        while (next != sizes.end() && product < size) {
            product *= *next++;
        }
        if (product != size) {
            return false;
        }
    }
    return true;
}

/// Tools dump all as float32, devices compute in half precision, and many have no 64-bit integers.
std::vector<DType> dtypesFor(const RecordedTensor& recorded, DType wanted, std::int64_t count) {
    using enum DType;
    if (!recorded.isHeaderless) {
        const DType own = recorded.tensor.dtype;
        // Integer codes of a float mean nothing without their scale.
        const bool fits = recorded.tensor.elementCount() == count && (own == String) == (wanted == String) &&
                          !(isInteger(own) && isFloat(wanted));
        return fits ? std::vector{own} : std::vector<DType>();
    }
    const auto hasOtherSize = [&](DType dtype) {
        return bitsPerElement(dtype) == 0 || byteCount(dtype, count) != recorded.tensor.byteCount();
    };
    std::vector<DType> dtypes = !hasOtherSize(wanted) ? std::vector{wanted}
                                : isFloat(wanted)     ? std::vector{Float32, Float16, BFloat16}
                                                      : std::vector{Int32, Float32, Int64};
    std::erase_if(dtypes, hasOtherSize);
    return dtypes;
}

} // namespace

std::vector<std::int64_t> storedAxes(Layout layout, std::size_t rank) {
    if (rank < (layout == Layout::Same ? 0 : layout == Layout::ChannelsLast ? 3 : 4)) {
        return {};
    }
    std::vector<std::int64_t> axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    if (layout != Layout::Same) {
        std::rotate(axes.begin() + 1, layout == Layout::ChannelsLast ? axes.begin() + 2 : axes.end() - 1, axes.end());
    }
    return axes;
}

RecordedValue Reading::applyTo(const RecordedTensor& recorded, ValueId value) const {
    Tensor stored = recorded.tensor;
    stored.dtype = dtype;
    stored.sizes = storedSizes(sizes, layout);
    const std::vector<std::int64_t> order = storedAxes(layout, sizes.size());
    std::vector<std::int64_t> axes(layout == Layout::Same ? 0 : order.size());
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        axes[order[axis]] = static_cast<std::int64_t>(axis);
    }
    return {value, Datum::ofTensor(std::move(stored)), std::move(axes)};
}

std::string Reading::assumed(const RecordedTensor& recorded) const {
    std::vector<std::string> parts;
    if (recorded.isHeaderless) {
        parts.push_back(dtypeName(dtype));
    } else if (squeezed(recorded.tensor.sizes).size() < squeezed(sizes).size()) {
        parts.emplace_back("flattened");
    }
    if (layout != Layout::Same) {
        parts.emplace_back(layout == Layout::ChannelsLast ? "channels-last" : "channels-first");
    }
    return fmt::to_string(fmt::join(parts, ", "));
}

std::vector<Reading> readingsAs(const RecordedTensor& recorded, DType dtype, const Sizes& sizes) {
    std::vector<Reading> readings;
    for (const DType stored : dtypesFor(recorded, dtype, elementCount(sizes))) {
        std::vector<std::vector<std::int64_t>> orders;
        for (const Layout layout : {Layout::Same, Layout::ChannelsLast, Layout::ChannelsFirst}) {
            std::vector<std::int64_t> order = storedAxes(layout, sizes.size());
            if (order.size() != sizes.size()) {
                continue;
            }
            // Moving an axis of size 1 changes nothing.
            std::erase_if(order, [&](std::int64_t axis) { return sizes[axis] == 1; });
            const bool fits = recorded.isHeaderless || elementCount(sizes) == 0 ||
                              mergesAxes(recorded.tensor.sizes, storedSizes(sizes, layout));
            if (fits && std::ranges::count(orders, order) == 0) {
                readings.push_back({stored, sizes, layout});
                orders.push_back(std::move(order));
            }
        }
    }
    return readings;
}

Glimpse::Glimpse(const RecordedValue& tensor) {
    const Tensor& stored = tensor.stored.tensor();
    const TensorSlice slice = permutedSlice(stored.sizes, tensor.axes);
    const std::int64_t count = stored.dtype == DType::String ? 0 : stored.elementCount();
    numbers_.resize(std::min(count, glimpsedElements));
    for (std::int64_t i = 0; i < std::ssize(numbers_); ++i) {
        const std::int64_t index = count > glimpsedElements ? spreadPosition(i, count) : i;
        readDoubles(stored, slice.position(index), {&numbers_[i], 1});
        // A mask's minus infinity would drown all else, and each dtype has its own.
        numbers_[i] = std::abs(numbers_[i]) < 1e30 ? numbers_[i] : 0;
    }
    const double mean = std::reduce(numbers_.begin(), numbers_.end()) / static_cast<double>(numbers_.size());
    for (const double number : numbers_) {
        spread_ += (number - mean) * (number - mean);
    }
}

bool Glimpse::isUniform() const {
    return std::ranges::adjacent_find(numbers_, std::not_equal_to()) == numbers_.end();
}

double Glimpse::distanceTo(const Glimpse& other) const {
    const double limit = std::max(spread_, other.spread_);
    double squares = 0;
    for (std::size_t i = 0; i < numbers_.size() && squares <= limit; ++i) {
        squares += (numbers_[i] - other.numbers_[i]) * (numbers_[i] - other.numbers_[i]);
    }
    return squares == 0 ? 0 : squares >= limit ? 1 : std::sqrt(squares / limit);
}

} // namespace graphloupe
