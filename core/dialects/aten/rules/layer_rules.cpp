#include "core/dialects/aten/rules/rule_support.h"

#include <cmath>

namespace graphloupe::aten {
namespace {

/// beta self + alpha (first @ second). With a beta of 0, NaN in `self` does not spread.
Operand addProduct(Builder& builder, const Call& call) {
    const auto scaled = [&](const Operand& x, const Operand& factor) {
        return isExactly(factor, 1) ? x : multiply(builder, x, factor);
    };
    const Operand product = scaled(builder.op("MatMul", {call["first"], call["second"]}), call["alpha"]);
    return isExactly(call["beta"], 0) ? product : add(builder, scaled(call["self"], call["beta"]), product);
}

Operand einsum(Builder& builder, const Call& call) {
    std::string equation = call["equation"].constant().text();
    std::erase(equation, ' ');
    return builder.op("Einsum", call["tensors"].items(), {{"equation", equation.c_str()}});
}

Operand standardized(Builder& builder, const Operand& x, const Operand& axes, const Operand& epsilon) {
    const Operand deviation = subtract(builder, x, reduce(builder, "ReduceMean", x, axes, boolean(true)));
    const Operand variance =
        reduce(builder, "ReduceMean", multiply(builder, deviation, deviation), axes, boolean(true));
    return divide(builder, deviation, builder.op("Sqrt", {add(builder, variance, epsilon)}));
}

/// Shapes one number per channel so that it broadcasts against `x`.
Operand perChannel(Builder& builder, const Operand& numbers, const Operand& x) {
    return numbers.isNone() || x.knownRank() <= 2
               ? numbers
               : unsqueeze(builder, numbers, integers(intRange(1, x.knownRank() - 1)));
}

Operand affine(Builder& builder, const Operand& x, const Operand& weight, const Operand& bias) {
    const Operand scaled = weight.isNone() ? x : multiply(builder, x, weight);
    return bias.isNone() ? scaled : add(builder, scaled, bias);
}

Operand channelAffine(Builder& builder, const Operand& x, const Call& call) {
    return affine(builder, x, perChannel(builder, call["weight"], x), perChannel(builder, call["bias"], x));
}

Operand withRunningStatistics(Builder& builder, const Call& call) {
    const Operand x = call["input"];
    if (call["eps"].isConstant() && !call["weight"].isNone() && !call["bias"].isNone()) {
        return builder.op("BatchNormalization", {x, call["weight"], call["bias"], call["mean"], call["var"]},
                          {{"epsilon", call["eps"].asFloat()}});
    }
    const Operand deviation = builder.op("Sqrt", {add(builder, perChannel(builder, call["var"], x), call["eps"])});
    return channelAffine(builder,
                         divide(builder, subtract(builder, x, perChannel(builder, call["mean"], x)), deviation), call);
}

/// In training the statistics are the input's own, over the whole batch or over each instance.
RuleFunction channelNormRule(bool overBatch) {
    return [overBatch](Builder& builder, const Call& call) {
        const auto withOwnStatistics = [&] {
            Ints axes = intRange(2, call["input"].knownRank());
            axes.insert(axes.begin(), overBatch ? 1 : 0, 0);
            return channelAffine(builder, standardized(builder, call["input"], integers(axes), call["eps"]), call);
        };
        return choose(builder, call["mean"].isNone() ? boolean(true) : call["training"], withOwnStatistics,
                      [&] { return withRunningStatistics(builder, call); });
    };
}

Operand lastAxes(Builder& builder, const Call& call) {
    return integers(intRange(-lengthOf(builder, call["shape"]).asInt(), 0));
}

Operand layerNorm(Builder& builder, const Call& call) {
    const Operand axes = lastAxes(builder, call);
    if (!call["eps"].isConstant() || call["weight"].isNone()) {
        return affine(builder, standardized(builder, call["input"], axes, call["eps"]), call["weight"], call["bias"]);
    }
    return builder.op("LayerNormalization", {call["input"], call["weight"], call["bias"]},
                      {{"axis", -std::ssize(axes.items())}, {"epsilon", call["eps"].asFloat()}});
}

Operand nativeLayerNorm(Builder& builder, const Call& call) {
    const auto mean = [&](const Operand& x) {
        return reduce(builder, "ReduceMean", x, lastAxes(builder, call), boolean(true));
    };
    const Operand centre = mean(call["input"]);
    const Operand deviation = subtract(builder, call["input"], centre);
    const Operand spread =
        builder.op("Sqrt", {add(builder, mean(multiply(builder, deviation, deviation)), call["eps"])});
    return Operand::tuple({layerNorm(builder, call), centre, builder.op("Reciprocal", {spread})});
}

Operand groupNorm(Builder& builder, const Call& call) {
    const Operand x = call["input"];
    const Operand grouped =
        reshape(builder, x, Operand::list({builder.size(x, integer(0)), call["groups"], integer(-1)}));
    return channelAffine(
        builder, reshape(builder, standardized(builder, grouped, integer(2), call["eps"]), builder.shape(x)), call);
}

Operand rmsNorm(Builder& builder, const Call& call) {
    const Operand x = call["input"];
    const int fractionBits = x.dtype() == DType::Float64 ? 52 : 23;
    const Operand epsilon = orElse(call["eps"], real(std::ldexp(1.0, -fractionBits)));
    const Operand squares =
        reduce(builder, "ReduceMean", multiply(builder, x, x), lastAxes(builder, call), boolean(true));
    return affine(builder, divide(builder, x, builder.op("Sqrt", {add(builder, squares, epsilon)})), call["weight"],
                  {});
}

} // namespace

Operand linear(Builder& builder, const Operand& x, const Operand& weight, const Operand& bias) {
    if (x.rank() == 2 && weight.rank() == 2 && isFloat(x.dtype())) {
        return builder.op("Gemm", bias.isNone() ? Operands{x, weight} : Operands{x, weight, bias}, {{"transB", 1}});
    }
    const Operand product = builder.op("MatMul", {x, builder.op("Transpose", {weight})});
    return bias.isNone() ? product : add(builder, product, bias);
}

void addLayerRules(RuleTable& rules) {
    rules.add("linear", "input weight bias=None",
              [](Builder& b, const Call& c) { return linear(b, c["input"], c["weight"], c["bias"]); });
    rules.add("matmul mm bmm mv dot", "self other", lower::sameAs("MatMul"));
    rules.add("addmm baddbmm", "~self first second beta=1 alpha=1", addProduct);
    rules.add("outer", "self other",
              [](Builder& b, const Call& c) { return multiply(b, unsqueeze(b, c["self"], integer(1)), c["other"]); });
    rules.add("einsum", "equation tensors ~path=None", einsum);

    constexpr std::string_view channelNorm = "input weight bias mean ~var ~training ~momentum eps";
    rules.add("batch_norm", channelNorm, channelNormRule(true));
    rules.add("instance_norm", channelNorm, channelNormRule(false));
    // The other two results are empty outside training.
    rules.add("_native_batch_norm_legit_no_training", "input weight bias mean var ~momentum eps",
              [](Builder& b, const Call& c) {
                  const Operand empty = b.like(Operand::list({}), c["input"]);
                  return Operand::tuple({withRunningStatistics(b, c), empty, empty});
              });
    rules.add("layer_norm", "input shape weight=None bias=None eps=1e-5", layerNorm);
    rules.add("native_layer_norm", "input shape weight bias eps", nativeLayerNorm);
    rules.add("group_norm", "input groups weight=None bias=None eps=1e-5", groupNorm);
    rules.add("rms_norm", "input shape weight=None eps=None", rmsNorm);
}

} // namespace graphloupe::aten
