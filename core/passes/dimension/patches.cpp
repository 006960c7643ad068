#include "core/passes/dimension/patches.h"

#include "core/edit/constants.h"
#include "core/edit/wiring.h"
#include "core/formats/onnx/tensor_codec.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/passes/added_nodes.h"

#include <numeric>
#include <utility>

namespace graphloupe::passes::dimension {
namespace {

std::int64_t strideOf(const Sizes& sizes, std::int64_t axis) {
    return elementCount(std::span(sizes).subspan(axis + 1));
}

Tensor firstSlice(const Tensor& tensor, std::int64_t axis) {
    const std::int64_t stride = strideOf(tensor.sizes, axis);
    std::string bytes;
    for (std::int64_t first = 0; first < tensor.elementCount(); first += stride * tensor.sizes[axis]) {
        bytes += tensor.loadedRange(first, stride).bytes().view();
    }
    Sizes sizes = tensor.sizes;
    sizes[axis] = 1;
    return Tensor::fromBytes(tensor.dtype, sizes, Bytes::fromString(std::move(bytes)));
}

class Patcher {
public:
    explicit Patcher(Model& model) : model_(model), names_(model), added_(model, names_) {}

    void apply(const Patches& patches) {
        std::vector<ValueId> replaced;
        for (const auto& [node, operands] : patches) {
            node_ = node;
            for (const OperandPatch& patch : operands) {
                const ValueId old = model_[node].inputs[patch.slot];
                stem_ = model_[old].name;
                model_.setInput(node, patch.slot, patch.axes.empty() ? withElements(old, patch) : withAxes(old, patch));
                replaced.push_back(old);
            }
        }
        added_.putInOrder();
        for (const ValueId old : replaced) {
            edits::removeIfUnused(model_, old);
        }
    }

private:
    ValueId constant(const Tensor& tensor) {
        return edits::makeConstant(model_, model_[node_].graph, stem_, Datum::ofTensor(tensor), names_);
    }

    ValueId numbers(const Sizes& items, DType dtype = DType::Int64, bool isScalar = false) {
        return constant(tensorFromInts(dtype, isScalar ? Sizes() : Sizes{std::ssize(items)}, items));
    }

    ValueId add(const std::string& op, std::vector<ValueId> inputs, std::string_view key = {},
                std::int64_t number = 0) {
        const ValueId result = model_.addUndefined(model_[node_].graph, names_.forValue(stem_ + '_' + op));
        Node node{.op = op, .inputs = std::move(inputs), .outputs = {result}};
        if (!key.empty()) {
            node.setAttribute(key, Datum::ofInt(number));
        }
        added_.addBefore(node_, std::move(node));
        return result;
    }

    ValueId sizeOf(const Growth& growth, DType dtype, bool isScalar) {
        const ValueId size =
            add("Gather", {add("Shape", {growth.value}), numbers({growth.axis}, DType::Int64, isScalar)});
        return dtype == DType::Int64 ? size : add("Cast", {size}, "to", static_cast<std::int64_t>(dtype));
    }

    ValueId element(ValueId old, const OperandPatch& list, const ElementPatch& patch) {
        const bool isScalar = list.rank == 0;
        std::int64_t divisor = 1;
        std::vector<ValueId> factors;
        for (const Growth& growth : patch.growths) {
            factors.push_back(sizeOf(growth, list.dtype, isScalar));
            divisor *= growth.before;
        }
        if (!patch.number) {
            factors.push_back(isScalar ? old
                                       : add("Gather", {old, numbers({static_cast<std::int64_t>(patch.position)})}));
        } else {
            const std::int64_t shared = std::gcd(*patch.number, divisor);
            divisor /= shared;
            if (*patch.number != shared || factors.empty()) {
                factors.push_back(numbers({*patch.number / shared}, list.dtype, isScalar));
            }
        }
        ValueId result = factors.front();
        for (const ValueId factor : std::span(factors).subspan(1)) {
            result = add("Mul", {result, factor});
        }
        return divisor == 1 ? result : add("Div", {result, numbers({divisor}, list.dtype, isScalar)});
    }

