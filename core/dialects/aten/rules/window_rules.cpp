#include "core/dialects/aten/rules/rule_support.h"

#include <cmath>
#include <numeric>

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

/// Zeros before and after each of the last axes.
Operand withZerosAround(Builder& builder, const Operand& x, const Operand& amounts) {
    const Ints axes = intRange(-std::ssize(amounts.items()) / 2, 0);
    return withRank(builder.op("Pad", {x, builder.indices(amounts), {}, integers(axes)}), x.rank());
}

/// A list, which is constant unless it depends on the size of a kernel that only the run knows.
Operand convolutionPads(Builder& builder, const Call& call, std::int64_t axes) {
    if (!isConstantOf(call["padding"], Datum::Kind::String)) {
        return integers(onBothSides(perAxis(call["padding"], axes)));
    }
    Operands pads(2 * axes, integer(0));
    for (std::int64_t axis = 0; axis < axes && call["padding"].constant().text() == "same"; ++axis) {
        const Operand gaps = subtract(builder, builder.size(call["weight"], integer(axis + 2)), integer(1));
        const Operand total = multiply(builder, gaps, integer(perAxis(call["dilation"], axes)[axis]));
        pads[axis] = floorDivide(builder, total, integer(2));
        pads[axes + axis] = subtract(builder, total, pads[axis]);
    }
    return Operand::list(std::move(pads));
}

Settings convolutionSettings(const Call& call, const Ints& pads) {
    const std::int64_t axes = std::ssize(pads) / 2;
    return {{"strides", perAxis(call["stride"], axes)},
            {"pads", pads},
            {"dilations", perAxis(call["dilation"], axes)},
            {"group", call["groups"].asInt()}};
}

Operands convolutionInputs(const Operand& x, const Operand& weight, const Operand& bias) {
    return bias.isNone() ? Operands{x, weight} : Operands{x, weight, bias};
}

Operand convolve(Builder& builder, const Call& call) {
    const std::int64_t axes = call["weight"].knownRank() - 2;
    const Operand pads = convolutionPads(builder, call, axes);
    const Settings settings = convolutionSettings(call, pads.isConstant() ? pads.asInts() : Ints(2 * axes));
    return batched(builder, call["input"], axes, [&](const Operand& x) {
        const Operand padded = pads.isConstant() ? x : withZerosAround(builder, x, pads);
        return withRank(builder.op("Conv", convolutionInputs(padded, call["weight"], call["bias"]), settings),
                        axes + 2);
    });
}

// ONNX Runtime is right only for an `output_padding` below the stride, where PyTorch also allows one below the
// dilation. That much less is cut off the end, and what is still missing there gets only the bias.
Operand convolveTransposed(Builder& builder, const Call& call) {
    const std::int64_t axes = call["weight"].knownRank() - 2;
    Ints pads = onBothSides(perAxis(call["padding"], axes));
    Ints extra = perAxis(call["output_padding"], axes);
    Ints missing(2 * axes);
    for (std::int64_t axis = 0; axis < axes; ++axis) {
        if (extra[axis] >= perAxis(call["stride"], axes)[axis]) {
            const std::int64_t end = pads[axis] - std::exchange(extra[axis], 0);
            pads[axes + axis] = std::max<std::int64_t>(end, 0);
            missing[axes + axis] = std::max<std::int64_t>(-end, 0);
        }
    }
    Settings settings = convolutionSettings(call, pads);
    settings.emplace_back("output_padding", extra);
    const Operand bias = call["bias"];
    return batched(builder, call["input"], axes, [&](const Operand& x) {
        const auto convolved = [&](const Operand& added) {
            return withRank(builder.op("ConvTranspose", convolutionInputs(x, call["weight"], added), settings),
                            axes + 2);
        };
        if (missing == Ints(2 * axes)) {
            return convolved(bias);
        }
        const Operand padded = withZerosAround(builder, convolved({}), integers(missing));
        return bias.isNone() ? padded : add(builder, padded, unsqueeze(builder, bias, integers(intRange(1, axes + 1))));
    });
}

/// A pool's windows without a `ceil_mode`, on which ONNX's opset, its runtimes and PyTorch disagree.
struct Pooling {
    Ints kernel;
    Ints strides;
    /// Before each axis, and then after each.
    Ints pads;

    Settings settings() const { return {{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}}; }
};

