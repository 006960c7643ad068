// Operators that read a shape, or give the same elements another one.

#include "core/dialects/onnx/kernels/shortcuts/shortcut.h"

namespace graphloupe::shortcuts {
namespace {

std::optional<Tensor> shape(Inputs inputs) {
    const Sizes& sizes = tensorAt(inputs, 0).sizes;
    return smallTensor<std::int64_t>(DType::Int64, {std::ssize(sizes)}, sizes.size(),
                                     [&](std::span<std::int64_t> out) { std::ranges::copy(sizes, out.begin()); });
}

std::optional<Tensor> unsqueeze(Inputs inputs) {
    const Tensor& data = tensorAt(inputs, 0);
    const Tensor& axes = tensorAt(inputs, 1);
    const std::int64_t rank = std::ssize(data.sizes) + 1;
    if (!holdsInts(axes, 1) || axes.sizes[0] != 1 || intsOf(axes)[0] < -rank || intsOf(axes)[0] >= rank) {
        return std::nullopt;
    }
    Sizes sizes;
    sizes.reserve(rank);
    sizes = data.sizes;
    sizes.insert(sizes.begin() + (intsOf(axes)[0] + rank) % rank, 1);
    return Tensor{data.dtype, std::move(sizes), data.storage};
}

std::optional<Tensor> reshape(Inputs inputs) {
    const Tensor& data = tensorAt(inputs, 0);
    if (!holdsInts(tensorAt(inputs, 1), 1)) {
        return std::nullopt;
    }
    const Ints wanted = intsOf(tensorAt(inputs, 1));
    Sizes sizes(wanted.begin(), wanted.end());
    std::int64_t rest = data.elementCount();
    std::int64_t* open = nullptr;
    for (std::int64_t& size : sizes) {
        if (size == -1 && !open) {
            open = &size;
        } else if (size > 0 && rest % size == 0) {
            rest /= size;
        } else {
            return std::nullopt;
        }
    }
    if (open && rest > 0) {
        *open = std::exchange(rest, 1);
    }
    return rest == 1 ? std::optional(Tensor{data.dtype, std::move(sizes), data.storage}) : std::nullopt;
}

std::optional<Tensor> gather(Inputs inputs) {
    const Tensor& data = tensorAt(inputs, 0);
    if (!holdsInts(data, 1) || !holdsInts(tensorAt(inputs, 1), 0)) {
        return std::nullopt;
    }
    const std::int64_t length = data.sizes[0];
    const std::int64_t index = intsOf(tensorAt(inputs, 1))[0];
    // The element keeps the whole vector alive.
    if (index < -length || index >= length || length > longestVector) {
        return std::nullopt;
    }
    return Tensor{DType::Int64, {}, data.bytes().slice((index + length) % length * sizeof index, sizeof index)};
}

bool hasAtMost(const Node& node, std::string_view name, std::int64_t number) {
    const Datum* only = onlyAttribute(node, name);
    return node.attributes.empty() || (only && *only == Datum::ofInt(number));
}

} // namespace

Shortcut forShapes(const Node& node) {
    const std::size_t arity = node.inputs.size();
    return node.op == "Shape" && arity == 1 && hasAtMost(node, "start", 0)   ? shape
           : node.op == "Unsqueeze" && arity == 2 && node.attributes.empty() ? unsqueeze
           : node.op == "Reshape" && arity == 2 && (hasAtMost(node, "allowzero", 0) || hasAtMost(node, "allowzero", 1))
               ? reshape
           : node.op == "Gather" && arity == 2 && hasAtMost(node, "axis", 0) ? gather
                                                                             : nullptr;
}

} // namespace graphloupe::shortcuts
