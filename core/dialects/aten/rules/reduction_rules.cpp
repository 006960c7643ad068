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

Operand placeOfExtreme(Builder& builder, const std::string& op, const Call& call) {
    const Operand self = cast(builder, call["self"], isFloat(call["self"].dtype()) ? DType::Unknown : DType::Float64);
    if (call["dim"].isNone()) {
        const Operand place = builder.op(op, {reshape(builder, self, integers({-1}))}, {{"keepdims", 0}});
        return isExactly(call["keepdim"], 0) ? place : reshape(builder, place, integers(Ints(self.knownRank(), 1)));
    }
    return withAxis(builder, call["dim"], self.rank(), [&](std::int64_t axis) {
        const auto along = [&](int keeps) { return builder.op(op, {self}, {{"axis", axis}, {"keepdims", keeps}}); };
        return choose(builder, call["keepdim"], [&] { return along(1); }, [&] { return along(0); });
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
        const Operand count = reduce(builder, "ReduceSum", counted, call["dim"], call["keepdim"]);
        return isAll ? equal(builder, count, integer(0)) : less(builder, integer(0), count);
    };
}

Operand vectorNorm(Builder& builder, const Call& call) {
    const Operand x = cast(builder, call["self"], dtypeOf(call["dtype"], DType::Unknown));
    const Operand p = orElse(call["p"], integer(2));
    const auto over = [&](std::string_view op, const Operand& y) {
        return reduce(builder, op, y, call["dim"], call["keepdim"]);
    };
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
        return ifOrderIs(0, [&] { return over("ReduceSum", builder.op("Sign", {sizes})); }, general);
    };
    return ifOrderIs(
        HUGE_VAL, [&] { return over("ReduceMax", sizes); },
        [&] { return ifOrderIs(-HUGE_VAL, [&] { return over("ReduceMin", sizes); }, finite); });
}

/// `var(self, unbiased)`, or `var(self, dim, unbiased or correction, keepdim)`. Gives the mean too.
std::pair<Operand, Operand> varianceAndMean(Builder& builder, const Call& call) {
    const Operand x = call["self"];
    const bool isOverAll = call.operands.size() == 2 && call["dim"].dtype() == DType::Bool;
    const Operand dims = isOverAll ? Operand() : call["dim"];
    const Operand correction = orElse(call[isOverAll ? "dim" : "correction"], integer(1));
    const Operand deviation = subtract(builder, x, reduce(builder, "ReduceMean", x, dims, boolean(true)));
    const Operand squares = reduce(builder, "ReduceSumSquare", deviation, dims, call["keepdim"]);
    const Operand count =
        builder.op("Div", {builder.op("Size", {x}), builder.op("Max", {builder.op("Size", {squares}), integer(1)})});
    const Operand freedom = subtract(builder, builder.like(count, x), builder.like(correction, x));
    return {divide(builder, squares, maximum(builder, freedom, integer(0))),
            reduce(builder, "ReduceMean", x, dims, call["keepdim"])};
}

Operand topK(Builder& builder, const Operand& tensor, const Operand& count, const Operand& dim,
             const Operand& largest) {
    return withAxis(builder, dim, tensor.rank(), [&](std::int64_t axis) {
        const auto top = [&](int isLargest) {
            const Operands results =
                builder.ops("TopK", {tensor, builder.indices(count)}, {{"axis", axis}, {"largest", isLargest}}, 2);
            return Operand::tuple({withRank(results[0], tensor.rank()), withRank(results[1], tensor.rank())});
        };
        return choose(builder, largest, [&] { return top(1); }, [&] { return top(0); });
    });
}

/// One overload has `stable` before the other arguments.
Operand sort(Builder& builder, const Call& call) {
    const bool hasStable = call.operands.size() == 4;
    const Operand dim = call[hasStable ? "third" : "second"];
    return topK(builder, call["self"], builder.size(call["self"], dim), dim, call[hasStable ? "fourth" : "third"]);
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
    rules.add("cumsum", "self dim dtype=None", [](Builder& b, const Call& c) {
        return b.op("CumSum", {accumulated(b, c["self"], c["dtype"]), c["dim"]});
    });

    constexpr std::string_view spread = "self dim=None correction=None keepdim=false";
    rules.add("var", spread, [](Builder& b, const Call& c) { return varianceAndMean(b, c).first; });
    rules.add("std", spread, [](Builder& b, const Call& c) { return b.op("Sqrt", {varianceAndMean(b, c).first}); });
    rules.add("var_mean", spread, [](Builder& b, const Call& c) {
        const auto [variance, mean] = varianceAndMean(b, c);
        return Operand::tuple({variance, mean});
    });

    rules.add("topk", "self k dim=-1 largest=true ~sorted=true",
              [](Builder& b, const Call& c) { return topK(b, c["self"], c["k"], c["dim"], c["largest"]); });
    constexpr std::string_view sorting = "self ~second=-1 third=false fourth=false";
    rules.add("sort", sorting, sort);
    rules.add("argsort", sorting, [](Builder& b, const Call& c) { return sort(b, c).items()[1]; });
}

} // namespace graphloupe::aten