// Rounding up is padding the end by a stride less one. But PyTorch drops a window that would begin in the padding, so
// the padding stays shorter than a window.
Pooling poolingOf(const Call& call, const Ints& dilations) {
    const std::int64_t axes = std::ssize(dilations);
    Pooling pooling{perAxis(call["kernel"], axes), perAxis(call["stride"], axes),
                    onBothSides(perAxis(call["padding"], axes))};
    pooling.strides = call["stride"].asInts().empty() ? pooling.kernel : pooling.strides;
    for (std::int64_t axis = 0; call["ceil_mode"].asBool() && axis < axes; ++axis) {
        pooling.pads[axes + axis] =
            std::min(pooling.pads[axis] + pooling.strides[axis] - 1, dilations[axis] * (pooling.kernel[axis] - 1));
    }
    return pooling;
}

/// Each element's place within its channel, in a tensor that broadcasts against `x`.
Operand placesInChannel(Builder& builder, const Operand& x) {
    return positionsOf(
        builder, expand(builder, boolean(false), sliceList(builder, builder.shape(x), integer(2), {}, integer(1))));
}

/// The maxima, and if asked for, their places within the channel.
Operands pooledMaxima(Builder& builder, Operand x, Pooling pooling, const Ints& dilations, bool withPlaces) {
    const std::int64_t axes = std::ssize(dilations);
    Operand places = withPlaces ? expand(builder, placesInChannel(builder, x), builder.shape(x)) : Operand();
    // ONNX Runtime takes no padding as long as the kernel, which dilation allows.
    if (std::ranges::any_of(intRange(0, 2 * axes),
                            [&](std::int64_t side) { return pooling.pads[side] >= pooling.kernel[side % axes]; })) {
        const Operand amounts = integers(std::exchange(pooling.pads, Ints(2 * axes)));
        x = builder.op("Pad", {x, amounts,
                               builder.like(isFloat(x.dtype())         ? -HUGE_VAL
                                            : x.dtype() == DType::Int8 ? INT8_MIN
                                                                       : 0,
                                            x),
                               integers(intRange(-axes, 0))});
        places = withPlaces ? withZerosAround(builder, places, amounts) : places;
    }
    Settings settings = pooling.settings();
    settings.emplace_back("dilations", dilations);
    Operands results = builder.ops("MaxPool", {x}, settings, withPlaces ? 2 : 1);
    if (withPlaces) {
        results[1] = builder.op("Gather", {reshape(builder, places, integers({-1})), results[1]});
    }
    return results;
}

// ONNX does not say where a NaN ranks, and ONNX Runtime starts from the lowest finite value. So a second pool finds
// whether a window holds a NaN (2 or more: the last one wins), a number (1), or only minus infinity (0).
Operand maxPool(Builder& builder, const Operand& x, const Pooling& pooling, const Ints& dilations, bool withPlaces) {
    if (!isFloat(x.dtype()) && !withPlaces) {
        return pooledMaxima(builder, x, pooling, dilations, false)[0];
    }
    // In float64 a place is exact, and the lowest value of a narrower dtype is not the lowest.
    const Operand wide = withPlaces ? cast(builder, x, DType::Float64) : x;
    const Operand nanKind =
        withPlaces ? builder.like(add(builder, placesInChannel(builder, x), integer(2)), wide) : integer(2);
    const Operand kinds =
        where(builder, builder.op("IsNaN", {wide}), nanKind, builder.like(less(builder, real(-HUGE_VAL), wide), wide));
    const Operands kind = pooledMaxima(builder, kinds, pooling, dilations, withPlaces);
    const Operands largest = pooledMaxima(builder, wide, pooling, dilations, withPlaces);
    const Operand isNumber = equal(builder, kind[0], integer(1));
    const Operand otherwise =
        where(builder, less(builder, integer(1), kind[0]), builder.like(NAN, wide), builder.like(-HUGE_VAL, wide));
    const Operand values = builder.like(where(builder, isNumber, largest[0], otherwise), x);
    return withPlaces ? Operand::tuple({values, where(builder, isNumber, largest[1], kind[1])}) : values;
}

RuleFunction maxPoolRule(std::int64_t axes, bool withPlaces) {
    return [=](Builder& builder, const Call& call) {
        if (call["self"].dtype() == DType::Int64) {
            fail("ONNX has no MaxPool for int64");
        }
        const Ints dilations = perAxis(call["dilation"], axes);
        return batched(builder, call["self"], axes, [&](const Operand& x) {
            return maxPool(builder, x, poolingOf(call, dilations), dilations, withPlaces);
        });
    };
}

