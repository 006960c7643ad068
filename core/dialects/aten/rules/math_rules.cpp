#include "core/dialects/aten/rules/rule_support.h"

#include <cmath>
#include <numbers>

namespace graphloupe::aten {
namespace {

using Formula = Operand (*)(Builder&, const Operand&);

/// On floats. `fold` computes it for a constant number, so that sizes which depend on it stay constant.
RuleFunction realRule(std::string op, double (*fold)(double) = nullptr) {
    return [op = std::move(op), fold](Builder& builder, const Call& call) {
        const Operand self = call["self"];
        return fold && self.isConstant() && self.isNumber() ? real(fold(self.asFloat()))
                                                            : builder.op(op, {floating(builder, self)});
    };
}

RuleFunction formulaRule(Formula formula) {
    return inFloat32(
        [formula](Builder& builder, const Call& call) { return formula(builder, floating(builder, call["self"])); });
}

/// Integers are whole already. Of a number, `floor` and `ceil` give an int.
RuleFunction roundingRule(std::string op, double (*fold)(double)) {
    return [op = std::move(op), fold](Builder& builder, const Call& call) {
        Operand self = call["self"];
        if (!isFloat(self.dtype())) {
            return self;
        }
        const Operand whole =
            self.isConstant() && self.isNumber() ? real(fold(self.asFloat())) : builder.op(op, {self});
        return self.isNumber() && op != "Round" ? cast(builder, whole, DType::Int64).markedAsNumber() : whole;
    };
}

Operand roundRule(Builder& builder, const Call& call) {
    if (isExactly(call["decimals"], 0)) {
        return roundingRule("Round", std::nearbyint)(builder, call);
    }
    const Operand x = call["self"];
    const Operand digits = builder.op("Abs", {builder.tensor(call["decimals"], DType::Float64)});
    const Operand scale = builder.like(builder.op("Pow", {builder.like(10, digits), digits}), x);
    return choose(
        builder, less(builder, call["decimals"], integer(0)),
        [&] { return multiply(builder, builder.op("Round", {divide(builder, x, scale)}), scale); },
        [&] { return divide(builder, builder.op("Round", {multiply(builder, x, scale)}), scale); });
}

/// Only the logarithm of a number may have a base.
Operand logarithm(Builder& builder, const Call& call) {
    const auto natural = [&](const Operand& x) {
        if (x.isConstant() && x.isNumber()) {
            return real(std::log(x.asFloat()));
        }
        const Operand result = builder.op("Log", {floating(builder, x)});
        return x.isNumber() ? result.markedAsNumber() : result;
    };
    return call["base"].isNone() ? natural(call["self"])
                                 : divide(builder, natural(call["self"]), natural(call["base"]));
}

Operand absolute(Builder& builder, const Call& call) {
    const Operand self = call["self"];
    return self.isNumber() ? maximum(builder, self, multiply(builder, self, integer(-1))) : builder.op("Abs", {self});
}

// log(1 + x) loses the digits of a small x; the quotient gives back what the sum rounded away.
Operand logOfOnePlus(Builder& builder, const Operand& x) {
    const Operand sum = add(builder, x, integer(1));
    const Operand kept = subtract(builder, sum, integer(1));
    const Operand plain = builder.op("Log", {sum});
    const Operand corrected =
        where(builder, equal(builder, kept, x), plain, multiply(builder, plain, divide(builder, x, kept)));
    return where(builder, equal(builder, kept, integer(0)), x, corrected);
}

// exp(x) - 1 = tanh(x / 2) (exp(x) + 1), which cancels nothing.
Operand expMinusOne(Builder& builder, const Operand& x) {
    return multiply(builder, builder.op("Tanh", {multiply(builder, x, real(0.5))}),
                    add(builder, builder.op("Exp", {x}), integer(1)));
}

Operand ifPositive(Builder& builder, const Operand& x, const Operand& positive, const Operand& otherwise) {
    return where(builder, less(builder, integer(0), x), positive, otherwise);
}

Operand leakyRelu(Builder& builder, const Call& call) {
    const Operand x = call["self"];
    const Operand slope = call["negative_slope"];
    return slope.isConstant() ? builder.op("LeakyRelu", {x}, {{"alpha", slope.asFloat()}})
                              : ifPositive(builder, x, x, multiply(builder, x, slope));
}

Operand elu(Builder& builder, const Call& call) {
    const Operand x = call["self"];
    if (call["alpha"].isConstant() && isExactly(call["scale"], 1) && isExactly(call["input_scale"], 1)) {
        return builder.op("Elu", {x}, {{"alpha", call["alpha"].asFloat()}});
    }
    const Operand negative =
        multiply(builder, expMinusOne(builder, multiply(builder, x, call["input_scale"])), call["alpha"]);
    return multiply(builder, ifPositive(builder, x, x, negative), call["scale"]);
}

Operand softplus(Builder& builder, const Call& call) {
    const Operand scaled = multiply(builder, call["self"], call["beta"]);
    return where(builder, less(builder, call["threshold"], scaled), call["self"],
                 divide(builder, builder.op("Softplus", {scaled}), call["beta"]));
}

Operand prelu(Builder& builder, const Call& call) {
    Ints sizes(std::max<std::int64_t>(call["self"].knownRank() - 1, 0), 1);
    if (!sizes.empty()) {
        sizes[0] = -1;
    }
    return builder.op("PRelu", {call["self"], reshape(builder, call["weight"], integers(sizes))});
}

Operand gatedLinear(Builder& builder, const Call& call) {
    const Operand x = call["self"];
    const Operand half = floorDivide(builder, builder.size(x, call["dim"]), integer(2));
    return multiply(builder, slice(builder, x, call["dim"], {}, half),
                    builder.op("Sigmoid", {slice(builder, x, call["dim"], half, {})}));
}

RuleFunction softmaxRule(std::string op) {
    return [op = std::move(op)](Builder& builder, const Call& call) {
        // `_softmax` has a flag in the dtype's place, which asks for float32.
        const Operand code = call["dtype"];
        const DType flagged = isExactly(code, 1) ? DType::Float32 : DType::Unknown;
        const Operand x =
            cast(builder, call["self"], code.dtype() == DType::Bool ? flagged : dtypeOf(code, DType::Unknown));
        if (call["dim"].isConstant() && x.rank() != 0) {
            return builder.op(op, {x}, {{"axis", call["dim"].asInt()}});
        }
        const auto along = [&](std::string_view how, const Operand& y) {
            return plainReduce(builder, how, y, call["dim"], boolean(true));
        };
        const Operand shifted = subtract(builder, x, along("ReduceMax", x));
        const Operand powers = builder.op("Exp", {shifted});
        return op == "Softmax" ? divide(builder, powers, along("ReduceSum", powers))
                               : subtract(builder, shifted, builder.op("Log", {along("ReduceSum", powers)}));
    };
}

void addActivationRules(RuleTable& rules) {
    rules.add("relu", "self", [](Builder& b, const Call& c) {
        return isInteger(c["self"].dtype()) ? maximum(b, c["self"], integer(0)) : b.op("Relu", {c["self"]});
    });
    rules.add("sigmoid", "self", realRule("Sigmoid"));
    rules.add("hardswish", "self", realRule("HardSwish"));
    rules.add("mish", "self", realRule("Mish"));
    rules.add("selu", "self", realRule("Selu"));
    rules.add("silu", "self",
              formulaRule([](Builder& b, const Operand& x) { return multiply(b, x, b.op("Sigmoid", {x})); }));
    rules.add("hardsigmoid", "self",
              formulaRule([](Builder& b, const Operand& x) { return b.op("HardSigmoid", {x}, {{"alpha", 1.0 / 6}}); }));
    rules.add("log_sigmoid", "self", formulaRule([](Builder& b, const Operand& x) {
                  return b.op("Neg", {b.op("Softplus", {b.op("Neg", {x})})});
              }));
    rules.add("gelu", "self approximate=none", [](Builder& b, const Call& c) {
        return b.op("Gelu", {c["self"]}, {{"approximate", c["approximate"].constant()}});
    });
    rules.add("threshold", "self threshold value", [](Builder& b, const Call& c) {
        const Operand x = c["self"];
        const Operand compared = widened(b, x);
        return where(b, b.op("LessOrEqual", {compared, b.like(c["threshold"], compared)}), b.like(c["value"], x), x);
    });
    rules.add("leaky_relu", "self negative_slope=0.01", leakyRelu);
    rules.add("elu", "self alpha=1 scale=1 input_scale=1", inFloat32(elu));
    rules.add("softplus", "self beta=1 threshold=20", inFloat32(softplus));
    rules.add("prelu", "self weight", prelu);
    rules.add("glu", "self dim=-1", inFloat32(gatedLinear));
    rules.add("softmax _softmax", "self dim dtype=None", softmaxRule("Softmax"));
    rules.add("log_softmax _log_softmax", "self dim dtype=None", softmaxRule("LogSoftmax"));
}

} // namespace

void addMathRules(RuleTable& rules) {
    for (const std::string op : {"Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh", "Asinh", "Acosh",
                                 "Atanh", "Erf", "Reciprocal"}) {
        rules.add(static_cast<char>(op[0] - 'A' + 'a') + op.substr(1), "self", realRule(op));
    }
    rules.add("sqrt", "self", realRule("Sqrt", std::sqrt));
    rules.add("exp", "self", realRule("Exp", std::exp));
    rules.add("log", "self base=None", logarithm);
    rules.add("rsqrt", "self",
              formulaRule([](Builder& b, const Operand& x) { return b.op("Reciprocal", {b.op("Sqrt", {x})}); }));
    rules.add("log2", "self", formulaRule([](Builder& b, const Operand& x) {
                  return divide(b, b.op("Log", {x}), real(std::numbers::ln2));
              }));
    rules.add("log10", "self", formulaRule([](Builder& b, const Operand& x) {
                  return divide(b, b.op("Log", {x}), real(std::numbers::ln10));
              }));
    rules.add("log1p", "self", formulaRule(logOfOnePlus));
    rules.add("expm1", "self", formulaRule(expMinusOne));
    rules.add("isnan", "self", realRule("IsNaN"));
    rules.add("isinf", "self", realRule("IsInf"));
    rules.add("isfinite", "self",
              formulaRule([](Builder& b, const Operand& x) { return less(b, b.op("Abs", {x}), real(HUGE_VAL)); }));
    rules.add("floor", "self", roundingRule("Floor", std::floor));
    rules.add("ceil", "self", roundingRule("Ceil", std::ceil));
    rules.add("round", "self decimals=0", inFloat32(roundRule));
    rules.add("abs prim::abs", "self", absolute);
    rules.add("neg", "self", [](Builder& b, const Call& c) {
        return c["self"].isNumber() ? multiply(b, c["self"], integer(-1)) : b.op("Neg", {c["self"]});
    });
    rules.add("sign", "self", [](Builder& b, const Call& c) {
        const Operand x = c["self"];
        return b.op("Sign", {isFloat(x.dtype()) ? where(b, b.op("IsNaN", {x}), integer(0), x) : x});
    });
    rules.add("square", "self", [](Builder& b, const Call& c) {
        const Operand x = cast(b, c["self"], promotedDType({c["self"], integer(2)}));
        return multiply(b, x, x);
    });
    addActivationRules(rules);
}

} // namespace graphloupe::aten
