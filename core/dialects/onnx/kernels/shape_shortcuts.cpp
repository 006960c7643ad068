#include "core/dialects/onnx/kernels/shape_shortcuts.h"

#include "core/dialects/onnx/kernels/control_flow.h"

namespace graphloupe {
namespace {

using Inputs = std::span<const RunValue>;
using Ints = std::span<const std::int64_t>;
/// Gets tensors alone, as many as the operator needs.
using Shortcut = std::optional<Tensor> (*)(Inputs);

const Tensor& tensorAt(Inputs inputs, std::size_t slot) {
    return inputs[slot].datum.tensor();
}

bool holdsInts(const Tensor& tensor, std::size_t rank) {
    return tensor.dtype == DType::Int64 && tensor.sizes.size() == rank;
}

Ints intsOf(const Tensor& tensor) {
    return {reinterpret_cast<const std::int64_t*>(tensor.bytes().data()), tensor.bytes().size() / sizeof(std::int64_t)};
}

Tensor vectorOf(Sizes numbers) {
    const auto owned = std::make_shared<const Sizes>(std::move(numbers));
    return {DType::Int64, {std::ssize(*owned)}, Bytes{owned, std::as_bytes(std::span(*owned))}};
}

std::optional<Tensor> shape(Inputs inputs) {
    return vectorOf(tensorAt(inputs, 0).sizes);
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
    constexpr std::int64_t longestShared = 32;
    if (index < -length || index >= length || length > longestShared) {
        return std::nullopt;
    }
    return Tensor{DType::Int64, {}, data.bytes().slice((index + length) % length * sizeof index, sizeof index)};
}

std::optional<Tensor> concat(Inputs inputs) {
    Sizes numbers;
    numbers.reserve(inputs.size());
    for (const RunValue& input : inputs) {
        if (!holdsInts(input.datum.tensor(), 1)) {
            return std::nullopt;
        }
        std::ranges::copy(intsOf(input.datum.tensor()), std::back_inserter(numbers));
    }
    return vectorOf(std::move(numbers));
}

bool hasAtMost(const Node& node, std::string_view name, std::int64_t number) {
    return node.attributes.empty() || (node.attributes.size() == 1 && node.attributes[0].name == name &&
                                       node.attributes[0].value == Datum::ofInt(number));
}

Shortcut shortcutFor(const Node& node) {
    const std::size_t arity = node.inputs.size();
    return node.op == "Shape" && arity == 1 && hasAtMost(node, "start", 0)   ? shape
           : node.op == "Unsqueeze" && arity == 2 && node.attributes.empty() ? unsqueeze
           : node.op == "Reshape" && arity == 2 && (hasAtMost(node, "allowzero", 0) || hasAtMost(node, "allowzero", 1))
               ? reshape
           : node.op == "Gather" && arity == 2 && hasAtMost(node, "axis", 0)                          ? gather
           : node.op == "Concat" && arity > 0 && node.attribute("axis") && hasAtMost(node, "axis", 0) ? concat
                                                                                                      : nullptr;
}

class ShortcutKernel : public Kernel {
public:
    ShortcutKernel(std::shared_ptr<Kernel> general, Shortcut shortcut, std::optional<DType> castTo)
        : general_(std::move(general)), shortcut_(shortcut), castTo_(castTo) {
        name = interpreterName;
    }

    Outcome run(const KernelCall& call) override {
        if (std::ranges::all_of(call.inputs, &Datum::isTensor, &RunValue::datum)) {
            if (tensorAt(call.inputs, 0).dtype == castTo_) {
                return RunValues{{call.inputs[0].datum}};
            }
            if (std::optional<Tensor> result = shortcut_ ? shortcut_(call.inputs) : std::nullopt) {
                RunValues outputs(1);
                outputs[0].datum = Datum::ofTensor(std::move(*result));
                return outputs;
            }
        }
        Outcome outcome = general_->run(call);
        name = general_->name;
        return outcome;
    }

private:
    std::shared_ptr<Kernel> general_;
    Shortcut shortcut_;
    std::optional<DType> castTo_;
};

} // namespace

std::shared_ptr<Kernel> withShapeShortcut(std::shared_ptr<Kernel> general, const Node& node, std::int64_t opset) {
    // These operators have meant the same since then.
    constexpr std::int64_t firstOpset = 13;
    const Datum* to = node.op == "Cast" && node.inputs.size() == 1 ? node.attribute("to") : nullptr;
    // A cast to a float8 may saturate even from the same dtype.
    const bool isPlainCast = to && to->isNumber() && to->asInt() <= static_cast<int>(DType::BFloat16);
    const Shortcut shortcut = shortcutFor(node);
    if (opset < firstOpset || node.outputs.size() != 1 || !(shortcut || isPlainCast)) {
        return general;
    }
    return std::make_shared<ShortcutKernel>(
        std::move(general), shortcut, isPlainCast ? std::optional(static_cast<DType>(to->asInt())) : std::nullopt);
}

} // namespace graphloupe
