#include "core/dialects/aten/rules/rule_support.h"

#include <cmath>

namespace graphloupe::aten {
namespace {

struct Resizing {
    /// As `F.interpolate` names it.
    std::string mode;
    std::int64_t axes = 0;
    /// One of the two may be None. Factors, where there are any, place the samples.
    Operand sizes;
    Operand factors;
    Operand alignsCorners;
    bool antialiases = false;
};

Settings settingsOf(const Resizing& resizing, bool alignsCorners) {
    const std::string& mode = resizing.mode;
    const bool isCubic = mode == "bicubic";
    Settings settings{{"axes", intRange(2, 2 + resizing.axes)},
                      {"mode", isCubic                    ? "cubic"
                               : mode.ends_with("linear") ? "linear"
                                                          : "nearest"},
                      {"coordinate_transformation_mode", alignsCorners       ? "align_corners"
                                                         : mode == "nearest" ? "asymmetric"
                                                                             : "half_pixel"},
                      {"nearest_mode", mode == "nearest" ? "floor" : "round_prefer_ceil"}};
    if (resizing.antialiases) {
        settings.insert(settings.end(), {{"antialias", 1}, {"exclude_outside", 1}, {"cubic_coeff_a", -0.5}});
    }
    return settings;
}

Operand scaledSizes(Builder& builder, const Operand& x, const Operand& factors) {
    const Operand sizes = builder.tensor(builder.op("Shape", {x}, {{"start", 2}}), DType::Float64);
    return builder.tensor(builder.op("Floor", {builder.op("Mul", {sizes, builder.tensor(factors, DType::Float64)})}),
                          DType::Int64);
}

/// One axis of a resizing, with the numbers that PyTorch places its samples by.
struct ResizedAxis {
    std::int64_t axis = 0;
    Operand size;
    Operand newSize;
    /// From one sample to the next, in the dtype that PyTorch computes places in.
    Operand spacing;
};

ResizedAxis resizedAxis(Builder& builder, const Operand& x, const Resizing& resizing, std::int64_t index,
                        bool alignsCorners) {
    const DType dtype = x.dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
    const Operand size = builder.size(x, integer(2 + index));
    const Operand newSize = itemOf(builder, resizing.sizes, integer(index));
    const auto quotient = [&](const Operand& a, const Operand& b, DType precision) {
        return cast(builder, builder.op("Div", {cast(builder, a, precision), cast(builder, b, precision)}), dtype);
    };
    if (alignsCorners) {
        const Operand gaps = maximum(builder, subtract(builder, newSize, integer(1)), integer(1));
        return {2 + index, size, newSize, quotient(subtract(builder, size, integer(1)), gaps, dtype)};
    }
    return {2 + index, size, newSize,
            resizing.factors.isNone()
                ? quotient(size, newSize, dtype)
                : quotient(integer(1), itemOf(builder, resizing.factors, integer(index)), DType::Float64)};
}

Operand takenAt(Builder& builder, const Operand& x, const ResizedAxis& along, const Operand& places) {
    const Operand last = builder.like(subtract(builder, along.size, integer(1)), places);
    const Operand inside = minimum(builder, maximum(builder, places, integer(0)), last);
    return builder.op("Gather", {x, cast(builder, inside, DType::Int64)}, {{"axis", along.axis}});
}

/// PyTorch's kernel for small images ignores the factor of an axis that keeps or doubles its size.
Operand nearestSpacing(Builder& builder, const Resizing& resizing, const ResizedAxis& along) {
    if (resizing.mode != "nearest" || resizing.axes != 2 || resizing.factors.isNone()) {
        return along.spacing;
    }
    const Operand total = plainReduce(builder, "ReduceSum", builder.indices(resizing.sizes), {}, boolean(false));
    Operand spacing = along.spacing;
    for (const std::int64_t times : {1, 2}) {
        const Operand applies = equal(builder, along.newSize, multiply(builder, along.size, integer(times)));
        spacing = where(builder, applies, builder.like(1.0 / double(times), spacing), spacing);
    }
    return where(builder, less(builder, integer(128), total), along.spacing, spacing);
}

Operand nearestAlong(Builder& builder, const Operand& x, const Resizing& resizing, const ResizedAxis& along) {
    Operand counter = builder.like(range(builder, along.newSize), along.spacing);
    counter = resizing.mode == "nearest" ? counter : add(builder, counter, real(0.5));
    return takenAt(builder, x, along,
                   builder.op("Floor", {multiply(builder, counter, nearestSpacing(builder, resizing, along))}));
}

/// Of Keys' cubic kernel with a = -0.75, at a distance of up to 1, or from 1 to 2.
Operand cubicWeight(Builder& builder, const Operand& distance, bool isNear) {
    Operand weight = real(0);
    for (const double coefficient : isNear ? std::array{1.25, -2.25, 0.0, 1.0} : std::array{-0.75, 3.75, -6.0, 3.0}) {
        weight = add(builder, multiply(builder, weight, distance), real(coefficient));
    }
    return weight;
}

Operand interpolatedAlong(Builder& builder, const Operand& x, const Resizing& resizing, const ResizedAxis& along,
                          bool alignsCorners) {
    const bool isCubic = resizing.mode == "bicubic";
    const Operand counter = builder.like(range(builder, along.newSize), along.spacing);
    const Operand centre = real(alignsCorners ? 0 : 0.5);
    Operand places = subtract(builder, multiply(builder, add(builder, counter, centre), along.spacing), centre);
    if (!isCubic) {
        // An axis that keeps its size is copied, whatever the factor.
        places =
            where(builder, equal(builder, along.size, along.newSize), counter, maximum(builder, places, integer(0)));
    }
    const Operand below = builder.op("Floor", {places});
    Ints layout(2 + resizing.axes - along.axis, 1);
    layout[0] = -1;
    const Operand fraction = reshape(builder, subtract(builder, places, below), integers(layout));
    Operand sum;
    for (const std::int64_t offset : isCubic ? intRange(-1, 3) : intRange(0, 2)) {
        const Operand distance = builder.op("Abs", {subtract(builder, fraction, integer(offset))});
        const Operand weight = isCubic ? cubicWeight(builder, distance, offset == 0 || offset == 1)
                                       : subtract(builder, integer(1), distance);
        // Along an axis that keeps its size, a NaN does not reach its neighbour through a weight of 0.
        const Operand step =
            isCubic ? integer(offset)
                    : where(builder, equal(builder, along.size, along.newSize), integer(0), integer(offset));
        const Operand term = multiply(builder, takenAt(builder, x, along, add(builder, below, step)), weight);
        sum = sum.isNone() ? term : add(builder, sum, term);
    }
    return sum;
}

bool isPowerOfTwo(double number) {
    int exponent = 0;
    return std::frexp(number, &exponent) == 0.5;
}

/// Whether Resize places the samples where PyTorch does. Its factors are float32 and decide the sizes too, and a place
/// that it rounds otherwise gives another nearest neighbour.
bool resizeAgrees(const Operand& x, const Resizing& resizing, bool alignsCorners) {
    const bool isNearest = resizing.mode.starts_with("nearest");
    if (!isNearest && resizing.axes == 1) {
        // ONNX Runtime takes the channels for a second axis, so that a NaN would reach the next one.
        return false;
    }
    if (x.dtype() != DType::Float32 || (!isNearest && (alignsCorners || resizing.factors.isNone()))) {
        return x.dtype() == DType::Float32;
    }
    const Operand& given = resizing.factors.isNone() ? resizing.sizes : resizing.factors;
    return given.isConstant() && std::ranges::all_of(intRange(0, resizing.axes), [&](std::int64_t index) {
               const std::optional<std::int64_t> size = x.size(2 + index);
               const double number = given.items().at(index).asFloat();
               if (resizing.factors.isNone()) {
                   return size && isPowerOfTwo(number / double(*size));
               }
               const bool sizeFollows = resizing.sizes.isNone() || (size && resizing.sizes.isConstant() &&
                                                                    double(resizing.sizes.asInts().at(index)) ==
                                                                        std::floor(double(*size) * number));
               return isPowerOfTwo(number) && sizeFollows;
           });
}

Operand resized(Builder& builder, Operand x, Resizing resizing, bool alignsCorners) {
    const bool agrees = resizeAgrees(x, resizing, alignsCorners);
    if (resizing.antialiases && (!agrees || alignsCorners)) {
        fail("ONNX antialiases as PyTorch does only in float32, without `align_corners`, and to a size or by a power "
             "of two");
    }
    if (agrees && !resizing.factors.isNone() && !alignsCorners) {
        return builder.op("Resize", {x, {}, builder.tensor(resizing.factors, DType::Float32)},
                          settingsOf(resizing, false));
    }
    resizing.sizes = resizing.sizes.isNone() ? scaledSizes(builder, x, resizing.factors) : resizing.sizes;
    if (agrees) {
        return builder.op("Resize", {x, {}, {}, builder.indices(resizing.sizes)}, settingsOf(resizing, alignsCorners));
    }
    for (std::int64_t index = resizing.axes - 1; index >= 0; --index) {
        const ResizedAxis along = resizedAxis(builder, x, resizing, index, alignsCorners);
        x = resizing.mode.starts_with("nearest") ? nearestAlong(builder, x, resizing, along)
                                                 : interpolatedAlong(builder, x, resizing, along, alignsCorners);
    }
    return x;
}

Operand resize(Builder& builder, const Operand& x, const Resizing& resizing) {
    const bool isNearest = resizing.mode.starts_with("nearest");
    if (!isNearest && resizing.mode != "bicubic" && !resizing.mode.ends_with("linear")) {
        fail("ONNX cannot resize in the mode '{}'", resizing.mode);
    }
    if (!isNearest && !isFloat(x.dtype())) {
        fail("ONNX does not interpolate integers as PyTorch does");
    }
    const Operand wide = withRank(widened(builder, x), 2 + resizing.axes);
    const Operand result = choose(
        builder, orElse(resizing.alignsCorners, boolean(false)), [&] { return resized(builder, wide, resizing, true); },
        [&] { return resized(builder, wide, resizing, false); });
    return withRank(builder.like(result, x), 2 + resizing.axes);
}

bool isAbsent(const Operand& factor) {
    return factor.isNone() || (factor.isConstant() && factor.isNumber() && factor.asFloat() <= 0);
}

/// After the sizes, and `align_corners` where the mode has it, come the factors: as a list, or one by one.
RuleFunction upsampleRule(const std::string& mode, std::int64_t axes, bool antialiases = false) {
    return [=](Builder& builder, const Call& call) {
        const bool hasCorners = !mode.starts_with("nearest");
        const Operands rest(call.operands.begin() +
                                std::min<std::ptrdiff_t>(hasCorners ? 3 : 2, std::ssize(call.operands)),
                            call.operands.end());
        const bool hasFactors = !rest.empty() && std::ranges::none_of(rest, isAbsent);
        const Operand factors = !hasFactors ? Operand() : rest[0].isNumber() ? Operand::list(rest) : rest[0];
        return resize(
            builder, call["input"],
            {mode, axes, call["sizes"], factors, hasCorners ? call["align_corners"] : Operand(), antialiases});
    };
}

/// What TorchScript compiles `F.interpolate` to.
Operand interpolate(Builder& builder, const Call& call) {
    const Operand x = call["input"];
    const std::int64_t axes = x.knownRank() - 2;
    const auto perAxis = [&](const Operand& given) {
        return given.isNumber() ? Operand::list(Operands(std::max<std::int64_t>(axes, 0), given)) : given;
    };
    Resizing resizing{call["mode"].constant().text(), axes,
                      perAxis(call["size"]),          perAxis(call["factor"]),
                      call["align_corners"],          call["antialias"].asBool()};
    // Unlike in Python, the factors place the samples only if that is asked for.
    if (!resizing.factors.isNone() && orElse(call["recompute"], boolean(true)).asBool()) {
        resizing.sizes = scaledSizes(builder, x, std::exchange(resizing.factors, {}));
    }
    return resize(builder, x, resizing);
}

const char* wordFor(const Operand& code, const std::array<const char*, 3>& words) {
    if (code.asInt() < 0 || code.asInt() >= std::ssize(words)) {
        fail("PyTorch has no mode {}", code.asInt());
    }
    return words[code.asInt()];
}

Operand gridSample(Builder& builder, const Call& call) {
    if (isHalf(call["input"].dtype())) {
        fail("PyTorch rounds the places to half precision, which ONNX's GridSample does not");
    }
    return builder.op("GridSample", {call["input"], call["grid"]},
                      {{"mode", wordFor(call["mode"], {"linear", "nearest", "cubic"})},
                       {"padding_mode", wordFor(call["padding"], {"zeros", "border", "reflection"})},
                       {"align_corners", call["align_corners"].asBool()}});
}

Operand affineGrid(Builder& builder, const Call& call) {
    return builder.op("AffineGrid", {call["theta"], builder.indices(call["size"])},
                      {{"align_corners", call["align_corners"].asBool()}});
}

} // namespace

void addResamplingRules(RuleTable& rules) {
    constexpr std::string_view withCorners = "input sizes align_corners factors...";
    for (const std::int64_t axes : {1, 2, 3}) {
        rules.add(fmt::format("upsample_nearest{}d", axes), "input sizes factors...", upsampleRule("nearest", axes));
        rules.add(fmt::format("_upsample_nearest_exact{}d", axes), "input sizes factors...",
                  upsampleRule("nearest-exact", axes));
    }
    rules.add("upsample_linear1d", withCorners, upsampleRule("linear", 1));
    rules.add("upsample_bilinear2d", withCorners, upsampleRule("bilinear", 2));
    rules.add("upsample_trilinear3d", withCorners, upsampleRule("trilinear", 3));
    rules.add("upsample_bicubic2d", withCorners, upsampleRule("bicubic", 2));
    rules.add("_upsample_bilinear2d_aa", withCorners, upsampleRule("bilinear", 2, true));
    rules.add("_upsample_bicubic2d_aa", withCorners, upsampleRule("bicubic", 2, true));
    // Every scripted F.interpolate mentions this, though only its own mode reaches it and is refused.
    rules.add("_upsample_lanczos2d_aa", withCorners, upsampleRule("lanczos", 2, true));
    rules.add("__interpolate",
              "input size=None factor=None mode=nearest align_corners=None ~recompute=None antialias=false",
              interpolate);
    rules.add("grid_sampler grid_sampler_2d grid_sampler_3d", "input grid mode padding align_corners=true", gridSample);
    rules.add("affine_grid_generator", "theta size align_corners=true", affineGrid);
}

} // namespace graphloupe::aten
