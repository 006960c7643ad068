#include "core/dialects/aten/rules/rule_support.h"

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
    if (!isCubic && !mode.starts_with("nearest") && !mode.ends_with("linear")) {
        fail("ONNX cannot resize in the mode '{}'", mode);
    }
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

Operand resize(Builder& builder, const Operand& x, const Resizing& resizing) {
    const auto resized = [&](bool alignsCorners) {
        const Settings settings = settingsOf(resizing, alignsCorners);
        if (!resizing.factors.isNone() && !alignsCorners) {
            return builder.op("Resize", {x, {}, builder.tensor(resizing.factors, DType::Float32)}, settings);
        }
        const Operand sizes = resizing.sizes.isNone() ? scaledSizes(builder, x, resizing.factors) : resizing.sizes;
        return builder.op("Resize", {x, {}, {}, builder.indices(sizes)}, settings);
    };
    return withRank(choose(
                        builder, orElse(resizing.alignsCorners, boolean(false)), [&] { return resized(true); },
                        [&] { return resized(false); }),
                    2 + resizing.axes);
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
