#include "core/dialects/onnx/node_view.h"

namespace graphloupe::inference {
namespace {

using Result = std::optional<SymbolicShape>;

/// Two sizes that broadcast are equal, or one is 1.
Symbolic broadcastSize(const Symbolic& a, const Symbolic& b) {
    if (a.number() == 1 || b.number() == 1) {
        return a.number() == 1 ? b : a;
    }
    return a.number() ? a : b.number() ? b : maximum(a, b);
}

Result broadcast(Result a, Result b) {
    if (!a || !b) {
        return std::nullopt;
    }
    if (a->size() < b->size()) {
        std::swap(a, b);
    }
    std::transform(b->rbegin(), b->rend(), a->rbegin(), a->rbegin(), broadcastSize);
    return a;
}

Result elementwise(const NodeView& view, std::size_t) {
    Result shape = view.shape(0);
    for (std::size_t slot = 1; slot < view.inputs.size() && view.opset >= 7; ++slot) {
        shape = broadcast(std::move(shape), view.shape(slot));
    }
    return shape;
}

Result matMul(const NodeView& view, std::size_t) {
    Result a = view.shape(0);
    Result b = view.shape(1);
    if (!a || !b || a->size() < 2 || b->size() < 2) {
        return std::nullopt;
    }
    a->back() = 1;
    (*b)[b->size() - 2] = 1;
    return broadcast(std::move(a), std::move(b));
}

Result expand(const NodeView& view, std::size_t) {
    return broadcast(view.shape(0), view.operand(1));
}

Result constantOfShape(const NodeView& view, std::size_t) {
    return view.operand(0);
}

/// Cancels size against size first, as sums that have been multiplied out cannot be divided again.
Symbolic remainingSize(SymbolicShape all, std::span<const Symbolic> taken) {
    Symbolic divisor = 1;
    for (const Symbolic& size : taken) {
        const auto isMultiple = [&](const Symbolic& other) {
            return (floorDivide(other, size) * size).isSurely(other);
        };
        const auto multiple = size.number() ? all.end() : std::ranges::find_if(all, isMultiple);
        if (multiple == all.end()) {
            divisor = divisor * size;
        } else {
            *multiple = floorDivide(*multiple, size);
        }
    }
    return floorDivide(product(all), divisor);
}

Result reshape(const NodeView& view, std::size_t) {
    const Result data = view.shape(0);
    Result target = view.operand(1, "shape");
    if (!target) {
        return std::nullopt;
    }
    SymbolicShape given;
    std::vector<Symbolic*> open;
    for (std::size_t i = 0; i < target->size(); ++i) {
        Symbolic& size = (*target)[i];
        if (size.number() == 0 && view.integer("allowzero", 0) == 0) {
            size = data && i < data->size() ? (*data)[i] : Symbolic();
        }
        if (size.number() == -1 || !size.isKnown()) {
            open.push_back(&(size = {}));
        } else {
            given.push_back(size);
        }
    }
    if (data && open.size() == 1) {
        *open[0] = remainingSize(*data, given);
    }
    return target;
}

Result flatten(const NodeView& view, std::size_t) {
    const Result data = view.shape(0);
    if (!data) {
        return std::nullopt;
    }
    const std::size_t axis = view.integer("axis", 1) == std::ssize(*data) ? data->size() : view.axis(data->size(), 1);
    return SymbolicShape{product(std::span(*data).first(axis)), product(std::span(*data).subspan(axis))};
}

Result concat(const NodeView& view, std::size_t) {
    Result shape = view.shape(0);
    for (std::size_t slot = 1; shape && slot < view.inputs.size(); ++slot) {
        const Result part = view.shape(slot);
        const std::size_t axis = view.axis(shape->size(), 1);
        (*shape)[axis] = part ? (*shape)[axis] + part->at(axis) : Symbolic();
    }
    return shape;
}

Result split(const NodeView& view, std::size_t slot) {
    Result shape = view.shape(0);
    if (!shape) {
        return std::nullopt;
    }
    Symbolic& size = (*shape)[view.axis(shape->size(), 0)];
    const std::int64_t parts = std::ssize(view.node.outputs);
    if (view.has(1) || view.node.attribute("split")) {
        const Result sizes = view.operand(1, "split");
        size = sizes ? sizes->at(slot) : Symbolic();
    } else if (view.node.attribute("num_outputs")) {
        const Symbolic most = ceilDivide(size, parts);
        size = slot + 1 == view.node.outputs.size() ? size - most * (parts - 1) : most;
    } else {
        size = floorDivide(size, parts);
    }
    return shape;
}

Result slice(const NodeView& view, std::size_t) {
    const auto ranges = sliceRanges(view);
    if (!ranges) {
        return std::nullopt;
    }
    SymbolicShape shape;
    std::ranges::transform(*ranges, std::back_inserter(shape), &SliceRange::count);
    return shape;
}

/// How many of `first`, `first + step` and so on come before `last`. Symbolic takes a dividend to be at least 0.
Symbolic stepCount(const Symbolic& first, const Symbolic& last, std::int64_t step) {
    return step > 0 ? ceilDivide(maximum(0, last - first), step)
                    : ceilDivide(maximum(0, first - last), 0 - Symbolic(step));
}

Result range(const NodeView& view, std::size_t) {
    const Result start = view.operand(0);
    const Result limit = view.operand(1);
    const std::optional<Sizes> delta = view.numbers(2, {}, {});
    if (!start || !limit || !delta) {
        return std::nullopt;
    }
    return SymbolicShape{stepCount(start->at(0), limit->at(0), delta->at(0))};
}

Result tile(const NodeView& view, std::size_t) {
    Result shape = view.shape(0);
    const Result repeats = view.operand(1);
    if (!shape || !repeats || shape->size() != repeats->size() || view.opset < 6) {
        return std::nullopt;
    }
    std::ranges::transform(*shape, *repeats, shape->begin(), std::multiplies());
    return shape;
}

Result pad(const NodeView& view, std::size_t) {
    Result shape = view.shape(0);
    const Result pads = view.operand(1, view.opset == 1 ? "paddings" : "pads");
    const auto axes = shape ? view.axes(3, shape->size(), shape->size()) : std::nullopt;
    if (!pads || !axes) {
        return std::nullopt;
    }
    for (std::size_t i = 0; i < axes->size(); ++i) {
        (*shape)[(*axes)[i]] = (*shape)[(*axes)[i]] + pads->at(i) + pads->at(i + axes->size());
    }
    return shape;
}

Result topK(const NodeView& view, std::size_t) {
    Result shape = view.shape(0);
    const Result k = view.operand(1);
    if (!shape || !k) {
        return std::nullopt;
    }
    (*shape)[view.axis(shape->size(), -1)] = k->at(0);
    return shape;
}

/// One spatial axis of a convolution or a pool.
struct Window {
    Symbolic extent;
    std::int64_t stride;
    Symbolic padding;
    std::int64_t paddingBefore;
    bool keepsSize;
};

Window windowAlong(const NodeView& view, std::size_t axis, std::size_t axes) {
    const Result weights = view.shape(view.node.op == "QLinearConv" ? 3 : 1);
    const Symbolic kernel = view.node.attribute("kernel_shape") ? view.integers("kernel_shape", {}).at(axis)
                            : weights                           ? weights->at(axis + 2)
                                                                : Symbolic();
    const Sizes pads = view.integers("pads", Sizes(2 * axes, 0));
    return {(kernel - 1) * view.integers("dilations", Sizes(axes, 1)).at(axis) + 1,
            view.integers("strides", Sizes(axes, 1)).at(axis), Symbolic(pads.at(axis)) + pads.at(axis + axes),
            pads.at(axis), view.text("auto_pad").starts_with("SAME")};
}

Symbolic windowCount(const Symbolic& size, const Window& window, bool roundsUp) {
    if (window.keepsSize) {
        return ceilDivide(size, window.stride);
    }
    const Symbolic room = size + window.padding - window.extent;
    if (!roundsUp) {
        return floorDivide(room, window.stride) + 1;
    }
    // A last window that would begin in the padding at the end is dropped.
    const Symbolic count = ceilDivide(room, window.stride) + 1;
    return window.extent.isSurelyAtLeast(window.padding - window.paddingBefore + window.stride)
               ? count
               : minimum(count, ceilDivide(size + window.paddingBefore, window.stride));
}

Result slidingWindow(const NodeView& view, std::size_t) {
    Result shape = view.shape(0);
    if (!shape || shape->size() < 3) {
        return std::nullopt;
    }
    const std::size_t axes = shape->size() - 2;
    if (!view.node.op.ends_with("Pool")) {
        const Result weights = view.shape(view.node.op == "QLinearConv" ? 3 : 1);
        (*shape)[1] = weights ? weights->at(0) : Symbolic();
    }
    for (std::size_t axis = 0; axis < axes; ++axis) {
        Symbolic& size = (*shape)[axis + 2];
        size = windowCount(size, windowAlong(view, axis, axes),
                           view.integer("ceil_mode", 0) != 0 && view.text("auto_pad") != "VALID");
    }
    return shape;
}

Result convTranspose(const NodeView& view, std::size_t) {
    Result shape = view.shape(0);
    if (!shape || shape->size() < 3 || view.node.attribute("output_shape")) {
        return std::nullopt;
    }
    const std::size_t axes = shape->size() - 2;
    (*shape)[1] = {};
    for (std::size_t axis = 0; axis < axes; ++axis) {
        const Window window = windowAlong(view, axis, axes);
        Symbolic& size = (*shape)[axis + 2];
        size = window.keepsSize ? size * window.stride
                                : (size - 1) * window.stride + window.extent - window.padding +
                                      view.integers("output_padding", Sizes(axes, 0)).at(axis);
    }
    return shape;
}

Result resize(const NodeView& view, std::size_t) {
    Result shape = view.shape(0);
    const auto axes = shape ? view.axes(SIZE_MAX, shape->size(), shape->size()) : std::nullopt;
    const std::string_view policy = view.text("keep_aspect_ratio_policy");
    const auto factors = view.contents(view.has(3) ? 3 : view.opset < 11 ? 1 : 2);
    if (!axes || !factors || factors->size() != axes->size() || !(policy.empty() || policy == "stretch")) {
        return std::nullopt;
    }
    for (std::size_t i = 0; i < axes->size(); ++i) {
        const auto& [numerator, denominator] = (*factors)[i];
        Symbolic& size = (*shape)[(*axes)[i]];
        size = view.has(3) ? numerator : floorDivide(size * numerator, denominator);
    }
    return shape;
}

Result moveBlocks(const NodeView& view, std::size_t) {
    const Result data = view.shape(0);
    const Symbolic block = view.integer("blocksize", 1);
    if (!data || data->size() != 4) {
        return std::nullopt;
    }
    const SymbolicShape& in = *data;
    if (view.node.op == "DepthToSpace") {
        return SymbolicShape{in[0], floorDivide(in[1], block * block), in[2] * block, in[3] * block};
    }
    return SymbolicShape{in[0], in[1] * block * block, floorDivide(in[2], block), floorDivide(in[3], block)};
}

/// A start or an end as a position from the front, between `lowest` and `highest`.
Symbolic slicePosition(const Symbolic& index, const Symbolic& size, const Symbolic& lowest, const Symbolic& highest) {
    if (const auto number = index.number(); number && !size.number() && (*number >= INT_MAX || *number <= -INT_MAX)) {
        return *number > 0 ? highest : lowest;
    }
    if (index.isSurelyAtLeast(0)) {
        return minimum(index, highest);
    }
    return Symbolic(-1).isSurelyAtLeast(index) ? maximum(size + index, lowest) : Symbolic();
}

SliceRange sliceRange(const Symbolic& size, const Symbolic& start, const Symbolic& end, std::int64_t step) {
    const Symbolic highest = step > 0 ? size : size - 1;
    const Symbolic first = slicePosition(start, size, 0, highest);
    const Symbolic last = slicePosition(end, size, step > 0 ? 0 : -1, highest);
    return {first, stepCount(first, last, step), step};
}

} // namespace

std::optional<std::vector<SliceRange>> sliceRanges(const NodeView& view) {
    const Result shape = view.shape(0);
    const Result starts = view.operand(1, "starts");
    const Result ends = view.operand(2, "ends");
    if (!shape || !starts || !ends) {
        return std::nullopt;
    }
    const auto axes = view.axes(3, shape->size(), starts->size());
    const auto steps = view.numbers(4, {}, Sizes(starts->size(), 1));
    if (!axes || !steps) {
        return std::nullopt;
    }
    std::vector<SliceRange> ranges;
    for (const Symbolic& size : *shape) {
        ranges.push_back({0, size});
    }
    for (std::size_t i = 0; i < axes->size(); ++i) {
        ranges[(*axes)[i]] = sliceRange((*shape)[(*axes)[i]], starts->at(i), ends->at(i), steps->at(i));
    }
    return ranges;
}

std::optional<SymbolicShape> symbolicShape(const NodeView& view, std::size_t slot) {
    using Rule = Result (*)(const NodeView&, std::size_t);
    static const auto rules = [] {
        std::unordered_map<std::string_view, Rule> table{{"Concat", concat},
                                                         {"ConstantOfShape", constantOfShape},
                                                         {"ConvTranspose", convTranspose},
                                                         {"DepthToSpace", moveBlocks},
                                                         {"Expand", expand},
                                                         {"Flatten", flatten},
                                                         {"MatMul", matMul},
                                                         {"MatMulInteger", matMul},
                                                         {"Pad", pad},
                                                         {"Range", range},
                                                         {"Reshape", reshape},
                                                         {"Resize", resize},
                                                         {"Slice", slice},
                                                         {"SpaceToDepth", moveBlocks},
                                                         {"Split", split},
                                                         {"Tile", tile},
                                                         {"TopK", topK},
                                                         {"Upsample", resize}};
        for (const char* op : {"AveragePool", "Conv", "ConvInteger", "LpPool", "MaxPool", "QLinearConv"}) {
            table[op] = slidingWindow;
        }
        for (const char* op : {"Add",        "And",         "BitShift", "BitwiseAnd", "BitwiseOr",
                               "BitwiseXor", "Div",         "Equal",    "Greater",    "GreaterOrEqual",
                               "Less",       "LessOrEqual", "Max",      "Mean",       "Min",
                               "Mod",        "Mul",         "Or",       "Pow",        "Sub",
                               "Sum",        "Where",       "Xor"}) {
            table[op] = elementwise;
        }
        return table;
    }();
    const auto rule = rules.find(view.node.op);
    return rule == rules.end() ? std::nullopt : rule->second(view, slot);
}

} // namespace graphloupe::inference
