#include "core/base/error.h"
#include "core/dialects/mindspore/rules/rule_support.h"

/// Convolution, pooling and resizing: the primitives that work on the two axes of an image.
namespace graphloupe::mindspore {
namespace {

enum class PadMode : std::uint8_t { Explicit, Same, Valid };

PadMode padMode(const Call& call) {
    const Datum mode = call["pad_mode"].constant();
    std::string word = mode.isNumber() ? std::to_string(mode.asInt()) : mode.text();
    std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
    if (word == "0" || word == "pad" || word == "calculated") {
        return PadMode::Explicit;
    }
    if (word != "1" && word != "same" && word != "2" && word != "valid") {
        fail("the pad_mode {} is not supported", datumText(mode, 20));
    }
    return word == "1" || word == "same" ? PadMode::Same : PadMode::Valid;
}

/// From one number, two, or four of which they begin at `place`.
Ints heightAndWidth(const Operand& operand, std::size_t place = 2) {
    const Ints numbers = operand.asInts();
    if (numbers.empty() || numbers.size() == 3 || numbers.size() > 4 || std::ranges::min(numbers) < 1) {
        fail("expected one, two or four positive numbers, but found {}", datumText(operand.constant(), 40));
    }
    return numbers.size() == 4 ? Ints{numbers[place], numbers[place + 1]} : Ints{numbers.front(), numbers.back()};
}

struct Window {
    Ints kernel;
    Ints strides;
    Ints dilations{1, 1};

    std::int64_t reach(int axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }

    /// In ONNX's order: top, left, bottom, right. The odd cell goes at the end.
    Ints samePads(const Ints& sizes) const {
        Ints pads(4);
        for (const int axis : {0, 1}) {
            const std::int64_t steps = (sizes[axis] + strides[axis] - 1) / strides[axis];
            const std::int64_t total =
                std::max<std::int64_t>((steps - 1) * strides[axis] + reach(axis) - sizes[axis], 0);
            pads[axis] = total / 2;
            pads[axis + 2] = total - total / 2;
        }
        return pads;
    }

