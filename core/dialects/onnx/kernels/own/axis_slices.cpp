#include "core/dialects/onnx/kernels/own/axis_slices.h"

#include "core/base/error.h"
#include "core/ir/packed_bits.h"

#include <algorithm>

namespace graphloupe {
namespace {

std::size_t checkedAxis(std::int64_t axis, std::int64_t rank) {
    if (axis < -rank || axis >= rank) {
        fail("a tensor of rank {} has no axis {}", rank, axis);
    }
    return axis < 0 ? axis + rank : axis;
}

/// A blank tensor, over which `place(copy)` copies runs of elements by `copy(to, source, from, count)`.
template <typename Place>
Tensor assemble(DType dtype, Sizes sizes, Place place) {
    const std::int64_t total = elementCount(sizes);
    if (dtype == DType::String) {
        std::vector<std::string> strings(total);
        place([&](std::int64_t to, const Tensor& source, std::int64_t from, std::int64_t count) {
            std::copy_n(source.strings().begin() + from, count, strings.begin() + to);
        });
        return Tensor::fromStrings(std::move(sizes), std::move(strings));
    }
    const int bits = bitsPerElement(dtype);
    const auto fill = [&](std::span<std::byte> out) {
        std::ranges::fill(out, std::byte{});
        place([&](std::int64_t to, const Tensor& source, std::int64_t from, std::int64_t count) {
            if (bits >= 8) {
                std::copy_n(source.bytes().data() + from * (bits / 8), count * (bits / 8),
                            out.data() + to * (bits / 8));
                return;
            }
            for (std::int64_t index = 0; index < count; ++index) {
                copyElement(out.data(), to + index, source.bytes().data(), from + index, bits);
            }
        });
    };
    return Tensor::fromBytes(dtype, std::move(sizes), Bytes::build(byteCount(dtype, total), fill));
}

} // namespace

AroundAxis::AroundAxis(const Tensor& tensor, std::int64_t axis)
    : index(static_cast<std::int64_t>(checkedAxis(axis, std::ssize(tensor.sizes)))),
      outer(elementCount(std::span(tensor.sizes).first(index))), length(tensor.sizes[index]),
      inner(elementCount(std::span(tensor.sizes).subspan(index + 1))) {}

std::int64_t lengthAlong(const Tensor& tensor, std::int64_t axis) {
    return tensor.sizes[checkedAxis(axis, std::ssize(tensor.sizes))];
}

Tensor sliceAt(const Tensor& tensor, std::int64_t axis, std::int64_t index) {
    const AroundAxis around(tensor, axis);
    Sizes sizes = tensor.sizes;
    sizes.erase(sizes.begin() + around.index);
    return assemble(tensor.dtype, std::move(sizes), [&](auto copy) {
        for (std::int64_t row = 0; row < around.outer; ++row) {
            copy(row * around.inner, tensor, (row * around.length + index) * around.inner, around.inner);
        }
    });
}

Tensor stack(std::span<const Tensor> parts, std::int64_t axis) {
    const Tensor& first = parts.front();
    for (const Tensor& part : parts) {
        if (part.dtype != first.dtype || part.sizes != first.sizes) {
            fail("iteration {} gave {} for a gathered output, but the first gave {}", &part - &first,
                 typeText(part.type()), typeText(first.type()));
        }
    }
    const std::size_t at = checkedAxis(axis, std::ssize(first.sizes) + 1);
    const std::int64_t outer = elementCount(std::span(first.sizes).first(at));
    const std::int64_t inner = elementCount(std::span(first.sizes).subspan(at));
    Sizes sizes = first.sizes;
    sizes.insert(sizes.begin() + static_cast<std::ptrdiff_t>(at), std::ssize(parts));
    return assemble(first.dtype, std::move(sizes), [&](auto copy) {
        for (std::int64_t row = 0; row < outer; ++row) {
            for (std::int64_t index = 0; index < std::ssize(parts); ++index) {
                copy((row * std::ssize(parts) + index) * inner, parts[index], row * inner, inner);
            }
        }
    });
}

Tensor blankTensor(DType dtype, Sizes sizes) {
    return assemble(dtype, std::move(sizes), [](auto) {});
}

} // namespace graphloupe
