#pragma once

#include "core/ir/elements.h"
#include "core/run/kernel.h"

#include <cmath>

namespace graphloupe::own {

/// The inputs and attributes of one call of an ONNX node.
class Operands {
public:
    Operands(const Node& node, std::int64_t opset, std::span<const RunValue> inputs)
        : node(node), opset(opset), inputs_(inputs) {}

    const Node& node;
    std::int64_t opset;

    std::size_t size() const { return inputs_.size(); }
    bool has(std::size_t slot) const { return slot < inputs_.size() && !inputs_[slot].datum.isNone(); }
    /// Throws unless there is a tensor.
    const Tensor& operator[](std::size_t slot) const;
    /// Of an input with a single element.
    std::int64_t scalar(std::size_t slot) const;
    /// An input that older opsets have as an attribute. Empty where it is neither.
    Sizes list(std::size_t slot, std::string_view attributeName) const;

    /// The attribute, or else its default, or else None.
    Datum attribute(std::string_view name) const;
    // These give 0, or the empty text, where `attribute` gives None.
    std::int64_t integer(std::string_view name) const;
    double number(std::string_view name) const;
    std::string text(std::string_view name) const;
    /// The text, which is the first of `allowed` where there is none. Throws on any other.
    std::string choice(std::string_view name, std::initializer_list<std::string_view> allowed) const;
    /// Throws unless it has `length` items. They are all `absent` where it is not given.
    Sizes integers(std::string_view name, std::size_t length, std::int64_t absent) const;

private:
    std::span<const RunValue> inputs_;
};

/// Calls `compute` with a zero of the type that holds all elements of the dtype exactly.
template <typename Compute>
auto withNumberType(DType dtype, Compute compute) {
    if (isFloat(dtype)) {
        return compute(0.0);
    }
    return dtype == DType::UInt64 ? compute(std::uint64_t{}) : compute(std::int64_t{});
}

template <typename Number>
std::vector<Number> numbersOf(const Tensor& tensor) {
    if constexpr (std::is_floating_point_v<Number>) {
        return toDoubles(tensor);
    } else {
        const std::vector<std::int64_t> integers = toInts(tensor);
        return {integers.begin(), integers.end()};
    }
}

template <typename Number>
Tensor tensorOf(DType dtype, Sizes sizes, const std::vector<Number>& numbers) {
    if constexpr (std::is_floating_point_v<Number>) {
        return tensorFromDoubles(dtype, std::move(sizes), numbers);
    } else {
        return tensorFromInts(dtype, std::move(sizes), Sizes(numbers.begin(), numbers.end()));
    }
}

/// Integers are added and multiplied without a sign, so that an overflow wraps around.
template <typename Number>
using Wrapping = std::conditional_t<std::is_integral_v<Number>, std::uint64_t, Number>;

template <typename Number>
Number sumOf(Number a, Number b) {
    return static_cast<Number>(static_cast<Wrapping<Number>>(a) + static_cast<Wrapping<Number>>(b));
}

template <typename Number>
Number productOf(Number a, Number b) {
    return static_cast<Number>(static_cast<Wrapping<Number>>(a) * static_cast<Wrapping<Number>>(b));
}

// Unlike std::max and std::min, these pass on a NaN from either side.
template <typename Number>
Number largerOf(Number a, Number b) {
    return a < b || std::isnan(b) ? b : a;
}

template <typename Number>
Number smallerOf(Number a, Number b) {
    return b < a || std::isnan(b) ? b : a;
}

} // namespace graphloupe::own