Operand averagePool(Builder& builder, const Call& call, Operand x, std::int64_t axes) {
    Pooling pooling = poolingOf(call, Ints(axes, 1));
    const bool hasDivisor = !call["divisor"].isNone();
    bool countsPadding = call["count_include_pad"].asBool() || hasDivisor;
    // What rounding up adds to the padding does not count, and ONNX Runtime miscounts padding that differs by side.
    const Ints counted = hasDivisor ? pooling.pads : onBothSides(perAxis(call["padding"], axes));
    if (countsPadding && (pooling.pads != counted || counted != Ints(2 * axes, counted[0]))) {
        x = counted == Ints(2 * axes) ? x : withZerosAround(builder, x, integers(counted));
        std::ranges::transform(pooling.pads, counted, pooling.pads.begin(), std::minus());
        countsPadding = false;
    }
    Settings settings = pooling.settings();
    settings.emplace_back("count_include_pad", countsPadding);
    const Operand means = builder.op("AveragePool", {x}, settings);
    const Operand area =
        integer(std::accumulate(pooling.kernel.begin(), pooling.kernel.end(), std::int64_t{1}, std::multiplies()));
    return hasDivisor ? multiply(builder, means, divide(builder, area, call["divisor"])) : means;
}

RuleFunction averagePoolRule(std::int64_t axes) {
    return [axes](Builder& builder, const Call& call) {
        return batched(builder, call["self"], axes,
                       [&](const Operand& x) { return averagePool(builder, call, x, axes); });
    };
}

// For windows of unequal sizes, or of sizes that only the run knows. Each is gathered as wide as the widest may be.
Operand averageLastAxis(Builder& builder, const Operand& x, const Operand& count) {
    const Operand size = builder.size(x, integer(-1));
    const Operand divisor = maximum(builder, count, integer(1));
    const auto roundedUp = [&](const Operand& number) {
        return builder.op("Div", {add(builder, number, subtract(builder, divisor, integer(1))), divisor});
    };
    const Operand scaled = multiply(builder, range(builder, count), size);
    const Operand starts = builder.op("Div", {scaled, divisor});
    const Operand widths = subtract(builder, roundedUp(add(builder, scaled, size)), starts);
    const Operand offsets = range(builder, add(builder, roundedUp(size), integer(1)));
    const Operand isInside = less(builder, offsets, unsqueeze(builder, widths, integer(1)));
    const Operand places =
        where(builder, isInside, add(builder, unsqueeze(builder, starts, integer(1)), offsets), integer(0));
    const Operand windows = where(builder, isInside, builder.op("Gather", {x, places}, {{"axis", -1}}), integer(0));
    return divide(builder, plainReduce(builder, "ReduceSum", windows, integer(-1), boolean(false)),
                  builder.like(widths, x));
}

RuleFunction adaptiveAverageRule(std::int64_t axes) {
    return inFloat32([axes](Builder& builder, const Call& call) {
        Operand x = call["self"];
        const Operand sizes = call["size"];
        if (sizes.isConstant() && perAxis(sizes, axes) == Ints(axes, 1)) {
            // ONNX Runtime's pool takes an empty batch, but no other empty axis.
            const auto isFilled = [&](std::int64_t axis) { return x.size(axis) > 0; };
            return x.rank() == axes + 2 && x.dtype() == DType::Float32 &&
                           std::ranges::all_of(intRange(1, axes + 2), isFilled)
                       ? builder.op("GlobalAveragePool", {x})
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
    });
}

} // namespace

void addWindowRules(RuleTable& rules) {
    rules.add("conv1d conv2d conv3d", "input weight bias=None stride=1 padding=0 dilation=1 groups=1", convolve);
    rules.add("conv_transpose1d conv_transpose2d conv_transpose3d",
              "input weight bias=None stride=1 padding=0 output_padding=0 groups=1 dilation=1", convolveTransposed);
    rules.add(
        "convolution _convolution", "input weight bias stride padding dilation transposed ~output_padding groups",
        [](Builder& b, const Call& c) { return (c["transposed"].asBool() ? convolveTransposed : convolve)(b, c); });
    rules.add("_convolution_mode", "input weight bias stride padding dilation groups", convolve);
    for (const std::int64_t axes : {1, 2, 3}) {
        constexpr std::string_view maxPool = "self kernel stride=() padding=0 dilation=1 ceil_mode=false";
        rules.add(fmt::format("max_pool{}d", axes), maxPool, maxPoolRule(axes, false));
        rules.add(fmt::format("max_pool{}d_with_indices", axes), maxPool, maxPoolRule(axes, true));
        rules.add(fmt::format("avg_pool{}d", axes),
                  "self kernel stride=() padding=0 ceil_mode=false count_include_pad=true divisor=None",
                  averagePoolRule(axes));
        rules.add(fmt::format("adaptive_avg_pool{0}d _adaptive_avg_pool{0}d", axes), "self size",
                  adaptiveAverageRule(axes));
    }
}

} // namespace graphloupe::aten
