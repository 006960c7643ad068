#include "core/base/error.h"
#include "core/dialects/mindspore/rules/rule_support.h"

#include <numeric>

namespace graphloupe::mindspore {
namespace {

/// Floats beat integers and those bools; among equals a tensor beats a number, and then the wider wins.
std::tuple<int, bool, int> strength(const Operand& operand) {
    const DType dtype = operand.dtype();
    return {dtype == DType::Bool ? 0 : isInteger(dtype) ? 1 : 2, !operand.isNumber(), bitsPerElement(dtype)};
}

Operands promoted(Builder& b, const Operand& x, const Operand& y) {
    const Operand lead = b.tensor(strength(x) >= strength(y) ? x : y);
    return {b.like(x, lead), b.like(y, lead)};
}

Operands promoted(Builder& b, const Call& call) {
    return promoted(b, call["x"], call["y"]);
}

RuleFunction binary(const char* op) {
    return [op](Builder& b, const Call& call) { return b.op(op, promoted(b, call)); };
}

RuleFunction scaledBinary(const char* op) {
    return [op](Builder& b, const Call& call) {
        const Operands xy = promoted(b, call);
        return b.op(op, {xy[0], b.op("Mul", {xy[1], b.like(call["alpha"], xy[1])})});
    };
}

Operand divide(Builder& b, const Call& call) {
    const Operands xy = promoted(b, call);
    // Whether integers give a float depends on the release, and the declared type tells.
    const DType declared = call.resultType().dtype;
    const DType dtype = isFloat(declared) && !isFloat(xy[0].dtype()) ? declared : DType::Unknown;
    return b.op("Div", {b.tensor(xy[0], dtype), b.tensor(xy[1], dtype)});
}

Operand floorDiv(Builder& b, const Call& call) {
    const Operands xy = promoted(b, call);
    if (isInteger(xy[0].dtype())) {
        return b.op("Div", {b.op("Sub", {xy[0], b.op("Mod", xy)}), xy[1]});
    }
    return b.op("Floor", {b.op("Div", xy)});
}

Operand floorMod(Builder& b, const Call& call) {
    const Operands xy = promoted(b, call);
    return isInteger(xy[0].dtype()) ? b.op("Mod", xy) : b.op("Sub", {xy[0], b.op("Mul", {floorDiv(b, call), xy[1]})});
}

Operand addN(Builder& b, const Call& call) {
    const Operands terms = tensorsOf(call);
    return std::accumulate(terms.begin() + 1, terms.end(), terms[0],
                           [&](const Operand& sum, const Operand& term) { return b.op("Add", {sum, term}); });
}

Operand select(Builder& b, const Call& call) {
    const Operands xy = promoted(b, call);
    return b.op("Where", {call["condition"], xy[0], xy[1]});
}

Operand cast(Builder& b, const Call& call) {
    const Operand dtype = call["dst_type"];
    if (dtype.isNone() && call.resultType().dtype == DType::Unknown) {
        fail("the dtype to cast to is missing");
    }
    return b.tensor(call["x"], dtype.isNone() ? call.resultType().dtype : dtypeOf(dtype));
}

Operand relu6(Builder& b, const Call& call) {
    return b.op("Clip", {call["x"], b.like(0, call["x"]), b.like(6, call["x"])});
}

Operand reluWithMask(Builder& b, const Call& call) {
    const Operand isPositive = b.op("Greater", {call["x"], b.like(0, call["x"])});
    return Operand::tuple({b.op("Relu", {call["x"]}), b.tensor(isPositive, DType::UInt8)});
}

Operand prelu(Builder& b, const Call& call) {
    const Ints trailingAxes = axisRange(1, call["x"].knownRank() - 1);
    const Operand slope =
        trailingAxes.empty() ? call["weight"] : b.op("Unsqueeze", {call["weight"], integers(trailingAxes)});
    return b.op("PRelu", {call["x"], slope});
}

/// Over several axes it is applied to one after another.
RuleFunction alongAxes(const char* op) {
    return [op](Builder& b, const Call& call) {
        Operand x = call["x"];
        for (const std::int64_t axis : call["axis"].asInts()) {
            x = b.op(op, {x}, {{"axis", axis}});
        }
        return x;
    };
}

RuleFunction filledLike(double number) {
    return [number](Builder& b, const Call& call) {
        return b.op("Expand", {b.like(number, call["x"]), b.shape(call["x"])});
    };
}

/// Arithmetic on plain numbers. Constants are worked out here, which lets the export unroll a loop over a counter.
template <typename Operation>
RuleFunction onNumbers(const char* op) {
    return [op](Builder& b, const Call& call) {
        const Operand x = call["x"];
        const Operand y = call["y"];
        if (!x.isConstant() || !y.isConstant()) {
            return b.op(op, promoted(b, x, y)).markedAsNumber();
        }
        if constexpr (std::is_same_v<decltype(Operation()(0.0, 0.0)), bool>) {
            return Operand(Datum::ofBool(Operation()(x.asFloat(), y.asFloat())));
        } else if (isFloat(x.dtype()) || isFloat(y.dtype())) {
            return lower::real(Operation()(x.asFloat(), y.asFloat()));
        } else {
            return integer(static_cast<std::int64_t>(Operation()(std::uint64_t(x.asInt()), std::uint64_t(y.asInt()))));
        }
    };
}

RuleFunction givingNumber(RuleFunction rule) {
    return [rule = std::move(rule)](Builder& b, const Call& call) { return rule(b, call).markedAsNumber(); };
}

void addUnaryRules(RuleTable& rules) {
    for (const char* op : {"Sigmoid", "Tanh", "Abs", "Neg", "Exp", "Log", "Sqrt", "Erf", "Floor", "Ceil", "Sin", "Cos",
                           "Reciprocal", "Softplus"}) {
        rules.add(op, "x", sameAs(op));
    }
    rules.add("ReLU", "x", sameAs("Relu"));
    rules.add("ReLU6", "x", relu6);
    rules.add("ReLUV2", "x", reluWithMask);
    rules.add("PReLU", "x weight", prelu);
    rules.add("GeLU Gelu", "x", sameAs("Gelu", {{"approximate", "tanh"}}));
    rules.add("HSigmoid", "x", sameAs("HardSigmoid", {{"alpha", 1.0 / 6}, {"beta", 0.5}}));
    rules.add("HSwish", "x", sameAs("HardSwish"));
    rules.add("SiLU", "x",
              [](Builder& b, const Call& call) { return b.op("Mul", {call["x"], b.op("Sigmoid", {call["x"]})}); });
    rules.add("Rsqrt", "x",
              [](Builder& b, const Call& call) { return b.op("Reciprocal", {b.op("Sqrt", {call["x"]})}); });
    rules.add("Square", "x", [](Builder& b, const Call& call) { return b.op("Mul", {call["x"], call["x"]}); });
    rules.add("LogicalNot", "x", sameAs("Not"));
    rules.add("Softmax", "x ; axis=(-1)", alongAxes("Softmax"));
    rules.add("LogSoftmax", "x ; axis=-1", alongAxes("LogSoftmax"));
    rules.add("Cast", "x dst_type|DstT=None", cast);
    rules.add("ZerosLike", "x", filledLike(0));
    rules.add("OnesLike", "x", filledLike(1));
}

void addNumberRules(RuleTable& rules) {
    rules.add("ScalarAdd scalar_add", "x y", onNumbers<std::plus<>>("Add"));
    rules.add("ScalarSub scalar_sub", "x y", onNumbers<std::minus<>>("Sub"));
    rules.add("ScalarMul scalar_mul", "x y", onNumbers<std::multiplies<>>("Mul"));
    rules.add("ScalarLt scalar_lt", "x y", onNumbers<std::less<>>("Less"));
    rules.add("ScalarLe scalar_le", "x y", onNumbers<std::less_equal<>>("LessOrEqual"));
    rules.add("ScalarGt scalar_gt", "x y", onNumbers<std::greater<>>("Greater"));
    rules.add("ScalarGe scalar_ge", "x y", onNumbers<std::greater_equal<>>("GreaterOrEqual"));
    rules.add("ScalarEq scalar_eq", "x y", onNumbers<std::equal_to<>>("Equal"));
    rules.add("ScalarFloorDiv scalar_floordiv", "x y", givingNumber(floorDiv));
    rules.add("ScalarMod scalar_mod", "x y", givingNumber(floorMod));
}

} // namespace

void addElementwiseRules(RuleTable& rules) {
    addUnaryRules(rules);
    addNumberRules(rules);
    for (const char* op : {"Sub", "Mul", "Pow", "Equal", "Less", "Greater"}) {
        rules.add(op, "x y", binary(op));
    }
    rules.add("Add TensorAdd", "x y", binary("Add"));
    rules.add("AddExt", "x y alpha=1", scaledBinary("Add"));
    rules.add("SubExt", "x y alpha=1", scaledBinary("Sub"));
    rules.add("Div RealDiv", "x y", divide);
    rules.add("FloorDiv", "x y", floorDiv);
    rules.add("FloorMod", "x y", floorMod);
    rules.add("Maximum", "x y", binary("Max"));
    rules.add("Minimum", "x y", binary("Min"));
    rules.add("LessEqual", "x y", binary("LessOrEqual"));
    rules.add("GreaterEqual", "x y", binary("GreaterOrEqual"));
    rules.add("NotEqual", "x y",
              [](Builder& b, const Call& call) { return b.op("Not", {b.op("Equal", promoted(b, call))}); });
    rules.add("LogicalAnd", "x y", binary("And"));
    rules.add("LogicalOr", "x y", binary("Or"));
    rules.add("AddN", "tensors...", addN);
    rules.add("Select", "condition x y", select);
}

} // namespace graphloupe::mindspore
