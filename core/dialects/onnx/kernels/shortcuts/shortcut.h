#pragma once

#include "core/run/kernel.h"

namespace graphloupe::shortcuts {

using Inputs = std::span<const RunValue>;
using Ints = std::span<const std::int64_t>;
/// Gets tensors alone, one for each of the node's inputs. Gives nothing for operands that it leaves to ONNX Runtime.
using Shortcut = std::function<std::optional<Tensor>(Inputs)>;

// Each gives an empty function for a node that is not of its kind.
Shortcut forShapes(const Node& node);
Shortcut forIntegers(const Node& node);
Shortcut forCopies(const Node& node);

/// No shape is longer than this.
inline constexpr std::int64_t longestVector = 32;

inline const Tensor& tensorAt(Inputs inputs, std::size_t slot) {
    return inputs[slot].datum.tensor();
}

inline bool holdsInts(const Tensor& tensor, std::size_t rank) {
    return tensor.dtype == DType::Int64 && tensor.sizes.size() == rank;
}

inline Ints intsOf(const Tensor& tensor) {
    return {reinterpret_cast<const std::int64_t*>(tensor.bytes().data()), tensor.bytes().size() / sizeof(std::int64_t)};
}

/// With the elements and their owner in one allocation. `fill(std::span<Element>)` must write all `count`.
template <typename Element, typename Fill>
Tensor smallTensor(DType dtype, Sizes sizes, std::size_t count, Fill fill) {
    std::shared_ptr<Element[]> elements = std::make_shared_for_overwrite<Element[]>(count);
    const std::span out(elements.get(), count);
    fill(out);
    return {dtype, std::move(sizes), Bytes{std::move(elements), std::as_bytes(out)}};
}

/// The attribute, where it is the only one. Null otherwise.
inline const Datum* onlyAttribute(const Node& node, std::string_view name) {
    return node.attributes.size() == 1 ? node.attribute(name) : nullptr;
}

} // namespace graphloupe::shortcuts