    lower::Settings settings(const Operand& x, PadMode mode, const Ints& pads = {0, 0, 0, 0}) const {
        lower::Settings settings{{"kernel_shape", kernel}, {"strides", strides}, {"dilations", dilations}};
        if (mode != PadMode::Same) {
            settings.emplace_back("pads", pads);
        } else if (x.size(2) && x.size(3)) {
            settings.emplace_back("pads", samePads({*x.size(2), *x.size(3)}));
        } else {
            settings.emplace_back("auto_pad", "SAME_UPPER");
        }
        return settings;
    }
};

/// A convolution's own, in ONNX's order. MindSpore's is top, bottom, left, right.
Ints explicitPads(const Call& call) {
    if (padMode(call) != PadMode::Explicit) {
        return {0, 0, 0, 0};
    }
    Ints pads = call["pad"].asInts();
    if (std::ranges::count(pads, 0) == std::ssize(pads) && !call["pad_list"].isNone()) {
        pads = call["pad_list"].asInts();
    }
    if (pads.size() != 1 && pads.size() != 4) {
        fail("the padding has {} entries, not one or four", pads.size());
    }
    return pads.size() == 1 ? Ints(4, pads[0]) : Ints{pads[0], pads[2], pads[1], pads[3]};
}

Operand channelsFirst(Builder& b, const Call& call, std::string_view parameter) {
    return isChannelsLast(call) ? b.op("Transpose", {call[parameter]}, {{"perm", Ints{0, 3, 1, 2}}}) : call[parameter];
}

Operand inOwnFormat(Builder& b, const Call& call, const Operand& y) {
    return isChannelsLast(call) ? b.op("Transpose", {y}, {{"perm", Ints{0, 2, 3, 1}}}) : y;
}

Window convolutionWindow(const Call& call, const Operand& weight) {
    return {
        {weight.knownSize(2), weight.knownSize(3)}, heightAndWidth(call["stride"]), heightAndWidth(call["dilation"])};
}

Operand conv2d(Builder& b, const Call& call) {
    const Operand x = channelsFirst(b, call, "x");
    const Operand weight = b.like(channelsFirst(b, call, "weight"), x);
    lower::Settings settings = convolutionWindow(call, weight).settings(x, padMode(call), explicitPads(call));
    settings.emplace_back("group", call["group"].asInt());
    return inOwnFormat(
        b, call,
        b.op("Conv", call["bias"].isNone() ? Operands{x, weight} : Operands{x, weight, call["bias"]}, settings));
}

Operand conv2dTranspose(Builder& b, const Call& call) {
    const Operand x = channelsFirst(b, call, "x");
    const Operand weight = channelsFirst(b, call, "weight");
    const Window window = convolutionWindow(call, weight);
    const Operand shape = call["output_shape"];
    const Operands all = shape.hasItems() ? shape.items() : integers(shape.asInts()).items();
    if (all.size() != 4) {
        fail("the output shape has {} entries, not four", all.size());
    }
    const std::size_t height = isChannelsLast(call) ? 1 : 2;
    const Ints sizes{all[height].asInt(), all[height + 1].asInt()};
    const Ints pads = padMode(call) == PadMode::Same ? window.samePads(sizes) : explicitPads(call);
    Ints unreached;
    for (const int axis : {0, 1}) {
        const std::int64_t reached = (x.knownSize(2 + axis) - 1) * window.strides[axis] + window.reach(axis);
        unreached.push_back(sizes[axis] + pads[axis] + pads[axis + 2] - reached);
    }
    lower::Settings settings = window.settings(x, PadMode::Explicit, pads);
    settings.insert(settings.end(), {{"group", call["group"].asInt()}, {"output_padding", unreached}});
    return inOwnFormat(b, call, b.op("ConvTranspose", {x, weight}, settings));
}

lower::Settings poolSettings(const Call& call, const Operand& x, std::size_t place) {
    const Window window{heightAndWidth(call["kernel_size"], place), heightAndWidth(call["strides"], place)};
    return window.settings(x, padMode(call));
}

RuleFunction pool(const char* op) {
    return [op](Builder& b, const Call& call) {
        const Operand x = channelsFirst(b, call, "x");
        return inOwnFormat(b, call, b.op(op, {x}, poolSettings(call, x, 2)));
    };
}

/// An index counts through one image of the batch, as on MindSpore's CPU and GPU.
Operand maxPoolWithArgmax(Builder& b, const Call& call) {
    const Operand x = channelsFirst(b, call, "x");
    const Operands results = b.ops("MaxPool", {x}, poolSettings(call, x, 1), 2);
    const Operand imageSize = b.op("ReduceProd", {b.op("Shape", {x}, {{"start", 1}})});
    const Operand indices = b.tensor(b.op("Mod", {results[1], imageSize}), DType::Int32);
    return Operand::tuple({inOwnFormat(b, call, results[0]), inOwnFormat(b, call, indices)});
}

RuleFunction resize(const char* mode) {
    return [mode](Builder& b, const Call& call) {
        const bool alignsCorners = call["align_corners"].asBool();
        const bool usesCentres = call["half_pixel_centers"].asBool();
        const Operand x = call["x"];
        const Operand sizes =
            b.op("Concat", {b.op("Shape", {x}, {{"end", 2}}), b.indices(call["size"])}, {{"axis", 0}});
        const char* coordinates = alignsCorners ? "align_corners" : usesCentres ? "half_pixel" : "asymmetric";
        const Operand y = b.op("Resize", {x, {}, {}, sizes},
                               {{"mode", mode},
                                {"coordinate_transformation_mode", coordinates},
                                {"nearest_mode", alignsCorners || usesCentres ? "round_prefer_ceil" : "floor"}});
        return y.refined(Type::tensor(x.dtype(), Shape(4)));
    };
}

} // namespace

void addWindowRules(RuleTable& rules) {
    const std::string convolution = "stride=1 dilation=1 pad_mode=valid ~pad=0 ~pad_list=None group|groups=1 "
                                    "format|data_format=NCHW mode=1 offset_a=0 activation_type=0";
    rules.add("Conv2D", "x weight bias=None ; " + convolution, conv2d);
    rules.add("Conv2DTranspose Conv2DBackpropInput", "x weight output_shape|input_sizes ; " + convolution,
              conv2dTranspose);

    const char* pooling = "x ; kernel_size|ksize=1 strides=1 pad_mode|padding=valid format|data_format=NCHW "
                          "round_mode|ceil_mode=0 global=false activation_type=0";
    rules.add("MaxPool", pooling, pool("MaxPool"));
    rules.add("AvgPool", pooling, pool("AveragePool"));
    rules.add("MaxPoolWithArgmax", pooling, maxPoolWithArgmax);

    rules.add("ResizeNearestNeighbor", "x ; size align_corners=false half_pixel_centers=false", resize("nearest"));
    rules.add("ResizeBilinearV2 ResizeBilinear", "x size ; align_corners=false half_pixel_centers=false",
              resize("linear"));
}

} // namespace graphloupe::mindspore