    ValueId withElements(ValueId old, const OperandPatch& list) {
        const Datum* stored = constantOf(model_, old);
        const Sizes items = stored ? toInts(onnx_format::asTensor(*stored)) : Sizes();
        std::vector<ElementPatch> all;
        for (std::size_t position = 0; position < list.length; ++position) {
            const auto patch = std::ranges::find(list.elements, position, &ElementPatch::position);
            all.push_back(patch == list.elements.end() ? ElementPatch{position} : *patch);
            if (stored && !all.back().number) {
                all.back().number = items[position];
            }
        }
        std::vector<ValueId> parts;
        Sizes plain;
        const auto flush = [&] {
            if (!plain.empty()) {
                parts.push_back(numbers(std::exchange(plain, {}), list.dtype, list.rank == 0));
            }
        };
        for (const ElementPatch& patch : all) {
            if (patch.number && patch.growths.empty()) {
                plain.push_back(*patch.number);
            } else {
                flush();
                parts.push_back(element(old, list, patch));
            }
        }
        flush();
        return parts.size() == 1 ? parts.front() : add("Concat", parts, "axis", 0);
    }

    /// (0, 0, ...), (1, 0, ...) and so on, along the first axis.
    ValueId countingIndices(const Growth& like, std::size_t rank, std::int64_t coordinates) {
        const ValueId positions = add("Range", {numbers({0}, DType::Int64, true), sizeOf(like, DType::Int64, true),
                                                numbers({1}, DType::Int64, true)});
        Sizes column(rank, 1);
        column[0] = -1;
        Sizes first(coordinates, 0);
        first[0] = 1;
        return add("Mul", {add("Reshape", {positions, numbers(column)}), numbers(first)});
    }

    ValueId withAxes(ValueId value, const OperandPatch& patch) {
        OperandPatch target{.rank = 1, .length = patch.rank};
        for (const AxisPatch& axis : patch.axes) {
            if (axis.before > 1) {
                const Datum* stored = constantOf(model_, value);
                const ValueId whole =
                    std::exchange(value, stored ? constant(firstSlice(onnx_format::asTensor(*stored), axis.axis))
                                                : add("Gather", {value, numbers({0})}, "axis", axis.axis));
                edits::removeIfUnused(model_, whole);
            }
            if (axis.like && axis.coordinates > 0) {
                value = add("Add", {value, countingIndices(*axis.like, patch.rank, axis.coordinates)});
            } else if (axis.like) {
                target.elements.push_back({static_cast<std::size_t>(axis.axis), axis.like->before, {*axis.like}});
            }
        }
        if (target.elements.empty()) {
            return value;
        }
        const ValueId ones = numbers(Sizes(patch.rank, 1));
        const ValueId sizes = withElements(ones, target);
        edits::removeIfUnused(model_, ones);
        return add("Expand", {value, sizes});
    }

    Model& model_;
    edits::FreshNames names_;
    AddedNodes added_;
    /// The one that is being patched, and what its new values are named after.
    NodeId node_;
    std::string stem_;
};

} // namespace

void applyPatches(Model& model, const Patches& patches) {
    Patcher(model).apply(patches);
}

bool repeatsAlong(const Tensor& tensor, std::int64_t axis) {
    if (tensor.isMissing() || bitsPerElement(tensor.dtype) < 8 || axis >= std::ssize(tensor.sizes)) {
        return false;
    }
    const std::int64_t stride = strideOf(tensor.sizes, axis);
    const Tensor whole = tensor.loaded();
    const std::string_view bytes = whole.bytes().view();
    const std::size_t slice = byteCount(tensor.dtype, stride);
    const std::size_t block = slice * tensor.sizes[axis];
    for (std::size_t first = 0; first < bytes.size(); first += block) {
        if (bytes.substr(first, block - slice) != bytes.substr(first + slice, block - slice)) {
            return false;
        }
    }
    return true;
}

} // namespace graphloupe::passes::dimension
