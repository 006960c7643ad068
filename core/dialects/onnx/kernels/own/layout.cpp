#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/dialects/onnx/kernels/own/positions.h"

#include <algorithm>

namespace graphloupe::own {
namespace {

/// Which of `length` elements padding puts at `index`, which may lie on either side of them.
std::int64_t paddedIndex(std::int64_t index, std::int64_t length, std::string_view mode) {
    if (index >= 0 && index < length) {
        return index;
    }
    if (mode == "constant") {
        return outside;
    }
    if (length == 0) {
        fail("an axis without elements can only be padded with a constant");
    }
    if (mode == "edge" || length == 1) {
        return std::clamp<std::int64_t>(index, 0, length - 1);
    }
    const std::int64_t period = mode == "wrap" ? length : 2 * (length - 1);
    const std::int64_t phase = (index % period + period) % period;
    return phase < length ? phase : period - phase;
}

/// Negative amounts remove elements, before anything is added.
Sizes paddedIndices(std::int64_t size, std::int64_t before, std::int64_t after, std::string_view mode) {
    if (before < -size || after < -size || before > INT32_MAX || after > INT32_MAX) {
        fail("an axis of {} elements cannot be padded by {} and {}", size, before, after);
    }
    const std::int64_t first = std::max<std::int64_t>(-before, 0);
    const std::int64_t length = std::max<std::int64_t>(size - first + std::min<std::int64_t>(after, 0), 0);
    Sizes indices = counting(size + before + after);
    for (std::int64_t& index : indices) {
        const std::int64_t kept = paddedIndex(index - before - first, length, mode);
        index = kept == outside ? outside : first + kept;
    }
    return indices;
}

Sizes slicedIndices(std::int64_t size, std::int64_t start, std::int64_t end, std::int64_t step) {
    if (step == 0) {
        fail("a step cannot be 0");
    }
    if (size == 0) {
        return {};
    }
    const std::int64_t highest = step > 0 ? size : size - 1;
    start = std::clamp<std::int64_t>(start < 0 ? start + size : start, 0, highest);
    end = std::clamp<std::int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, highest);
    Sizes indices;
    for (std::int64_t index = start; step > 0 ? index < end : index > end; index += std::clamp(step, -size, size)) {
        indices.push_back(index);
    }
    return indices;
}

/// The tensor seen with the sizes `parts`, transposed, and then seen with `sizes`.
Tensor rearranged(const Tensor& x, const Sizes& parts, const Sizes& order, Sizes sizes) {
    if (elementCount(parts) != x.elementCount()) {
        fail("the shape {} does not divide into such blocks", sizesText(x.sizes));
    }
    const Sizes strides = stridesOf(parts);
    std::vector<Sizes> indices;
    Sizes movedStrides;
    for (const std::int64_t axis : order) {
        indices.push_back(counting(parts[axis]));
        movedStrides.push_back(strides[axis]);
    }
    return picked(x, std::move(sizes), positionsOf(indices, movedStrides));
}

} // namespace

Tensor pad(const Operands& operands) {
    const Tensor& x = operands[0];
    const Sizes pads = operands.list(1, "pads");
    const Sizes axes = operands.has(3) ? axesOf(toInts(operands[3]), x.sizes.size()) : counting(std::ssize(x.sizes));
    if (pads.size() != 2 * axes.size()) {
        fail("it has {} pads for {} axes", pads.size(), axes.size());
    }
    const std::string mode = operands.choice("mode", {"constant", "edge", "reflect", "wrap"});
    std::vector<Sizes> indices = allIndices(x.sizes);
    for (std::size_t i = 0; i < axes.size(); ++i) {
        indices[axes[i]] = paddedIndices(x.sizes[axes[i]], pads[i], pads[i + axes.size()], mode);
    }
    std::optional<Tensor> filler;
    if (operands.has(2)) {
        filler = operands[2];
    } else if (operands.node.attribute("value")) {
        filler = filledTensor(x.dtype, {}, operands.number("value")).loaded();
    }
    return pickedAlongAxes(x, indices, filler);
}

Tensor slice(const Operands& operands) {
    const Tensor& x = operands[0];
    const Sizes starts = toInts(operands[1]);
    const Sizes ends = toInts(operands[2]);
    const Sizes axes = axesOf(operands.has(3) ? toInts(operands[3]) : counting(std::ssize(starts)), x.sizes.size());
    const Sizes steps = operands.has(4) ? toInts(operands[4]) : Sizes(starts.size(), 1);
    if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
        fail("its starts, ends, axes and steps differ in length");
    }
    std::vector<Sizes> indices = allIndices(x.sizes);
    for (std::size_t i = 0; i < axes.size(); ++i) {
        indices[axes[i]] = slicedIndices(x.sizes[axes[i]], starts[i], ends[i], steps[i]);
    }
    return pickedAlongAxes(x, indices);
}

Tensor moveBlocks(const Operands& operands) {
    const Tensor& x = operands[0];
    const std::int64_t block = operands.integer("blocksize");
    if (x.sizes.size() != 4 || block < 1 || block > INT16_MAX) {
        fail("the shape {} does not divide into blocks of {}", sizesText(x.sizes), block);
    }
    const auto [batch, channels, height, width] = std::array{x.sizes[0], x.sizes[1], x.sizes[2], x.sizes[3]};
    if (operands.node.op == "SpaceToDepth") {
        return rearranged(x, {batch, channels, height / block, block, width / block, block}, {0, 3, 5, 1, 2, 4},
                          {batch, channels * block * block, height / block, width / block});
    }
    const std::int64_t depth = channels / (block * block);
    const Sizes sizes{batch, depth, height * block, width * block};
    return operands.choice("mode", {"DCR", "CRD"}) == "CRD"
               ? rearranged(x, {batch, depth, block, block, height, width}, {0, 1, 4, 2, 5, 3}, sizes)
               : rearranged(x, {batch, block, block, depth, height, width}, {0, 3, 4, 1, 5, 2}, sizes);
}

Tensor oneHot(const Operands& operands) {
    const std::int64_t depth = operands.scalar(1);
    if (depth < 1 || operands[2].elementCount() != 2) {
        fail("it needs a positive depth and two values");
    }
    Sizes sizes = operands[0].sizes;
    const auto axis = static_cast<std::int64_t>(axisOf(operands.integer("axis"), sizes.size() + 1));
    sizes.insert(sizes.begin() + axis, depth);
    const Lanes lanes(sizes, {axis});
    const Sizes indices = toInts(operands[0]);
    Sizes isOn(elementCount(sizes));
    for (std::size_t i = 0; i < indices.size(); ++i) {
        if (indices[i] >= (operands.opset < 11 ? 0 : -depth) && indices[i] < depth) {
            isOn[lanes.starts[i] + lanes.offsets[(indices[i] + depth) % depth]] = 1;
        }
    }
    return picked(operands[2], sizes, isOn);
}

Tensor nonZero(const Operands& operands) {
    const Tensor& x = operands[0];
    const std::vector<double> numbers = toDoubles(x);
    Sizes found = counting(std::ssize(numbers));
    std::erase_if(found, [&](std::int64_t position) { return numbers[position] == 0; });
    const Sizes strides = stridesOf(x.sizes);
    Sizes indices;
    for (std::size_t axis = 0; axis < x.sizes.size(); ++axis) {
        for (const std::int64_t position : found) {
            indices.push_back(position / strides[axis] % x.sizes[axis]);
        }
    }
    return tensorFromInts(DType::Int64, {std::ssize(x.sizes), std::ssize(found)}, indices);
}

} // namespace graphloupe::own
