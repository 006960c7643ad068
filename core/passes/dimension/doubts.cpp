#include "core/passes/dimension/doubts.h"

#include "core/formats/onnx/tensor_codec.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"

#include <fmt/format.h>

namespace graphloupe::passes::dimension {
namespace {

/// A position in the upper half was more likely counted from the end than from the start.
bool isLate(std::int64_t position, std::int64_t size) {
    return position > 1 && 2 * position >= size && position <= size;
}

const Trace& operandOf(const AxisTracker& tracker, const inference::NodeView& view, std::size_t slot) {
    return tracker[slot < view.node.inputs.size() ? view.node.inputs[slot] : ValueId()];
}

std::string doubtAboutSlice(const AxisTracker& tracker, const inference::NodeView& view) {
    const Trace& data = operandOf(tracker, view, 0);
    for (const auto& [slot, name] : {std::pair(1, "starts"), std::pair(2, "ends")}) {
        const Sizes bounds = view.numbers(slot, name, {}).value_or(Sizes());
        const Sizes axes = view.axes(3, data.rank(), bounds.size()).value_or(Sizes());
        const std::optional<Sizes>& earlier = operandOf(tracker, view, slot).before.numbers;
        for (std::size_t i = 0; i < bounds.size() && i < axes.size(); ++i) {
            if (data.varies(axes[i]) && (!earlier || earlier->at(i) == bounds[i]) &&
                (isLate(bounds[i], data.size(axes[i])) || isLate(-bounds[i], data.size(axes[i])))) {
                return fmt::format("its bound {} may have been computed from the size", bounds[i]);
            }
        }
    }
    return {};
}

std::string doubtAboutGather(const AxisTracker& tracker, const inference::NodeView& view) {
    const Trace& data = operandOf(tracker, view, 0);
    const Trace& indices = operandOf(tracker, view, 1);
    const auto axis = static_cast<std::int64_t>(view.axis(data.rank(), 0));
    const bool isOneIndex = indices.rank() == 0 && indices.after.numbers;
    const bool isPlain = isOneIndex ? indices.after.numbers != indices.before.numbers ||
                                          !isLate(indices.after.numbers->front(), data.size(axis))
                                    : indices.rank() == 0;
    return !data.varies(axis) || isPlain ? "" : "its indices may have been computed from the size";
}

/// A mean that is spelt out.
std::string doubtAboutScale(const AxisTracker& tracker, const inference::NodeView& view, std::int64_t size) {
    for (std::size_t slot = 0; slot < 2 && view.has(0) && view.has(1); ++slot) {
        const Trace& scaled = operandOf(tracker, view, 1 - slot);
        const Datum* stored = constantOf(tracker.model, view.node.inputs[slot]);
        if (!stored || !scaled.followsAxis || !scaled.isData || !scaled.factors.empty()) {
            continue;
        }
        const Tensor scale = onnx_format::asTensor(*stored);
        const double number = scale.isSmallAndWhole(1) && scale.elementCount() == 1 ? toDoubles(scale)[0] : 0;
        for (const auto count : {static_cast<double>(size), static_cast<double>(size - 1)}) {
            if (count > 0 && (number == count || std::abs(number * count - 1) < 1e-3)) {
                return fmt::format("its constant {:g} may have been computed from the size", number);
            }
        }
    }
    return {};
}

} // namespace

std::string doubtAbout(const AxisTracker& tracker, const inference::NodeView& view, std::int64_t size) {
    const Node& node = view.node;
    const Trace& data = operandOf(tracker, view, 0);
    if (isStandard(node, "Mul Div")) {
        return doubtAboutScale(tracker, view, size);
    }
    if (data.factors.empty()) {
        return {};
    }
    if (isStandard(node, "Slice")) {
        return doubtAboutSlice(tracker, view);
    }
    if (isStandard(node, "Gather")) {
        return doubtAboutGather(tracker, view);
    }
    if (isStandard(node, "GatherND ScatterND") ||
        (isStandard(node, "GatherElements ScatterElements Scatter") && operandOf(tracker, view, 1).factors.empty())) {
        return "its indices may have been computed from the size";
    }
    if (isStandard(node, "TopK") && data.varies(static_cast<std::int64_t>(view.axis(data.rank(), -1))) &&
        isLate(view.numbers(1, {}, {0}).value_or(Sizes{0}).at(0), size)) {
        return "its k may have been computed from the size";
    }
    const Sizes kernel = isStandard(node, "AveragePool MaxPool") ? view.integers("kernel_shape", {}) : Sizes();
    for (std::int64_t axis = 2; axis < std::ssize(kernel) + 2; ++axis) {
        if (data.varies(axis) && kernel[axis - 2] > 1 && kernel[axis - 2] == data.size(axis)) {
            return "its window may have been made to cover the whole axis";
        }
    }
    return {};
}

} // namespace graphloupe::passes::dimension
