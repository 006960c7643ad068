// Arithmetic on sizes: scalars and short vectors of int64.

#include "core/dialects/onnx/kernels/shortcuts/shortcut.h"

namespace graphloupe::shortcuts {
namespace {

/// Of the result. Nothing unless all are scalars or short vectors that broadcast, and from `firstInts` on are int64.
std::optional<Sizes> broadcastSizes(Inputs inputs, std::size_t firstInts) {
    std::int64_t length = 1;
    bool isVector = false;
    for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
        const Tensor& tensor = tensorAt(inputs, slot);
        const std::int64_t own = tensor.sizes.empty() ? 1 : tensor.sizes[0];
        if (tensor.dtype != (slot < firstInts ? DType::Bool : DType::Int64) || tensor.sizes.size() > 1 || own < 1 ||
            own > longestVector || (own != 1 && length != 1 && own != length)) {
            return std::nullopt;
        }
        length = std::max(length, own);
        isVector |= !tensor.sizes.empty();
    }
    return isVector ? Sizes{length} : Sizes();
}

template <typename Element>
Element broadcastAt(std::span<const Element> elements, std::size_t index) {
    return elements[elements.size() == 1 ? 0 : index];
}

template <typename Element, typename Compute>
Tensor computed(Sizes sizes, Compute compute) {
    const std::size_t count = sizes.empty() ? 1 : sizes[0];
    return smallTensor<Element>(std::is_same_v<Element, bool> ? DType::Bool : DType::Int64, std::move(sizes), count,
                                [&](std::span<Element> out) {
                                    for (std::size_t index = 0; index < count; ++index) {
                                        out[index] = compute(index);
                                    }
                                });
}

/// Without a sign, so that an overflow wraps around.
template <typename Operation>
std::optional<Tensor> binary(Inputs inputs) {
    std::optional<Sizes> sizes = broadcastSizes(inputs, 0);
    if (!sizes) {
        return std::nullopt;
    }
    const Ints a = intsOf(tensorAt(inputs, 0));
    const Ints b = intsOf(tensorAt(inputs, 1));
    using Result = std::invoke_result_t<Operation, std::uint64_t, std::uint64_t>;
    return computed<Result>(std::move(*sizes), [&](std::size_t index) {
        return Operation()(static_cast<std::uint64_t>(broadcastAt(a, index)),
                           static_cast<std::uint64_t>(broadcastAt(b, index)));
    });
}

std::optional<Tensor> divide(Inputs inputs) {
    const bool isPlain = broadcastSizes(inputs, 0) && std::ranges::min(intsOf(tensorAt(inputs, 0))) >= 0 &&
                         std::ranges::min(intsOf(tensorAt(inputs, 1))) > 0;
    return isPlain ? binary<std::divides<>>(inputs) : std::nullopt;
}

std::optional<Tensor> where(Inputs inputs) {
    std::optional<Sizes> sizes = broadcastSizes(inputs, 1);
    if (!sizes) {
        return std::nullopt;
    }
    return computed<std::int64_t>(std::move(*sizes), [&](std::size_t index) {
        const bool holds = broadcastAt(tensorAt(inputs, 0).bytes().span, index) != std::byte{};
        return broadcastAt(intsOf(tensorAt(inputs, holds ? 1 : 2)), index);
    });
}

Shortcut constantOfShape(const Datum* value) {
    if (!value || !value->isTensor() || !value->tensor().isSmallAndWhole(1) || !holdsInts(value->tensor(), 1) ||
        value->tensor().sizes[0] != 1) {
        return nullptr;
    }
    return [number = intsOf(value->tensor().loaded())[0]](Inputs inputs) -> std::optional<Tensor> {
        const Tensor& shape = tensorAt(inputs, 0);
        const std::int64_t length = holdsInts(shape, 1) && shape.sizes[0] == 1 ? intsOf(shape)[0] : 0;
        if (length < 1 || length > longestVector) {
            return std::nullopt;
        }
        return computed<std::int64_t>({length}, [&](std::size_t) { return number; });
    };
}

} // namespace

Shortcut forIntegers(const Node& node) {
    if (node.op == "ConstantOfShape" && node.inputs.size() == 1) {
        return constantOfShape(onlyAttribute(node, "value"));
    }
    if (!node.attributes.empty() || node.inputs.size() != (node.op == "Where" ? 3 : 2)) {
        return nullptr;
    }
    return node.op == "Add"     ? binary<std::plus<>>
           : node.op == "Sub"   ? binary<std::minus<>>
           : node.op == "Mul"   ? binary<std::multiplies<>>
           : node.op == "Equal" ? binary<std::equal_to<>>
           : node.op == "Div"   ? divide
           : node.op == "Where" ? where
                                : nullptr;
}

} // namespace graphloupe::shortcuts
