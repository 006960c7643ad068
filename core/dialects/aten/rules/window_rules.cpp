#include "core/dialects/aten/rules/rule_support.h"

namespace graphloupe::aten {
namespace {

/// One number for each of `count` axes. A single one serves all, and compilers leave spare ones.
Ints perAxis(const Operand& numbers, std::int64_t count) {
    Ints given = numbers.asInts();
    given.resize(count, given.empty() ? 0 : given.back());
    return given;
}

Ints onBothSides(Ints pads) {
    const Ints before = pads;
    pads.insert(pads.end(), before.begin(), before.end());
    return pads;
}

/// ONNX's windows need a batch axis, which PyTorch's may lack.
Operand batched(Builder& builder, const Operand& x, std::int64_t axes,
                const std::function<Operand(const Operand&)>& apply) {
    if (x.rank() != axes + 1) {
        return apply(withRank(x, axes + 2));
    }
    const auto unbatched = [&](const Operand& y) { return builder.op("Squeeze", {y, integers({0})}); };
    const Operand result = apply(unsqueeze(builder, x, integer(0)));
    return result.hasItems() ? Operand::tuple({unbatched(result.items()[0]), unbatched(result.items()[1])})
                             : unbatched(result);
}

Ints convolutionPads(const Call& call, std::int64_t axes) {
    if (!isConstantOf(call["padding"], Datum::Kind::String)) {
        return onBothSides(perAxis(call["padding"], axes));
    }
    Ints pads(2 * axes);
    for (std::int64_t axis = 0; axis < axes && call["padding"].constant().text() == "same"; ++axis) {
        const std::int64_t total = perAxis(call["dilation"], axes)[axis] * (call["weight"].knownSize(axis + 2) - 1);
        pads[axis] = total / 2;
        pads[axes + axis] = total - total / 2;
    }
    return pads;
}

Operand convolve(Builder& builder, const Call& call, bool isTransposed) {
    const std::int64_t axes = call["weight"].knownRank() - 2;
    Settings settings{{"strides", perAxis(call["stride"], axes)},
                      {"pads", convolutionPads(call, axes)},
                      {"dilations", perAxis(call["dilation"], axes)},
                      {"group", call["groups"].asInt()}};
    if (isTransposed) {
        settings.emplace_back("output_padding", perAxis(call["output_padding"], axes));
    }
    return batched(builder, call["input"], axes, [&](const Operand& x) {
        const Operands inputs =
            call["bias"].isNone() ? Operands{x, call["weight"]} : Operands{x, call["weight"], call["bias"]};
        return withRank(builder.op(isTransposed ? "ConvTranspose" : "Conv", inputs, settings), axes + 2);
    });
}

// In ceil mode PyTorch drops a last window that would begin in the padding. Runtimes do too, but ONNX's shape inference
// does not, so where the size is known, the padding that only that window would use is left off.
Settings poolSettings(const Call& call, const Ints& dilations) {
    const std::int64_t axes = std::ssize(dilations);
    const Ints kernel = perAxis(call["kernel"], axes);
    const Ints strides = call["stride"].asInts().empty() ? kernel : perAxis(call["stride"], axes);
    const bool roundsUp = call["ceil_mode"].asBool();
    Ints pads = onBothSides(perAxis(call["padding"], axes));
    for (std::int64_t axis = 0; roundsUp && axis < axes; ++axis) {
        if (const std::optional<std::int64_t> size = call["self"].size(axis - axes); size && strides[axis] > 0) {
            const std::int64_t inputEnd = pads[axis] + *size;
            const std::int64_t lastStart = (inputEnd - 1) / strides[axis] * strides[axis];
            const std::int64_t lastEnd = lastStart + dilations[axis] * (kernel[axis] - 1) + 1;
            pads[axes + axis] = std::min(pads[axis], std::max<std::int64_t>(lastEnd - inputEnd, 0));
        }
    }
    return {{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}, {"ceil_mode", roundsUp ? 1 : 0}};
}

RuleFunction maxPoolRule(std::int64_t axes, bool withPlaces) {
    return [=](Builder& builder, const Call& call) {
        Settings settings = poolSettings(call, perAxis(call["dilation"], axes));
        settings.emplace_back("dilations", perAxis(call["dilation"], axes));
        return batched(builder, call["self"], axes, [&](const Operand& x) {
            const Operands results = builder.ops("MaxPool", {x}, settings, withPlaces ? 2 : 1);
            if (!withPlaces) {
                return results[0];
            }
            // ONNX counts places through the whole tensor, and PyTorch within each channel.
            Operand plane = integer(1);
            for (const std::int64_t axis : intRange(2, axes + 2)) {
                plane = multiply(builder, plane, builder.size(x, integer(axis)));
            }
            return Operand::tuple({results[0], builder.op("Mod", {results[1], plane})});
        });
    };
}

RuleFunction averagePoolRule(std::int64_t axes) {
    return [axes](Builder& builder, const Call& call) {
        if (!call["divisor"].isNone()) {
            fail("a `divisor_override` has no rule");
        }
        Settings settings = poolSettings(call, Ints(axes, 1));
        settings.emplace_back("count_include_pad", call["count_include_pad"].asBool() ? 1 : 0);
        return batched(builder, call["self"], axes,
                       [&](const Operand& x) { return builder.op("AveragePool", {x}, settings); });
    };
}

// Windows of unequal sizes, or of sizes that only the run knows: a product with the matrix of each element's share in
// each window.
Operand averageLastAxis(Builder& builder, const Operand& x, const Operand& count) {
    const Operand size = builder.size(x, integer(-1));
    const Operand scaled = multiply(builder, range(builder, count), size);
    const Operand starts = builder.op("Div", {scaled, count});
    const Operand ends =
        builder.op("Div", {add(builder, scaled, add(builder, size, subtract(builder, count, integer(1)))), count});
    const Operand places = unsqueeze(builder, range(builder, size), integer(1));
    const Operand isInside =
        builder.op("And", {builder.op("GreaterOrEqual", {places, starts}), less(builder, places, ends)});
    return builder.op(
        "MatMul", {x, divide(builder, builder.like(isInside, x), builder.like(subtract(builder, ends, starts), x))});
}

RuleFunction adaptiveAverageRule(std::int64_t axes) {
    return [axes](Builder& builder, const Call& call) {
        Operand x = call["self"];
        const Operand sizes = call["size"];
        if (sizes.isConstant() && perAxis(sizes, axes) == Ints(axes, 1)) {
            return x.rank() == axes + 2 ? builder.op("GlobalAveragePool", {x})
                                        : reduce(builder, "ReduceMean", x, integers(intRange(-axes, 0)), boolean(true));
        }
        for (const std::int64_t axis : intRange(-axes, 0)) {
            const Operand count =
                sizes.isConstant() ? integer(perAxis(sizes, axes)[axes + axis]) : itemOf(builder, sizes, integer(axis));
            if (builder.size(x, integer(axis)) != count) {
                x = averageLastAxis(builder, transpose(builder, x, integer(axis), integer(-1)), count);
                x = transpose(builder, x, integer(axis), integer(-1));
            }
        }
        return x;
    };
}

} // namespace

void addWindowRules(RuleTable& rules) {
    rules.add("conv1d conv2d conv3d", "input weight bias=None stride=1 padding=0 dilation=1 groups=1",
              [](Builder& b, const Call& c) { return convolve(b, c, false); });
    rules.add("conv_transpose1d conv_transpose2d conv_transpose3d",
              "input weight bias=None stride=1 padding=0 output_padding=0 groups=1 dilation=1",
              [](Builder& b, const Call& c) { return convolve(b, c, true); });
    rules.add("convolution _convolution", "input weight bias stride padding dilation transposed ~output_padding groups",
              [](Builder& b, const Call& c) { return convolve(b, c, c["transposed"].asBool()); });
    rules.add("_convolution_mode", "input weight bias stride padding dilation groups",
              [](Builder& b, const Call& c) { return convolve(b, c, false); });
    for (const std::int64_t axes : {1, 2, 3}) {
        constexpr std::string_view maxPool = "self kernel stride=() padding=0 dilation=1 ceil_mode=false";
        rules.add(fmt::format("max_pool{}d", axes), maxPool, maxPoolRule(axes, false));
        rules.add(fmt::format("max_pool{}d_with_indices", axes), maxPool, maxPoolRule(axes, true));
        rules.add(fmt::format("avg_pool{}d", axes),
                  "self kernel stride=() padding=0 ceil_mode=false count_include_pad=true divisor=None",
                  averagePoolRule(axes));
        rules.add(fmt::format("adaptive_avg_pool{}d", axes), "self size", adaptiveAverageRule(axes));
    }
    rules.add("_adaptive_avg_pool2d", "self size", adaptiveAverageRule(2));
}

} // namespace graphloupe::aten
