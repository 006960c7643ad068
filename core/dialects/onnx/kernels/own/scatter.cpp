#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/axis_slices.h"
#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/dialects/onnx/kernels/own/positions.h"
#include "core/ir/packed_bits.h"

#include <algorithm>
#include <numeric>

namespace graphloupe::own {
namespace {

std::int64_t indexWithin(std::int64_t index, std::int64_t size) {
    if (index < -size || index >= size) {
        fail("an axis of {} elements has no index {}", size, index);
    }
    return index < 0 ? index + size : index;
}

/// The data, with each update combined into the element at its position.
Tensor scattered(const Operands& operands, const Sizes& positions) {
    const Tensor& data = operands[0];
    const std::string reduction = operands.choice("reduction", {"none", "add", "mul", "max", "min"});
    return withNumberType(data.dtype, [&]<typename Number>(Number) {
        Number (*const combine)(Number, Number) = reduction == "add"   ? sumOf<Number>
                                                  : reduction == "mul" ? productOf<Number>
                                                  : reduction == "max" ? largerOf<Number>
                                                  : reduction == "min" ? smallerOf<Number>
                                                                       : nullptr;
        std::vector<Number> numbers = numbersOf<Number>(data);
        const std::vector<Number> updates = numbersOf<Number>(operands[2]);
        for (std::size_t i = 0; i < updates.size(); ++i) {
            numbers[positions[i]] = combine ? combine(numbers[positions[i]], updates[i]) : updates[i];
        }
        return tensorOf(data.dtype, data.sizes, numbers);
    });
}

[[noreturn]] void failToFit(const Operands& operands) {
    fail("indices of shape {} and updates of shape {} do not fit data of shape {}", sizesText(operands[1].sizes),
         sizesText(operands[2].sizes), sizesText(operands[0].sizes));
}

} // namespace

Tensor scatterElements(const Operands& operands) {
    const Sizes& sizes = operands[0].sizes;
    const Sizes& updated = operands[2].sizes;
    const std::size_t axis = axisOf(operands.integer("axis"), sizes.size());
    if (updated != operands[1].sizes || updated.size() != sizes.size()) {
        failToFit(operands);
    }
    const Sizes strides = stridesOf(sizes);
    Sizes positions = toInts(operands[1]);
    for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
        Sizes index = indexAt(i, updated);
        index[axis] = positions[i];
        std::ranges::transform(index, sizes, index.begin(), indexWithin);
        positions[i] = std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{});
    }
    return scattered(operands, positions);
}

Tensor scatterNd(const Operands& operands) {
    const Sizes& sizes = operands[0].sizes;
    Sizes wanted = operands[1].sizes;
    if (wanted.empty() || wanted.back() > std::ssize(sizes)) {
        failToFit(operands);
    }
    const std::int64_t depth = wanted.back();
    wanted.pop_back();
    const std::int64_t count = elementCount(wanted);
    wanted.insert(wanted.end(), sizes.begin() + depth, sizes.end());
    if (wanted != operands[2].sizes) {
        failToFit(operands);
    }
    const Sizes indices = toInts(operands[1]);
    const Sizes strides = stridesOf(sizes);
    const std::int64_t sliceLength = elementCount(std::span(sizes).subspan(depth));
    Sizes positions;
    for (std::int64_t i = 0; i < count; ++i) {
        std::int64_t first = 0;
        for (std::int64_t axis = 0; axis < depth; ++axis) {
            first += indexWithin(indices[i * depth + axis], sizes[axis]) * strides[axis];
        }
        for (std::int64_t offset = 0; offset < sliceLength; ++offset) {
            positions.push_back(first + offset);
        }
    }
    return scattered(operands, positions);
}

Tensor tensorScatter(const Operands& operands) {
    const Tensor& cache = operands[0];
    const Tensor& update = operands[1];
    const AroundAxis to(cache, operands.integer("axis"));
    const AroundAxis from(update, operands.integer("axis"));
    const std::vector<std::int64_t> starts = operands.has(2) ? toInts(operands[2]) : Sizes(cache.sizes[0], 0);
    if (to.index == 0 || to.outer != from.outer || to.inner != from.inner || from.length > to.length ||
        std::ssize(starts) != cache.sizes[0]) {
        fail("an update of shape {} with {} indices does not fit a cache of shape {}", sizesText(update.sizes),
             starts.size(), sizesText(cache.sizes));
    }
    const bool wraps = operands.attribute("mode").text() == "circular";
    const auto fill = [&](std::span<std::byte> out) {
        std::ranges::copy(cache.bytes().span, out.begin());
        for (std::int64_t i = 0; i < update.elementCount(); ++i) {
            const std::int64_t row = i / from.inner / from.length;
            const std::int64_t start = starts[row / (to.outer / cache.sizes[0])];
            if (start < 0 || (!wraps && start > to.length - from.length)) {
                fail("{} entries from index {} do not fit a cache of {}", from.length, start, to.length);
            }
            const std::int64_t along = (start % to.length + i / from.inner % from.length) % to.length;
            copyElement(out.data(), (row * to.length + along) * to.inner + i % to.inner, update.bytes().data(), i,
                        bitsPerElement(cache.dtype));
        }
    };
    return Tensor::fromBytes(cache.dtype, cache.sizes, Bytes::build(cache.bytes().size(), fill));
}

} // namespace graphloupe::own
