#include "core/dialects/aten/rules/rule_support.h"

#include <cmath>

namespace graphloupe::aten {
namespace {

using Binary = Operand (*)(Builder&, const Operand&, const Operand&);

/// How to compute an operator on constants. An integer result that does not exist is left to the run.
struct Folding {
    std::optional<std::int64_t> (*ofInts)(std::int64_t, std::int64_t);
    double (*ofFloats)(double, double);
    bool givesBool = false;
};

/// Sizes in a trace are tensors of rank 0, and must fold like numbers.
bool isConstantScalar(const Operand& operand) {
    return operand.isConstant() && (operand.isNumber() || (operand.rank() == 0 && operand.dtype() == DType::Int64));
}

std::optional<Datum> fold(const Folding& folding, const Operand& a, const Operand& b, DType dtype) {
    if (isFloat(dtype)) {
        const double result = folding.ofFloats(a.asFloat(), b.asFloat());
        return folding.givesBool ? Datum::ofBool(result != 0) : Datum::ofFloat(result);
    }
    const std::optional<std::int64_t> result = folding.ofInts(a.asInt(), b.asInt());
    if (!result) {
        return std::nullopt;
    }
    return folding.givesBool || dtype == DType::Bool ? Datum::ofBool(*result != 0) : Datum::ofInt(*result);
}

using Emit = std::function<Operand(const Operand&, const Operand&)>;

/// `emit` gets two tensors of the promoted dtype. ONNX has no arithmetic on bools, so those go through int32.
Operand combine(Builder& builder, const Operand& a, const Operand& b, const Folding& folding, const Emit& emit) {
    const bool areNumbers = a.isNumber() && b.isNumber();
    const DType dtype = promotedDType({a, b});
    if (isConstantScalar(a) && isConstantScalar(b)) {
        if (const std::optional<Datum> result = fold(folding, a, b, dtype)) {
            return areNumbers ? *result : builder.tensor(*result);
        }
    }
    const DType working = dtype == DType::Bool ? DType::Int32 : dtype;
    Operand result = emit(cast(builder, a, working), cast(builder, b, working));
    result = dtype == DType::Bool ? cast(builder, result, DType::Bool) : result;
    return areNumbers ? result.markedAsNumber() : result;
}

Operand combine(Builder& builder, const Operand& a, const Operand& b, const Folding& folding, std::string_view op) {
    return combine(builder, a, b, folding, [&](const Operand& x, const Operand& y) { return builder.op(op, {x, y}); });
}

/// PyTorch does not round a number to the half-precision dtype of the tensor that it scales.
Operand scale(Builder& builder, const Operand& a, const Operand& b, const Folding& folding, std::string_view op) {
    const auto wouldBeRounded = [](const Operand& operand) {
        // Both dtypes hold the multiples of a half up to 128.
        const bool isHeld = operand.isConstant() && operand.isNumber() && std::abs(operand.asFloat()) <= 128 &&
                            operand.asFloat() * 2 == std::trunc(operand.asFloat() * 2);
        return operand.rank() == 0 && !isHalf(operand.dtype()) && !isHeld;
    };
    const DType dtype = promotedDType({a, b});
    if (!isHalf(dtype) || !(wouldBeRounded(a) || wouldBeRounded(b))) {
        return combine(builder, a, b, folding, op);
    }
    return cast(builder, builder.op(op, {cast(builder, a, DType::Float32), cast(builder, b, DType::Float32)}), dtype);
}

/// Integers wrap around, as they do in PyTorch.
template <typename Operator>
constexpr Folding arithmetic{[](std::int64_t a, std::int64_t b) -> std::optional<std::int64_t> {
                                 return Operator()(static_cast<std::uint64_t>(a), static_cast<std::uint64_t>(b));
                             },
                             [](double a, double b) { return Operator()(a, b); }};

template <typename Operator>
constexpr Folding comparison{
    [](std::int64_t a, std::int64_t b) -> std::optional<std::int64_t> { return Operator()(a, b); },
    [](double a, double b) { return Operator()(a, b) ? 1.0 : 0.0; }, true};

bool canDivide(std::int64_t a, std::int64_t b) {
    return b != 0 && !(a == INT64_MIN && b == -1);
}

std::int64_t floorRemainder(std::int64_t a, std::int64_t b) {
    return a % b != 0 && (a < 0) != (b < 0) ? a % b + b : a % b;
}

Operand asReal(Builder& builder, const Operand& operand) {
    if (!operand.isNumber()) {
        return floating(builder, operand);
    }
    return operand.isConstant() ? real(operand.asFloat()) : floating(builder, operand).markedAsNumber();
}

Operand truncatedRemainder(Builder& builder, const Operand& a, const Operand& b) {
    const Folding folding{
        [](std::int64_t x, std::int64_t y) { return canDivide(x, y) ? std::optional(x % y) : std::nullopt; },
        [](double x, double y) { return std::fmod(x, y); }};
    return combine(builder, a, b, folding,
                   [&](const Operand& x, const Operand& y) { return builder.op("Mod", {x, y}, {{"fmod", 1}}); });
}

Operand remainder(Builder& builder, const Operand& a, const Operand& b) {
    const Folding folding{[](std::int64_t x, std::int64_t y) {
                              return canDivide(x, y) ? std::optional(floorRemainder(x, y)) : std::nullopt;
                          },
                          [](double x, double y) { return std::fmod(y + std::fmod(x, y), y); }};
    return combine(builder, a, b, folding, [&](const Operand& x, const Operand& y) {
        if (!isFloat(x.dtype())) {
            return builder.op("Mod", {x, y});
        }
        const Operand rest = truncatedRemainder(builder, x, y);
        const Operand signsDiffer = less(builder, multiply(builder, rest, builder.op("Sign", {y})), integer(0));
        return where(builder, signsDiffer, add(builder, rest, y), rest);
    });
}

/// The floor of the exact quotient, which may be less than that of the rounded one.
Operand floorOfQuotient(Builder& builder, const Operand& x, const Operand& y) {
    const Operand rest = truncatedRemainder(builder, x, y);
    const Operand signsDiffer = less(builder, multiply(builder, rest, builder.op("Sign", {y})), integer(0));
    const Operand whole = builder.op("Round", {builder.op("Div", {subtract(builder, x, rest), y})});
    return where(builder, equal(builder, y, integer(0)), builder.op("Div", {x, y}),
                 subtract(builder, whole, builder.like(signsDiffer, x)));
}

Operand truncatedDivide(Builder& builder, const Operand& a, const Operand& b) {
    const Folding folding{
        [](std::int64_t x, std::int64_t y) { return canDivide(x, y) ? std::optional(x / y) : std::nullopt; },
        [](double x, double y) { return std::trunc(x / y); }};
    return combine(builder, a, b, folding, [&](const Operand& x, const Operand& y) {
        const Operand quotient = builder.op("Div", {x, y});
        return isFloat(x.dtype()) ? where(builder, less(builder, quotient, integer(0)), builder.op("Ceil", {quotient}),
                                          builder.op("Floor", {quotient}))
                                  : quotient;
    });
}

constexpr Folding powers{[](std::int64_t x, std::int64_t y) {
                             const double result = std::pow(x, y);
                             return std::abs(result) < 0x1p53 ? std::optional(std::int64_t(result)) : std::nullopt;
                         },
                         [](double x, double y) { return std::pow(x, y); }};

Operand power(Builder& builder, const Operand& a, const Operand& b) {
    // PyTorch takes the root, which differs from the power at minus infinity.
    if (!a.isNumber() && (isExactly(b, 0.5) || isExactly(b, -0.5)) && !isHalf(a.dtype())) {
        const Operand root = builder.op("Sqrt", {floating(builder, a)});
        return isExactly(b, 0.5) ? root : builder.op("Reciprocal", {root});
    }
    // Of two numbers, PyTorch gives a float.
    return combine(builder, a.isNumber() && b.isNumber() ? asReal(builder, a) : a, b, powers, "Pow");
}

Operand lessOrEqual(Builder& builder, const Operand& a, const Operand& b) {
    return combine(builder, a, b, comparison<std::less_equal<>>, "LessOrEqual");
}

Operand negation(Builder& builder, const Operand& operand) {
    if (operand.isConstant() && operand.isNumber()) {
        return boolean(!operand.asBool());
    }
    const Operand result = builder.op("Not", {cast(builder, operand, DType::Bool)});
    return operand.isNumber() ? result.markedAsNumber() : result;
}

Operand equalRule(Builder& builder, const Call& call) {
    const Operand a = call["self"];
    const Operand b = call["other"];
    if (isList(call, 0)) {
        return listsAreEqual(builder, a, b);
    }
    return isConstantOf(a, Datum::Kind::String) ? boolean(a.constant() == b.constant()) : equal(builder, a, b);
}

/// Old dumps have `alpha` as an attribute.
Operand scaledOther(Builder& builder, const Call& call, std::string_view name = "other") {
    const Operand alpha = call["alpha"];
    if (isExactly(alpha, 1)) {
        return call[name];
    }
    const DType dtype = promotedDType({call["self"], call["other"]});
    return multiply(builder, call[name].isNumber() ? call[name] : cast(builder, call[name], dtype), alpha);
}

Operand addRule(Builder& builder, const Call& call) {
    if (isList(call, 0)) {
        return joinLists(builder, call["self"], call["other"]);
    }
    if (isConstantOf(call["self"], Datum::Kind::String)) {
        return Datum::ofString(call["self"].constant().text() + call["other"].constant().text());
    }
    return add(builder, call["self"], scaledOther(builder, call));
}

Operand multiplyRule(Builder& builder, const Call& call) {
    if (!isList(call, 0) && !isList(call, 1)) {
        return multiply(builder, call["self"], call["other"]);
    }
    const bool listIsFirst = isList(call, 0);
    Operand result = Operand::list({});
    for (std::int64_t count = call[listIsFirst ? "other" : "self"].asInt(); count > 0; --count) {
        result = joinLists(builder, result, call[listIsFirst ? "self" : "other"]);
    }
    return result;
}

Operand divideRule(Builder& builder, const Call& call) {
    const Operand mode = call["rounding_mode"];
    const Operand a = call["self"];
    const Operand b = call["other"];
    if (!mode.isNone()) {
        return (mode.constant().text() == "floor" ? floorDivide : truncatedDivide)(builder, a, b);
    }
    // Before PyTorch 1.7 the quotient of integers was an integer, and a dump of that time declares one.
    const bool isOld = isInteger(call.resultType().dtype) && isInteger(promotedDType({a, b}));
    return (isOld ? truncatedDivide : divide)(builder, a, b);
}

RuleFunction binaryRule(Binary function, bool swapped = false) {
    return [=](Builder& builder, const Call& call) {
        return function(builder, call[swapped ? "other" : "self"], call[swapped ? "self" : "other"]);
    };
}

/// On bools the ONNX operator is `op`, and on integers `Bitwise` and `op`.
template <typename Operator>
RuleFunction bitRule(std::string op, bool isLogical) {
    return [op = std::move(op), isLogical](Builder& builder, const Call& call) {
        const Operand a = call["self"];
        const Operand b = call["other"];
        const DType dtype = isLogical ? DType::Bool : promotedDType({a, b});
        if (a.isConstant() && b.isConstant() && a.isNumber() && b.isNumber()) {
            const std::int64_t bits = Operator()(a.asInt(), b.asInt());
            return dtype == DType::Bool ? boolean(bits != 0) : integer(bits);
        }
        return builder.op(dtype == DType::Bool ? op : "Bitwise" + op,
                          {cast(builder, a, dtype), cast(builder, b, dtype)});
    };
}

Operand clamp(Builder& builder, const Operand& self, const Operand& low, const Operand& high) {
    // Clip passes over a bound that is NaN.
    const auto isBound = [](const Operand& bound) {
        return bound.isNone() || (bound.isConstant() && bound.isNumber() && !std::isnan(bound.asFloat()));
    };
    if (isBound(low) && isBound(high) && isFloat(self.dtype())) {
        const auto bound = [&](const Operand& given, double otherwise) {
            return builder.like(orElse(given, real(otherwise)), self);
        };
        return builder.op("Clip", {self, bound(low, -HUGE_VAL), bound(high, HUGE_VAL)});
    }
    const Operand raised = low.isNone() ? self : maximum(builder, self, low);
    return high.isNone() ? raised : minimum(builder, raised, high);
}

Operand isClose(Builder& builder, const Call& call) {
    const Operand a = call["self"];
    const Operand b = call["other"];
    const Operand distance = builder.op("Abs", {subtract(builder, floating(builder, a), floating(builder, b))});
    const Operand size = builder.op("Abs", {floating(builder, b)});
    const Operand allowed = add(builder, multiply(builder, size, call["rtol"]), call["atol"]);
    const Operand isNear =
        builder.op("And", {lessOrEqual(builder, distance, allowed), less(builder, distance, real(HUGE_VAL))});
    Operand result = builder.op("Or", {equal(builder, a, b), isNear});
    if (!isExactly(call["equal_nan"], 0)) {
        const Operand eitherIsNumber = builder.op("Or", {equal(builder, a, a), equal(builder, b, b)});
        result = builder.op("Or", {result, builder.op("And", {negation(builder, eitherIsNumber), call["equal_nan"]})});
    }
    return result;
}

/// From the nearer end, so that a weight of 1 gives just `end`.
Operand interpolateLinearly(Builder& builder, const Call& call) {
    const Operand distance = subtract(builder, call["end"], call["self"]);
    const Operand weight = builder.like(call["weight"], distance);
    const Operand isNearStart = less(builder, builder.op("Abs", {weight}), real(0.5));
    const Operand share = where(builder, isNearStart, weight, subtract(builder, weight, integer(1)));
    return add(builder, where(builder, isNearStart, call["self"], call["end"]), multiply(builder, distance, share));
}

Operand addScaledProduct(Builder& builder, const Call& call) {
    const DType dtype = promotedDType({call["self"], call["first"], call["second"]});
    const auto wide = [&](std::string_view name) {
        return cast(builder, call[name], isHalf(dtype) ? DType::Float32 : dtype);
    };
    const Operand first = wide("first");
    const Operand product =
        multiply(builder, multiply(builder, first, builder.like(call["value"], first)), wide("second"));
    return cast(builder, add(builder, wide("self"), product), dtype);
}

/// Unlike `clamp`, it keeps the dtype of integers.
Operand hardTanh(Builder& builder, const Call& call) {
    const Operand x = call["self"];
    const auto bound = [&](std::string_view name) {
        return isFloat(x.dtype()) ? call[name] : builder.like(call[name], x);
    };
    return clamp(builder, x, bound("min"), bound("max"));
}

/// Of two numbers, or of a list of them.
RuleFunction extremeOfNumbers(Binary pick) {
    return [pick](Builder& builder, const Call& call) {
        const Operands numbers = call.operands.size() == 1 ? call["numbers"].items() : call.operands;
        if (numbers.empty()) {
            fail("the list is empty");
        }
        Operand result = numbers[0];
        for (const Operand& number : std::span(numbers).subspan(1)) {
            result = pick(builder, result, number);
        }
        return result;
    };
}

} // namespace

Operand add(Builder& builder, const Operand& a, const Operand& b) {
    return combine(builder, a, b, arithmetic<std::plus<>>, "Add");
}

Operand subtract(Builder& builder, const Operand& a, const Operand& b) {
    return combine(builder, a, b, arithmetic<std::minus<>>, "Sub");
}

Operand multiply(Builder& builder, const Operand& a, const Operand& b) {
    return scale(builder, a, b, arithmetic<std::multiplies<>>, "Mul");
}

Operand divide(Builder& builder, const Operand& a, const Operand& b) {
    const bool isReal = isFloat(promotedDType({a, b}));
    return scale(builder, isReal ? a : asReal(builder, a), b, {nullptr, [](double x, double y) { return x / y; }},
                 "Div");
}

Operand floorDivide(Builder& builder, const Operand& a, const Operand& b) {
    const Folding folding{[](std::int64_t x, std::int64_t y) {
                              return canDivide(x, y) ? std::optional((x - floorRemainder(x, y)) / y) : std::nullopt;
                          },
                          [](double x, double y) { return std::floor(x / y); }};
    return combine(builder, a, b, folding, [&](const Operand& x, const Operand& y) {
        if (!isFloat(x.dtype())) {
            const Operand quotient = builder.op("Div", {x, y});
            const Operand rest = builder.op("Sub", {x, builder.op("Mul", {quotient, y})});
            const Operand wasRoundedUp = builder.op("Not", {builder.op("Equal", {rest, builder.op("Mod", {x, y})})});
            return builder.op("Sub", {quotient, builder.like(wasRoundedUp, x)});
        }
        if (a.isNumber() && b.isNumber()) {
            return builder.op("Floor", {builder.op("Div", {x, y})});
        }
        return cast(builder, floorOfQuotient(builder, widened(builder, x), widened(builder, y)), x.dtype());
    });
}

Operand minimum(Builder& builder, const Operand& a, const Operand& b) {
    const Folding folding{[](std::int64_t x, std::int64_t y) { return std::optional(std::min(x, y)); },
                          [](double x, double y) { return std::min(x, y); }};
    return combine(builder, a, b, folding, "Min");
}

Operand maximum(Builder& builder, const Operand& a, const Operand& b) {
    const Folding folding{[](std::int64_t x, std::int64_t y) { return std::optional(std::max(x, y)); },
                          [](double x, double y) { return std::max(x, y); }};
    return combine(builder, a, b, folding, "Max");
}

Operand less(Builder& builder, const Operand& a, const Operand& b) {
    return combine(builder, a, b, comparison<std::less<>>, "Less");
}

Operand equal(Builder& builder, const Operand& a, const Operand& b) {
    return combine(builder, a, b, comparison<std::equal_to<>>, "Equal");
}

Operand where(Builder& builder, const Operand& condition, const Operand& a, const Operand& b) {
    const bool areNumbers = condition.isNumber() && a.isNumber() && b.isNumber();
    if (areNumbers && condition.isConstant()) {
        return condition.asBool() ? a : b;
    }
    const DType dtype = promotedDType({a, b});
    const DType working = dtype == DType::Bool ? DType::Int32 : dtype;
    const Operand chosen = builder.op(
        "Where", {cast(builder, condition, DType::Bool), cast(builder, a, working), cast(builder, b, working)});
    return areNumbers ? cast(builder, chosen, dtype).markedAsNumber() : cast(builder, chosen, dtype);
}

void addArithmeticRules(RuleTable& rules) {
    rules.add("add", "self other alpha=1", addRule);
    rules.add("sub", "self other alpha=1",
              [](Builder& b, const Call& c) { return subtract(b, c["self"], scaledOther(b, c)); });
    rules.add("rsub", "self other alpha=1",
              [](Builder& b, const Call& c) { return subtract(b, c["other"], scaledOther(b, c, "self")); });
    rules.add("mul", "self other", multiplyRule);
    rules.add("div true_divide", "self other rounding_mode=None", divideRule);
    rules.add("floordiv floor_divide", "self other", binaryRule(floorDivide));
    rules.add("remainder", "self other", binaryRule(remainder));
    rules.add("fmod", "self other", binaryRule(truncatedRemainder));
    rules.add("pow", "self other", [](Builder& b, const Call& c) {
        // Python's own gives an int.
        const bool isWhole = c.resultType().kind == Type::Kind::Int && c["self"].isNumber() && c["other"].isNumber();
        return isWhole ? combine(b, c["self"], c["other"], powers, "Pow") : power(b, c["self"], c["other"]);
    });
    rules.add("minimum", "self other", binaryRule(minimum));
    rules.add("maximum", "self other", binaryRule(maximum));
    rules.add("prim::min", "numbers...", extremeOfNumbers(minimum));
    rules.add("prim::max", "numbers...", extremeOfNumbers(maximum));
    rules.add("addcmul", "self first second value=1", addScaledProduct);
    rules.add("lerp", "self end weight", inFloat32(interpolateLinearly));

    rules.add("eq", "self other", equalRule);
    rules.add("ne", "self other", [](Builder& b, const Call& c) { return negation(b, equalRule(b, c)); });
    rules.add("lt", "self other", binaryRule(less));
    rules.add("gt", "self other", binaryRule(less, true));
    rules.add("le", "self other", binaryRule(lessOrEqual));
    rules.add("ge", "self other", binaryRule(lessOrEqual, true));
    rules.add("isclose", "self other rtol=1e-5 atol=1e-8 equal_nan=false", isClose);

    rules.add("__and__ bitwise_and", "self other", bitRule<std::bit_and<>>("And", false));
    rules.add("__or__ bitwise_or", "self other", bitRule<std::bit_or<>>("Or", false));
    rules.add("__xor__ bitwise_xor", "self other", bitRule<std::bit_xor<>>("Xor", false));
    rules.add("logical_and", "self other", bitRule<std::bit_and<>>("And", true));
    rules.add("logical_or", "self other", bitRule<std::bit_or<>>("Or", true));
    rules.add("logical_xor", "self other", bitRule<std::bit_xor<>>("Xor", true));
    rules.add("__not__ logical_not", "self", [](Builder& b, const Call& c) { return negation(b, c["self"]); });
    rules.add("bitwise_not", "self", [](Builder& b, const Call& c) {
        return b.op(c["self"].dtype() == DType::Bool ? "Not" : "BitwiseNot", {c["self"]});
    });

    rules.add("where", "condition self other",
              [](Builder& b, const Call& c) { return b.tensor(where(b, c["condition"], c["self"], c["other"])); });
    rules.add("masked_fill", "self mask value",
              [](Builder& b, const Call& c) { return where(b, c["mask"], b.like(c["value"], c["self"]), c["self"]); });
    rules.add("clamp clip clamp_min", "self min=None max=None",
              [](Builder& b, const Call& c) { return clamp(b, c["self"], c["min"], c["max"]); });
    rules.add("clamp_max", "self max", [](Builder& b, const Call& c) { return clamp(b, c["self"], {}, c["max"]); });
    rules.add("hardtanh", "self min=-1 max=1", hardTanh);
    rules.add("relu6", "self", [](Builder& b, const Call& c) { return clamp(b, c["self"], integer(0), integer(6)); });
}

} // namespace graphloupe::aten
