#include "core/dialects/aten/rules/rule_support.h"

#include <cmath>

namespace graphloupe::aten {
namespace {

/// Sums and products of integers and bools are int64.
Operand accumulated(Builder& builder, const Operand& tensor, const Operand& code) {
    const bool isWhole = isInteger(tensor.dtype()) || tensor.dtype() == DType::Bool;
    return cast(builder, tensor, dtypeOf(code, isWhole ? DType::Int64 : DType::Unknown));
}

/// `sum(self, dtype)` or `sum(self, dim, keepdim, dtype)`.
RuleFunction accumulatingRule(std::string op) {
    return [op = std::move(op)](Builder& builder, const Call& call) {
        const bool isOverAll = call.operands.size() <= 2 && !isList(call, 1);
        return reduce(builder, op, accumulated(builder, call["self"], call[isOverAll ? "dim" : "dtype"]),
                      isOverAll ? Operand() : call["dim"], call["keepdim"]);
    };
}

Operand extreme(Builder& builder, std::string_view op, const Call& call) {
    const Operand self = call["self"];
    const Operand numbers = cast(builder, self, self.dtype() == DType::Bool ? DType::Int32 : DType::Unknown);
    return cast(builder, reduce(builder, op, numbers, call["dim"], call["keepdim"]), self.dtype());
}

/// ONNX does not say where a NaN ranks. In PyTorch the first one wins.
Operand placeAlong(Builder& builder, const std::string& op, const Operand& x, std::int64_t axis, bool keeps) {
    const Settings settings{{"axis", axis}, {"keepdims", keeps ? 1 : 0}};
    Operand place = builder.op(op, {x}, settings);
    if (!isFloat(x.dtype())) {
        return place;
    }
    const Operand isNaN = cast(builder, builder.op("IsNaN", {x}), DType::Int32);
    const Operand hasNaN = plainReduce(builder, "ReduceSum", isNaN, integer(axis), boolean(keeps));
    return where(builder, hasNaN, builder.op("ArgMax", {isNaN}, settings), place);
}

Operand placeOfExtreme(Builder& builder, const std::string& op, const Call& call) {
    const Operand self = call["self"];
    const Operand keeps = call["keepdim"];
    if (call["dim"].isNone()) {
        Operand place = placeAlong(builder, op, reshape(builder, self, integers({-1})), 0, false);
        return choose(
            builder, keeps, [&] { return reshape(builder, place, integers(Ints(self.knownRank(), 1))); },
            [&] { return place; });
    }
    return withSomeAxis(builder, self, [&](const Operand& x) {
        return withAxis(builder, call["dim"], x.rank(), [&](std::int64_t axis) {
            return choose(
                builder, keeps, [&] { return placeAlong(builder, op, x, axis, true); },
                [&] { return placeAlong(builder, op, x, axis, false); });
        });
    });
}

/// Of all elements, of two tensors, or along an axis and then with the places too.
RuleFunction minMaxRule(bool isMax) {
    return [isMax](Builder& builder, const Call& call) {
        if (!call["dim"].isNone() && !call["dim"].isNumber()) {
            return (isMax ? maximum : minimum)(builder, call["self"], call["dim"]);
        }
        const Operand values = extreme(builder, isMax ? "ReduceMax" : "ReduceMin", call);
        return call["dim"].isNone()
                   ? values
                   : Operand::tuple({values, placeOfExtreme(builder, isMax ? "ArgMax" : "ArgMin", call)});
    };
}

// Counting also gives the right answer for an empty tensor.
RuleFunction truthRule(bool isAll) {
    return [isAll](Builder& builder, const Call& call) {
        if (isConstantOf(call["self"], Datum::Kind::List)) {
            const Operands items = call["self"].items();
            return boolean(isAll ? std::ranges::all_of(items, &Operand::asBool)
                                 : std::ranges::any_of(items, &Operand::asBool));
        }
        const Operand flags = cast(builder, call["self"], DType::Bool);
        const Operand counted = cast(builder, isAll ? builder.op("Not", {flags}) : flags, DType::Int64);
        // Unlike other reductions, these take an empty list for no axis.
        const Operand keeps = call["keepdim"];
        const bool hasNoAxis = call["dim"].hasItems() && call["dim"].items().empty();
        const Operand count = hasNoAxis ? counted : reduce(builder, "ReduceSum", counted, call["dim"], keeps);
        return cast(builder, isAll ? equal(builder, count, integer(0)) : less(builder, integer(0), count),
                    call["self"].dtype() == DType::UInt8 ? DType::UInt8 : DType::Bool);
    };
}

Operand normOf(Builder& builder, const Operand& x, const Operand& p, const Operand& dims, const Operand& keeps) {
    const auto over = [&](std::string_view op, const Operand& y) { return reduce(builder, op, y, dims, keeps); };
    if (isExactly(p, 1) || isExactly(p, 2)) {
        return over(isExactly(p, 1) ? "ReduceL1" : "ReduceL2", x);
    }
    const Operand sizes = builder.op("Abs", {x});
    const auto ifOrderIs = [&](double order, const std::function<Operand()>& then,
                               const std::function<Operand()>& otherwise) {
        return choose(builder, equal(builder, p, real(order)), then, otherwise);
    };
    const auto general = [&] {
        const Operand sum = over("ReduceSum", builder.op("Pow", {sizes, builder.like(p, x)}));
        return builder.op("Pow", {sum, builder.like(divide(builder, integer(1), p), x)});
    };
    const auto finite = [&] {
        return ifOrderIs(0, [&] { return over("ReduceSum", builder.like(cast(builder, x, DType::Bool), x)); }, general);
    };
    return ifOrderIs(
        HUGE_VAL, [&] { return over("ReduceMax", sizes); },
        [&] { return ifOrderIs(-HUGE_VAL, [&] { return over("ReduceMin", sizes); }, finite); });
}

/// One overload has just the order and a dtype.
Operand vectorNorm(Builder& builder, const Call& call) {
    const bool isOverAll = call.operands.size() == 3 && call["dim"].isNumber();
    const Operand x = cast(builder, call["self"], dtypeOf(call[isOverAll ? "dim" : "dtype"], DType::Unknown));
    const Operand norm = normOf(builder, widened(builder, x), orElse(call["p"], integer(2)),
                                isOverAll ? Operand() : call["dim"], call["keepdim"]);
    return cast(builder, norm, x.dtype());
}

/// `var(self, unbiased)`, or `var(self, dim, unbiased or correction, keepdim)`. Gives the mean too.
std::pair<Operand, Operand> varianceAndMean(Builder& builder, const Call& call) {
    const Operand x = call["self"];
    const bool isOverAll = call.operands.size() == 2 && call["dim"].dtype() == DType::Bool;
    const Operand dims = isOverAll ? Operand() : call["dim"];
    const Operand correction = orElse(call[isOverAll ? "dim" : "correction"], integer(1));
    const Operand deviation = subtract(builder, x, plainReduce(builder, "ReduceMean", x, dims, boolean(true)));
    const Operand squares = reduce(builder, "ReduceSumSquare", deviation, dims, call["keepdim"]);
    const Operand count =
        builder.op("Div", {builder.op("Size", {x}), builder.op("Max", {builder.op("Size", {squares}), integer(1)})});
    const Operand freedom = subtract(builder, builder.like(count, x), builder.like(correction, x));
    // The variance of nothing is NaN, also with a negative correction.
    const Operand hasNoFreedom =
        builder.op("Or", {less(builder, freedom, integer(0)), equal(builder, count, integer(0))});
    return {divide(builder, squares, where(builder, hasNoFreedom, integer(0), freedom)),
            reduce(builder, "ReduceMean", x, dims, call["keepdim"])};
}

Operand placesOfTop(Builder& builder, const Operand& keys, const Operand& count, std::int64_t axis, bool largest) {
    const Operands inputs{keys, builder.indices(count)};
    return withRank(builder.ops("TopK", inputs, {{"axis", axis}, {"largest", largest}}, 2)[1], keys.rank());
}

/// In PyTorch a NaN ranks above infinity. Among equals the first comes first.
Operand rankedPlaces(Builder& builder, const Operand& x, const Operand& count, std::int64_t axis, bool largest) {
    if (!isFloat(x.dtype())) {
        return placesOfTop(builder, x, count, axis, largest);
    }
    const Operand isNaN = builder.op("IsNaN", {x});
    if (x.dtype() != DType::Float64) {
        // float64 has room between the largest finite value and infinity.
        const Operand capped = minimum(builder, cast(builder, x, DType::Float64), real(1e300));
        return placesOfTop(builder, where(builder, isNaN, real(HUGE_VAL), capped), count, axis, largest);
    }
    const Settings along{{"axis", axis}};
    const Operand numbers = where(builder, isNaN, integer(0), x);
    const Operand order = placesOfTop(builder, numbers, builder.size(x, integer(axis)), axis, largest);
    const Operand nanOrder =
        placesOfTop(builder, builder.op("GatherElements", {isNaN, order}, along), count, axis, largest);
    return builder.op("GatherElements", {order, nanOrder}, along);
}

Operand topK(Builder& builder, const Operand& x, const Operand& count, const Operand& dim, const Operand& largest) {
    return withAxis(builder, dim, x.rank(), [&](std::int64_t axis) {
        const auto ranked = [&] {
            return choose(
                builder, largest, [&] { return rankedPlaces(builder, x, count, axis, true); },
                [&] { return rankedPlaces(builder, x, count, axis, false); });
        };
        // ONNX Runtime crashes where there is no row to rank.
        const Operand places = choose(
            builder, x.rank() == 1 ? boolean(false) : isEmptyTensor(builder, x),
            [&] { return cast(builder, slice(builder, x, integer(axis), {}, count), DType::Int64); }, ranked);
        return Operand::tuple({builder.op("GatherElements", {x, places}, {{"axis", axis}}), places});
    });
}

Operand cumulativeSum(Builder& builder, const Call& call) {
    const Operand x = accumulated(builder, call["self"], call["dtype"]);
    const auto summed = [&](const Operand& y) { return builder.op("CumSum", {y, call["dim"]}); };
    return cast(builder, withSomeAxis(builder, widened(builder, x), summed), x.dtype());
}

/// One overload has `stable` before the other arguments.
Operand sort(Builder& builder, const Call& call) {
    const bool hasStable = call.operands.size() == 4;
    const Operand dim = call[hasStable ? "third" : "second"];
    return withSomeAxis(builder, call["self"], [&](const Operand& x) {
        return topK(builder, x, builder.size(x, dim), dim, call[hasStable ? "fourth" : "third"]);
    });
}

} // namespace

void addReductionRules(RuleTable& rules) {
    constexpr std::string_view overAxes = "self dim=None keepdim=false dtype=None";
    rules.add("sum", overAxes, accumulatingRule("ReduceSum"));
    rules.add("mean", overAxes, accumulatingRule("ReduceMean"));
    rules.add("prod", overAxes, accumulatingRule("ReduceProd"));
    rules.add("amax", overAxes, [](Builder& b, const Call& c) { return extreme(b, "ReduceMax", c); });
    rules.add("amin", overAxes, [](Builder& b, const Call& c) { return extreme(b, "ReduceMin", c); });
    rules.add("max", overAxes, minMaxRule(true));
    rules.add("min", overAxes, minMaxRule(false));
    rules.add("argmax", overAxes, [](Builder& b, const Call& c) { return placeOfExtreme(b, "ArgMax", c); });
    rules.add("argmin", overAxes, [](Builder& b, const Call& c) { return placeOfExtreme(b, "ArgMin", c); });
    rules.add("all", overAxes, truthRule(true));
    rules.add("any", overAxes, truthRule(false));
    rules.add("logsumexp", overAxes, [](Builder& b, const Call& c) {
        return reduce(b, "ReduceLogSumExp", floating(b, c["self"]), c["dim"], c["keepdim"]);
    });
    rules.add("norm linalg_vector_norm", "self p=2 dim=None keepdim=false dtype=None", vectorNorm);
    rules.add("cumsum", "self dim dtype=None", cumulativeSum);

    constexpr std::string_view spread = "self dim=None correction=None keepdim=false";
    rules.add("var", spread, inFloat32([](Builder& b, const Call& c) { return varianceAndMean(b, c).first; }));
    rules.add("std", spread,
              inFloat32([](Builder& b, const Call& c) { return b.op("Sqrt", {varianceAndMean(b, c).first}); }));
    rules.add("var_mean", spread, inFloat32([](Builder& b, const Call& c) {
                  const auto [variance, mean] = varianceAndMean(b, c);
                  return Operand::tuple({variance, mean});
              }));

    rules.add("topk", "self k dim=-1 largest=true ~sorted=true", [](Builder& b, const Call& c) {
        // Of a tensor of rank 0, PyTorch gives the element even for a `k` of 0.
        const Operand count = c["self"].rank() == 0 ? maximum(b, c["k"], integer(1)) : c["k"];
        return withSomeAxis(b, c["self"], [&](const Operand& x) { return topK(b, x, count, c["dim"], c["largest"]); });
    });
    constexpr std::string_view sorting = "self ~second=-1 third=false fourth=false";
    rules.add("sort", sorting, sort);
    rules.add("argsort", sorting, [](Builder& b, const Call& c) { return sort(b, c).items()[1]; });
}

} // namespace graphloupe::aten
