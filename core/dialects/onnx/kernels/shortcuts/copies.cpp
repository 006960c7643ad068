// Operators that only copy rows of a small tensor.

#include "core/dialects/onnx/kernels/shortcuts/shortcut.h"

#include <QVarLengthArray>

#include <cstring>
#include <ranges>

namespace graphloupe::shortcuts {
namespace {

/// Beyond this, ONNX Runtime's threads make up for the call.
constexpr std::int64_t mostCopiedBytes = 128 << 10;

using Strides = QVarLengthArray<std::int64_t, 8>;

/// Of an element, for the usual dtypes, which every opset allows. 0 for others, and for an empty tensor.
std::int64_t widthOf(const Tensor& tensor) {
    const bool isUsual = tensor.dtype == DType::Float32 || tensor.dtype == DType::Float16 ||
                         tensor.dtype == DType::Int64 || tensor.dtype == DType::Int32 || tensor.dtype == DType::Bool;
    return isUsual && tensor.bytes().size() > 0 ? bitsPerElement(tensor.dtype) / 8 : 0;
}

/// In bytes.
Strides stridesOf(const Tensor& tensor) {
    Strides strides(std::ssize(tensor.sizes));
    std::int64_t stride = widthOf(tensor);
    for (qsizetype axis = strides.size(); axis-- > 0; stride *= tensor.sizes[axis]) {
        strides[axis] = stride;
    }
    return strides;
}

/// 0 where the result is empty or too large.
std::int64_t bytesToCopy(const Sizes& sizes, std::int64_t width) {
    std::int64_t bytes = width;
    for (const std::int64_t size : sizes) {
        bytes = size > 0 && size <= mostCopiedBytes && bytes * size <= mostCopiedBytes ? bytes * size : 0;
    }
    return bytes;
}

template <typename Fill>
Tensor filledWithBytes(DType dtype, Sizes sizes, std::int64_t bytes, Fill fill) {
    Tensor tensor =
        smallTensor<std::int64_t>(dtype, std::move(sizes), (bytes + 7) / 8,
                                  [&](std::span<std::int64_t> out) { fill(std::as_writable_bytes(out).data()); });
    std::span<const std::byte>& held = std::get<Bytes>(tensor.storage).span;
    held = held.first(bytes);
    return tensor;
}

/// `sizes` and `strides` are those of the axes above the rows.
void copyRows(std::byte*& out, const std::byte* from, Ints sizes, const std::int64_t* strides, std::int64_t rowBytes) {
    for (std::int64_t index = 0; index < sizes[0]; ++index, from += strides[0]) {
        if (sizes.size() > 1) {
            copyRows(out, from, sizes.subspan(1), strides + 1, rowBytes);
        } else {
            std::memcpy(std::exchange(out, out + rowBytes), from, rowBytes);
        }
    }
}

/// The elements that a view of `data` would have.
std::optional<Tensor> copyOfView(const Tensor& data, std::int64_t offset, const Sizes& sizes, const Strides& strides) {
    constexpr std::int64_t shortestRow = 16;
    std::int64_t rowBytes = widthOf(data);
    const std::int64_t bytes = bytesToCopy(sizes, rowBytes);
    if (bytes == 0) {
        return std::nullopt;
    }
    qsizetype outer = strides.size();
    while (outer > 0 && (sizes[outer - 1] == 1 || strides[outer - 1] == rowBytes)) {
        rowBytes *= sizes[--outer];
    }
    if (outer > 0 && rowBytes < shortestRow) {
        return std::nullopt;
    }
    return filledWithBytes(data.dtype, sizes, bytes, [&](std::byte* out) {
        const std::byte* from = data.bytes().data() + offset;
        outer > 0 ? copyRows(out, from, Ints(sizes).first(outer), strides.data(), rowBytes)
                  : void(std::memcpy(out, from, bytes));
    });
}

/// Along one axis, with a step of 1.
std::optional<Tensor> slice(Inputs inputs) {
    const Tensor& data = tensorAt(inputs, 0);
    // The start, the end, the axis and the step.
    std::array<std::int64_t, 4> bounds{0, 0, 0, 1};
    for (std::size_t slot = 1; slot < inputs.size(); ++slot) {
        if (!holdsInts(tensorAt(inputs, slot), 1) || tensorAt(inputs, slot).sizes[0] != 1) {
            return std::nullopt;
        }
        bounds[slot - 1] = intsOf(tensorAt(inputs, slot))[0];
    }
    const auto [start, end, givenAxis, step] = bounds;
    const std::int64_t rank = std::ssize(data.sizes);
    if (step != 1 || givenAxis < -rank || givenAxis >= rank) {
        return std::nullopt;
    }
    const std::int64_t axis = (givenAxis + rank) % rank;
    const auto clamped = [length = data.sizes[axis]](std::int64_t index) {
        return std::clamp<std::int64_t>(index < 0 ? index + length : index, 0, length);
    };
    Sizes sizes = data.sizes;
    sizes[axis] = clamped(end) - clamped(start);
    const Strides strides = stridesOf(data);
    return copyOfView(data, clamped(start) * strides[axis], sizes, strides);
}

std::optional<Tensor> expand(Inputs inputs) {
    const Tensor& data = tensorAt(inputs, 0);
    const Tensor& shape = tensorAt(inputs, 1);
    if (!holdsInts(shape, 1) || shape.sizes[0] != std::ssize(data.sizes)) {
        return std::nullopt;
    }
    Sizes sizes = data.sizes;
    Strides strides = stridesOf(data);
    for (qsizetype axis = 0; axis < strides.size(); ++axis) {
        const std::int64_t wanted = intsOf(shape)[axis];
        if (sizes[axis] == 1) {
            sizes[axis] = wanted;
            strides[axis] = 0;
        } else if (wanted != 1 && wanted != sizes[axis]) {
            return std::nullopt;
        }
    }
    return copyOfView(data, 0, sizes, strides);
}

std::optional<Tensor> transpose(Inputs inputs, const Sizes& order) {
    const Tensor& data = tensorAt(inputs, 0);
    if (order.size() != data.sizes.size()) {
        return std::nullopt;
    }
    const Strides before = stridesOf(data);
    Sizes sizes(order.size());
    Strides strides(before.size());
    for (qsizetype axis = 0; axis < strides.size(); ++axis) {
        sizes[axis] = data.sizes[order[axis]];
        strides[axis] = before[order[axis]];
    }
    return copyOfView(data, 0, sizes, strides);
}

std::optional<Tensor> concat(Inputs inputs, std::int64_t givenAxis) {
    const Tensor& first = tensorAt(inputs, 0);
    const std::int64_t rank = std::ssize(first.sizes);
    if (givenAxis < -rank || givenAxis >= rank) {
        return std::nullopt;
    }
    const std::int64_t axis = (givenAxis + rank) % rank;
    Sizes sizes = first.sizes;
    std::int64_t length = 0;
    QVarLengthArray<std::span<const std::byte>, 8> parts;
    for (const RunValue& input : inputs) {
        const Tensor& part = input.datum.tensor();
        if (part.dtype != first.dtype || std::ssize(part.sizes) != rank || widthOf(part) == 0) {
            return std::nullopt;
        }
        length += sizes[axis] = part.sizes[axis];
        if (sizes != part.sizes) {
            return std::nullopt;
        }
        parts.push_back(part.bytes().span);
    }
    sizes[axis] = length;
    const std::int64_t bytes = bytesToCopy(sizes, widthOf(first));
    if (bytes == 0) {
        return std::nullopt;
    }
    const std::int64_t rows = elementCount(Ints(sizes).first(axis));
    return filledWithBytes(first.dtype, std::move(sizes), bytes, [&](std::byte* out) {
        const std::int64_t rowBytes = bytes / rows;
        for (const std::span<const std::byte> part : parts) {
            const std::int64_t partBytes = std::ssize(part) / rows;
            for (std::int64_t row = 0; row < rows; ++row) {
                std::memcpy(out + row * rowBytes, part.data() + row * partBytes, partBytes);
            }
            out += partBytes;
        }
    });
}

bool isPermutation(const Datum& order) {
    if (!order.is(Datum::Kind::List) ||
        !std::ranges::all_of(order.items(), [](const Datum& axis) { return axis.is(Datum::Kind::Int); })) {
        return false;
    }
    Sizes axes = order.asInts();
    std::ranges::sort(axes);
    return std::ranges::equal(axes, std::views::iota(std::int64_t{0}, std::int64_t{std::ssize(axes)}));
}

} // namespace

Shortcut forCopies(const Node& node) {
    const std::size_t arity = node.inputs.size();
    if (const Datum* axis = onlyAttribute(node, "axis");
        node.op == "Concat" && arity > 0 && axis && axis->is(Datum::Kind::Int)) {
        return [axis = axis->asInt()](Inputs inputs) { return concat(inputs, axis); };
    }
    if (const Datum* order = onlyAttribute(node, "perm");
        node.op == "Transpose" && arity == 1 && order && isPermutation(*order)) {
        return [order = order->asInts()](Inputs inputs) { return transpose(inputs, order); };
    }
    return !node.attributes.empty()                         ? nullptr
           : node.op == "Slice" && arity >= 3 && arity <= 5 ? slice
           : node.op == "Expand" && arity == 2              ? expand
                                                            : nullptr;
}

} // namespace graphloupe::shortcuts
