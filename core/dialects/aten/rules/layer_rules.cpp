#include "core/dialects/aten/rules/rule_support.h"

#include <cmath>

namespace graphloupe::aten {
namespace {

/// ONNX Runtime does not broadcast a batch of one against an empty tensor, so for that case it is done beforehand.
Operand withBatchFor(Builder& builder, const Operand& x, const Operand& other) {
    if (x.rank().value_or(0) < 2 || other.rank().value_or(0) < 3) {
        return x;
    }
    Operands sizes(*other.rank(), integer(1));
    for (const std::int64_t axis : intRange(-*other.rank(), -2)) {
        if ((*x.rank() < -axis || x.size(axis) == 1) && other.size(axis).value_or(0) == 0) {
            sizes[*other.rank() + axis] =
                where(builder, isEmptyTensor(builder, other), builder.size(other, integer(axis)), integer(1));
        }
    }
    return sizes == Operands(sizes.size(), integer(1)) ? x : expand(builder, x, Operand::list(sizes));
}

/// beta self + alpha (first @ second). With a beta of 0, NaN in `self` does not spread.
Operand addProduct(Builder& builder, const Call& call) {
    const auto scaled = [&](const Operand& x, const Operand& factor) {
        return isExactly(factor, 1) ? x : multiply(builder, x, isFloat(x.dtype()) ? factor : builder.like(factor, x));
    };
    const Operand product = scaled(builder.op("MatMul", {call["first"], call["second"]}), call["alpha"]);
    return isExactly(call["beta"], 0) ? product : add(builder, scaled(call["self"], call["beta"]), product);
}

Operand einsum(Builder& builder, const Call& call) {
    std::string equation = call["equation"].constant().text();
    std::erase(equation, ' ');
    const auto contracted = [&](const Operands& tensors) {
        return builder.op("Einsum", tensors, {{"equation", equation.c_str()}});
    };
    const Operands tensors = call["tensors"].items();
    Operand anyIsEmpty = boolean(false);
    for (const Operand& tensor : tensors) {
        anyIsEmpty = isExactly(anyIsEmpty, 0) ? isEmptyTensor(builder, tensor)
                                              : maximum(builder, anyIsEmpty, isEmptyTensor(builder, tensor));
    }
    // ONNX Runtime crashes on an empty operand. The result is then zeros, and its sizes come from stand-ins that are
    // not empty: a size of 0 becomes 2, 1 stays so that it still broadcasts, and the others grow by 1.
    const auto zeros = [&] {
        Operands standIns;
        for (const Operand& tensor : tensors) {
            const Operand sizes = builder.op("Shape", {tensor});
            const Operand grown = where(builder, less(builder, sizes, integer(2)), subtract(builder, integer(2), sizes),
                                        add(builder, sizes, integer(1)));
            standIns.push_back(withRank(expand(builder, real(0), grown), tensor.rank()));
        }
        const Operand result = contracted(standIns);
        const Operand grown = builder.op("Shape", {result});
        const Operand sizes = where(builder, less(builder, grown, integer(3)), subtract(builder, integer(2), grown),
                                    subtract(builder, grown, integer(1)));
        return withRank(expand(builder, builder.like(0, tensors[0]), sizes), result.rank());
    };
    return choose(builder, anyIsEmpty, zeros, [&] { return contracted(tensors); });
}

/// Where there is nothing to average there is nothing to normalise either, so ONNX's own mean serves.
Operand meanOver(Builder& builder, const Operand& x, const Operand& axes) {
    return plainReduce(builder, "ReduceMean", x, axes, boolean(true));
}

Operand standardized(Builder& builder, const Operand& x, const Operand& axes, const Operand& epsilon) {
    const Operand deviation = subtract(builder, x, meanOver(builder, x, axes));
    const Operand variance = meanOver(builder, multiply(builder, deviation, deviation), axes);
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
    return layerNormalization(builder, call["input"], lengthOf(builder, call["shape"]).asInt(), call["weight"],
                              call["bias"], call["eps"]);
}

Operand nativeLayerNorm(Builder& builder, const Call& call) {
    const Operand axes = lastAxes(builder, call);
    // Of nothing, PyTorch gives a mean of 0 here, and a spread of NaN.
    const Operand centre =
        where(builder, isEmptyTensor(builder, call["input"]), integer(0), meanOver(builder, call["input"], axes));
    const Operand deviation = subtract(builder, call["input"], centre);
    const Operand variance =
        reduce(builder, "ReduceMean", multiply(builder, deviation, deviation), axes, boolean(true));
    const Operand spread = builder.op("Sqrt", {add(builder, variance, call["eps"])});
    return Operand::tuple({layerNorm(builder, call), centre, builder.op("Reciprocal", {spread})});
}

Operand groupNorm(Builder& builder, const Call& call) {
    const Operand x = call["input"];
    // An empty batch would leave a size of -1 undecided.
    const Operand rows = builder.op("Flatten", {x});
    const Operand groupSize = builder.op("Div", {builder.size(rows, integer(1)), call["groups"]}).markedAsNumber();
    const Operand grouped =
        reshape(builder, x, Operand::list({builder.size(x, integer(0)), call["groups"], groupSize}));
    return channelAffine(
        builder, reshape(builder, standardized(builder, grouped, integer(2), call["eps"]), builder.shape(x)), call);
}

Operand rmsNorm(Builder& builder, const Call& call) {
    const Operand x = call["input"];
    const int fractionBits = x.dtype() == DType::Float64 ? 52 : 23;
    const Operand epsilon = orElse(call["eps"], real(std::ldexp(1.0, -fractionBits)));
    const Operand squares = meanOver(builder, multiply(builder, x, x), lastAxes(builder, call));
    return affine(builder, divide(builder, x, builder.op("Sqrt", {add(builder, squares, epsilon)})), call["weight"],
                  {});
}

} // namespace

// ONNX Runtime fails on a vector beside an empty matrix, so the vector becomes a matrix for the product.
Operand matrixProduct(Builder& builder, const Operand& a, const Operand& b) {
    const bool isColumn = b.rank() == 1 && a.rank() > 1 && mayBeEmpty(a);
    const bool isRow = a.rank() == 1 && b.rank() > 1 && mayBeEmpty(b);
    const Operand left = isRow ? unsqueeze(builder, a, integer(0)) : a;
    const Operand right = isColumn ? unsqueeze(builder, b, integer(1)) : b;
    // It takes any batch before a plain matrix.
    const Operand product = builder.op(
        "MatMul", {withBatchFor(builder, left, right), right.rank() == 2 ? right : withBatchFor(builder, right, left)});
    return isColumn || isRow ? builder.op("Squeeze", {product, integers({isColumn ? -1 : -2})}) : product;
}

Operand layerNormalization(Builder& builder, const Operand& x, std::int64_t axes, const Operand& weight,
                           const Operand& bias, const Operand& epsilon) {
    const Operand last = integers(intRange(-axes, 0));
    if (!epsilon.isConstant() || weight.isNone()) {
        return affine(builder, standardized(builder, x, last, epsilon), weight, bias);
    }
    // ONNX Runtime takes the variance from the mean of the squares, which cancels where the mean is large.
    return builder.op("LayerNormalization", {subtract(builder, x, meanOver(builder, x, last)), weight, bias},
                      {{"axis", -axes}, {"epsilon", epsilon.asFloat()}});
}

// ONNX's Dropout takes no ratio of 1, and ONNX Runtime's optimiser removes it also in training.
Operand withDropout(Builder& builder, const Operand& x, const Operand& share) {
    const Operand ratio = cast(builder, share, DType::Float32);
    const Operand draws = builder.op("RandomUniformLike", {cast(builder, x, DType::Float32)});
    const Operand gain = divide(builder, integer(1), subtract(builder, integer(1), ratio));
    return multiply(builder, x, builder.like(where(builder, less(builder, draws, ratio), integer(0), gain), x));
}

Operand linear(Builder& builder, const Operand& x, const Operand& weight, const Operand& bias) {
    if (x.rank() == 2 && weight.rank() == 2 && isFloat(x.dtype())) {
        return builder.op("Gemm", bias.isNone() ? Operands{x, weight} : Operands{x, weight, bias}, {{"transB", 1}});
    }
    const Operand product = matrixProduct(builder, x, builder.op("Transpose", {weight}));
    return bias.isNone() ? product : add(builder, product, bias);
}

void addLayerRules(RuleTable& rules) {
    rules.add("linear", "input weight bias=None",
              [](Builder& b, const Call& c) { return linear(b, c["input"], c["weight"], c["bias"]); });
    rules.add("matmul mm bmm mv dot", "self other",
              [](Builder& b, const Call& c) { return matrixProduct(b, c["self"], c["other"]); });
    rules.add("addmm baddbmm", "~self first second beta=1 alpha=1", inFloat32(addProduct));
    rules.add("outer", "self other",
              [](Builder& b, const Call& c) { return multiply(b, unsqueeze(b, c["self"], integer(1)), c["other"]); });
    rules.add("einsum", "equation tensors ~path=None", einsum);

    constexpr std::string_view channelNorm = "input weight bias mean ~var ~training ~momentum eps";
    rules.add("batch_norm", channelNorm, inFloat32(channelNormRule(true)));
    rules.add("instance_norm", channelNorm, inFloat32(channelNormRule(false)));
    // The other two results are empty outside training.
    rules.add("_native_batch_norm_legit_no_training", "input weight bias mean var ~momentum eps",
              inFloat32([](Builder& b, const Call& c) {
                  const Operand empty = b.like(Operand::list({}), c["input"]);
                  return Operand::tuple({withRunningStatistics(b, c), empty, empty});
              }));
    rules.add("layer_norm", "input shape weight=None bias=None eps=1e-5", inFloat32(layerNorm));
    rules.add("native_layer_norm", "input shape weight bias eps", inFloat32(nativeLayerNorm));
    rules.add("group_norm", "input groups weight=None bias=None eps=1e-5", inFloat32(groupNorm));
    rules.add("rms_norm", "input shape weight=None eps=None", inFloat32(rmsNorm));
}

} // namespace graphloupe::aten
