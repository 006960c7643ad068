#include "core/dialects/onnx/kernels/own/positions.h"

#include "core/base/error.h"
#include "core/ir/packed_bits.h"

#include <algorithm>
#include <numeric>

namespace graphloupe::own {

std::size_t axisOf(std::int64_t axis, std::size_t rank) {
    const auto count = static_cast<std::int64_t>(rank);
    if (axis < -count || axis >= count) {
        fail("a tensor of rank {} has no axis {}", rank, axis);
    }
    return axis < 0 ? axis + count : axis;
}

Sizes axesOf(Sizes axes, std::size_t rank) {
    for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
        *axis = static_cast<std::int64_t>(axisOf(*axis, rank));
        if (std::find(axes.begin(), axis, *axis) != axis) {
            fail("the axis {} is named twice", *axis);
        }
    }
    return axes;
}

Sizes counting(std::int64_t count) {
    if (count < 0) {
        fail("a size would be {}", count);
    }
    Sizes numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

Sizes stridesOf(const Sizes& sizes) {
    Sizes strides;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        strides.push_back(elementCount(std::span(sizes).subspan(axis + 1)));
    }
    return strides;
}

Sizes indexAt(std::int64_t position, const Sizes& sizes) {
    Sizes index(sizes.size());
    for (std::size_t axis = sizes.size(); axis-- > 0; position /= sizes[axis]) {
        index[axis] = position % sizes[axis];
    }
    return index;
}

std::vector<Sizes> allIndices(const Sizes& sizes) {
    std::vector<Sizes> indices;
    std::ranges::transform(sizes, std::back_inserter(indices), counting);
    return indices;
}

Sizes positionsOf(const std::vector<Sizes>& indices, const Sizes& strides) {
    if (std::ranges::any_of(indices, &Sizes::empty)) {
        return {};
    }
    Sizes positions{0};
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
        Sizes finer;
        finer.reserve(positions.size() * indices[axis].size());
        for (const std::int64_t position : positions) {
            for (const std::int64_t index : indices[axis]) {
                finer.push_back(position == outside || index == outside ? outside : position + index * strides[axis]);
            }
        }
        positions = std::move(finer);
    }
    return positions;
}

Sizes broadcastSizes(const Sizes& a, const Sizes& b) {
    Sizes sizes = a.size() < b.size() ? b : a;
    const Sizes& shorter = a.size() < b.size() ? a : b;
    std::transform(shorter.rbegin(), shorter.rend(), sizes.rbegin(), sizes.rbegin(), [&](auto x, auto y) {
        if (x != y && x != 1 && y != 1) {
            fail("the shapes {} and {} do not broadcast", sizesText(a), sizesText(b));
        }
        return x == 1 ? y : x;
    });
    return sizes;
}

Tensor broadcastTo(const Tensor& tensor, const Sizes& sizes) {
    if (tensor.sizes == sizes) {
        return tensor;
    }
    if (broadcastSizes(tensor.sizes, sizes) != sizes) {
        fail("the shape {} does not broadcast to {}", sizesText(tensor.sizes), sizesText(sizes));
    }
    Sizes strides = stridesOf(tensor.sizes);
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        strides[axis] = tensor.sizes[axis] == 1 ? 0 : strides[axis];
    }
    strides.insert(strides.begin(), sizes.size() - strides.size(), 0);
    return picked(tensor, sizes, positionsOf(allIndices(sizes), strides));
}

Tensor picked(const Tensor& source, Sizes sizes, const Sizes& positions, const std::optional<Tensor>& filler) {
    if (filler && (filler->dtype != source.dtype || filler->elementCount() != 1)) {
        fail("the value to fill with must be one {}, but is {}", dtypeName(source.dtype), typeText(filler->type()));
    }
    if (source.dtype == DType::String) {
        std::vector<std::string> strings;
        const std::string blank = filler ? filler->strings()[0] : "";
        for (const std::int64_t position : positions) {
            strings.push_back(position == outside ? blank : source.strings()[position]);
        }
        return Tensor::fromStrings(std::move(sizes), std::move(strings));
    }
    const int bits = bitsPerElement(source.dtype);
    const std::byte* data = source.bytes().data();
    const auto fill = [&](std::span<std::byte> out) {
        std::ranges::fill(out, std::byte{});
        for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
            if (positions[i] != outside) {
                copyElement(out.data(), i, data, positions[i], bits);
            } else if (filler) {
                copyElement(out.data(), i, filler->bytes().data(), 0, bits);
            }
        }
    };
    return Tensor::fromBytes(source.dtype, std::move(sizes),
                             Bytes::build(byteCount(source.dtype, std::ssize(positions)), fill));
}

Tensor pickedAlongAxes(const Tensor& source, const std::vector<Sizes>& indices, const std::optional<Tensor>& filler) {
    Sizes sizes;
    for (const Sizes& along : indices) {
        sizes.push_back(std::ssize(along));
    }
    return picked(source, std::move(sizes), positionsOf(indices, stridesOf(source.sizes)), filler);
}

Lanes::Lanes(const Sizes& sizes, const Sizes& axes) : withOnes_(sizes) {
    Sizes spanned(sizes.size(), 1);
    std::vector<bool> isSpanned(sizes.size());
    for (const std::int64_t given : axes) {
        const std::size_t axis = axisOf(given, sizes.size());
        spanned[axis] = sizes[axis];
        withOnes_[axis] = 1;
        isSpanned[axis] = true;
    }
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        if (!isSpanned[axis]) {
            without_.push_back(sizes[axis]);
        }
    }
    starts = positionsOf(allIndices(withOnes_), stridesOf(sizes));
    offsets = positionsOf(allIndices(spanned), stridesOf(sizes));
}

} // namespace graphloupe::own
