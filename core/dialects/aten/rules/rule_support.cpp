#include "core/dialects/aten/rules/rule_support.h"

#include "core/dialects/aten/rules/unread_arguments.h"
#include "core/ir/elements.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace graphloupe::aten {
namespace {

using CodedDType = std::pair<std::int64_t, DType>;

constexpr CodedDType dtypeCodes[] = {
    {0, DType::UInt8},     {1, DType::Int8},        {2, DType::Int16},   {3, DType::Int32},
    {4, DType::Int64},     {5, DType::Float16},     {6, DType::Float32}, {7, DType::Float64},
    {9, DType::Complex64}, {10, DType::Complex128}, {11, DType::Bool},   {15, DType::BFloat16},
};

int categoryOf(DType dtype) {
    return dtype == DType::Unknown ? -1 : dtype == DType::Bool ? 0 : isInteger(dtype) ? 1 : 2;
}

DType wider(DType a, DType b) {
    if (a == b || categoryOf(a) != categoryOf(b)) {
        return categoryOf(a) > categoryOf(b) ? a : b;
    }
    if (bitsPerElement(a) == bitsPerElement(b)) {
        return isFloat(a) ? DType::Float32 : DType::Int16;
    }
    return bitsPerElement(a) > bitsPerElement(b) ? a : b;
}

/// The sizes that are constant; -1 stands for the others.
std::optional<Sizes> knownSizes(const Operand& sizes) {
    if (!sizes.hasItems()) {
        return sizes.rank() == 1 && sizes.size(0) ? std::optional(Sizes(*sizes.size(0), -1)) : std::nullopt;
    }
    Sizes known;
    for (const Operand& size : sizes.items()) {
        known.push_back(size.isConstant() ? size.asInt() : -1);
    }
    return known;
}

} // namespace

const RuleTable& ruleTable() {
    static const RuleTable table = [] {
        RuleTable rules(refuseUnreadArguments);
        for (const auto addRules : {addArithmeticRules, addMathRules, addContainerRules, addCreationRules,
                                    addShapeRules, addIndexingRules, addReductionRules, addLayerRules, addWindowRules,
                                    addRecurrentRules, addAttentionRules, addResamplingRules}) {
            addRules(rules);
        }
        addCompositeRules(rules);
        return rules;
    }();
    return table;
}

DType dtypeOf(const Operand& code, DType fallback) {
    if (code.isNone()) {
        return fallback;
    }
    const auto* found = std::ranges::find(dtypeCodes, code.asInt(), &CodedDType::first);
    if (found == std::end(dtypeCodes)) {
        fail("ONNX lacks PyTorch's dtype number {}", code.asInt());
    }
    return found->second;
}

std::int64_t codeOf(DType dtype) {
    const auto* found = std::ranges::find(dtypeCodes, dtype, &CodedDType::second);
    if (found == std::end(dtypeCodes)) {
        fail("the dtype must be known, and one that PyTorch has");
    }
    return found->first;
}

// Tensors of rank 0, and after them numbers, count only where they are of a higher category: int over bool, float
// over int.
DType promotedDType(const Operands& operands) {
    const auto promoted = [&](std::int64_t unknownRank) {
        std::array<DType, 3> widest{};
        for (const Operand& operand : operands) {
            DType& group = widest[operand.isNumber() ? 2 : operand.rank().value_or(unknownRank) == 0 ? 1 : 0];
            group = wider(group, operand.dtype());
        }
        return *std::ranges::max_element(widest, {}, categoryOf);
    };
    if (promoted(0) != promoted(1)) {
        fail("its dtype depends on whether an operand has rank 0, which is known only at run time");
    }
    return promoted(1);
}

Operand cast(Builder& builder, const Operand& operand, DType dtype) {
    if (operand.isConstant() && operand.constant().isTensor() && dtype != DType::Unknown && dtype != operand.dtype() &&
        operand.constant().tensor().sizes.empty()) {
        return builder.tensor(operand.markedAsNumber(), dtype);
    }
    return builder.tensor(operand, dtype);
}

Operand floating(Builder& builder, const Operand& operand) {
    const int category = categoryOf(operand.dtype());
    return cast(builder, operand, category == 0 || category == 1 ? DType::Float32 : DType::Unknown);
}

Operand widened(Builder& builder, const Operand& operand) {
    return isHalf(operand.dtype()) ? cast(builder, operand, DType::Float32) : operand;
}

RuleFunction inFloat32(RuleFunction rule) {
    return [rule = std::move(rule)](Builder& builder, const Call& call) {
        if (call.operands.empty() || !isHalf(call.operands[0].dtype())) {
            return rule(builder, call);
        }
        Call wide = call;
        for (Operand& operand : wide.operands) {
            operand = widened(builder, operand);
        }
        const auto narrowed = [&](const Operand& result, DType dtype) {
            return result.dtype() == DType::Float32 ? cast(builder, result, dtype) : result;
        };
        const Operand result = rule(builder, wide);
        if (!result.hasItems()) {
            return narrowed(result, call.operands[0].dtype());
        }
        Operands results;
        for (const Operand& item : result.items()) {
            results.push_back(
                narrowed(item, results.empty() ? call.operands[0].dtype() : promotedDType(call.operands)));
        }
        return Operand::tuple(std::move(results));
    };
}

bool mayBeEmpty(const Operand& tensor) {
    return !tensor.rank() || std::ranges::any_of(intRange(0, *tensor.rank()),
                                                 [&](std::int64_t axis) { return tensor.size(axis).value_or(0) == 0; });
}

Operand isEmptyTensor(Builder& builder, const Operand& tensor) {
    return mayBeEmpty(tensor) ? equal(builder, builder.op("Size", {tensor}).markedAsNumber(), integer(0))
                              : boolean(false);
}

Operand withSomeAxis(Builder& builder, const Operand& tensor, const std::function<Operand(const Operand&)>& lower) {
    if (tensor.rank() != 0) {
        return lower(tensor);
    }
    const Operand result = lower(reshape(builder, tensor, integers({1})));
    Operands scalars = result.hasItems() ? result.items() : Operands{result};
    for (Operand& scalar : scalars) {
        scalar = reshape(builder, scalar, integers({}));
    }
    return result.hasItems() ? Operand::tuple(std::move(scalars)) : scalars[0];
}

Operand choose(Builder& builder, const Operand& condition, const std::function<Operand()>& whenTrue,
               const std::function<Operand()>& whenFalse) {
    return builder.branch(condition, [&] { return Operands{whenTrue()}; }, [&] { return Operands{whenFalse()}; })[0];
}

Operand withAxis(Builder& builder, const Operand& axis, std::optional<std::int64_t> rank,
                 const std::function<Operand(std::int64_t)>& lower) {
    if (axis.isConstant()) {
        return lower(axis.asInt() < 0 && rank ? axis.asInt() + std::max<std::int64_t>(*rank, 1) : axis.asInt());
    }
    if (!rank) {
        fail("its axis or the rank of its operand must be known");
    }
    const Operand position = wrapped(builder, axis, integer(*rank));
    const auto attempt = [&](std::int64_t candidate) {
        try {
            return lower(candidate);
        } catch (const Error&) {
            // The sizes rule this axis out, so no run that succeeds comes here.
            return Operand();
        }
    };
    const std::function<Operand(std::int64_t)> from = [&](std::int64_t candidate) {
        return candidate + 1 >= *rank ? attempt(candidate)
                                      : choose(
                                            builder, equal(builder, position, integer(candidate)),
                                            [&] { return attempt(candidate); }, [&] { return from(candidate + 1); });
    };
    const Operand result = from(0);
    return result.isNone() ? lower(0) : result;
}

Operand wrapped(Builder& builder, const Operand& index, const Operand& count) {
    if (index.isConstant() && index.isNumber()) {
        return index.asInt() < 0 ? add(builder, index, count) : index;
    }
    return where(builder, less(builder, index, integer(0)), add(builder, index, count), index);
}

Operand withRank(const Operand& tensor, std::optional<std::int64_t> rank) {
    return rank && *rank >= 0 ? tensor.refined(Type::tensor(tensor.dtype(), Shape(*rank))) : tensor;
}

Operand reshape(Builder& builder, const Operand& tensor, const Operand& sizes) {
    const std::optional<Sizes> known = knownSizes(sizes);
    const bool mayHaveZero = !sizes.isConstant() || std::ranges::count(sizes.asInts(), 0) > 0;
    const Operand result =
        builder.op("Reshape", {tensor, builder.indices(sizes)}, mayHaveZero ? Settings{{"allowzero", 1}} : Settings());
    return known && !sizes.isConstant() ? Operand::runtime(result.value(), Type::tensorOfSizes(result.dtype(), *known))
                                        : result;
}

Operand expand(Builder& builder, const Operand& tensor, const Operand& sizes) {
    const Operand source = builder.tensor(tensor);
    const Operand result = builder.op("Expand", {source, builder.indices(sizes)});
    const std::optional<Sizes> known = knownSizes(sizes);
    return withRank(result, known && source.rank() ? std::optional(std::max(std::ssize(*known), *source.rank()))
                                                   : std::nullopt);
}

Operand unsqueeze(Builder& builder, const Operand& tensor, const Operand& axes) {
    const Operand list = builder.indices(axes);
    const Operand result = builder.op("Unsqueeze", {tensor, list});
    return withRank(result,
                    tensor.rank() && list.size(0) ? std::optional(*tensor.rank() + *list.size(0)) : std::nullopt);
}

Operand slice(Builder& builder, const Operand& tensor, const Operand& axis, const Operand& start, const Operand& end,
              const Operand& step) {
    Operands inputs{tensor, builder.indices(orElse(start, integer(0))),
                    builder.indices(orElse(end, integer(INT64_MAX))), builder.indices(axis)};
    if (!isExactly(step, 1)) {
        inputs.push_back(builder.indices(step));
    }
    const Operand result = builder.op("Slice", inputs);
    Type type = tensor.type();
    if (std::ranges::all_of(inputs.begin() + 1, inputs.end(), &Operand::isConstant) || !type.shape ||
        !axis.isConstant()) {
        return withRank(result, tensor.rank());
    }
    for (const std::int64_t sliced : axis.asInts()) {
        tensor.size(sliced);
        (*type.shape)[sliced < 0 ? sliced + *tensor.rank() : sliced] = {};
    }
    return Operand::runtime(result.value(), type);
}

Operand range(Builder& builder, const Operand& end) {
    return builder.op("Range", {integer(0), builder.tensor(end, DType::Int64), integer(1)});
}

Ints intRange(std::int64_t first, std::int64_t end) {
    Ints numbers(std::max<std::int64_t>(end - first, 0));
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

Operand positionsOf(Builder& builder, const Operand& tensor) {
    return reshape(builder, range(builder, builder.op("Size", {tensor})), builder.shape(tensor));
}

Operand putAt(Builder& builder, const Operand& tensor, const Operand& positions, const Operand& values,
              const char* reduction) {
    const auto flat = [&](const Operand& operand) { return reshape(builder, operand, integers({-1})); };
    const Operand spread = builder.op("Expand", {builder.like(values, tensor), builder.op("Shape", {positions})});
    const Operand result =
        builder.op("ScatterElements", {flat(tensor), flat(positions), flat(spread)}, {{"reduction", reduction}});
    return reshape(builder, result, builder.shape(tensor));
}

Operand plainReduce(Builder& builder, std::string_view op, const Operand& tensor, const Operand& axes,
                    const Operand& keep) {
    const bool isAll = axes.isNone() || (axes.hasItems() && axes.items().empty()) || tensor.rank() == 0;
    const Operand list = isAll ? Operand() : builder.indices(axes);
    const auto reduced = [&](bool keeps) {
        const Operand result =
            builder.op(op, isAll ? Operands{tensor} : Operands{tensor, list}, {{"keepdims", keeps ? 1 : 0}});
        if (keeps || isAll) {
            return withRank(result, keeps ? tensor.rank() : 0);
        }
        return withRank(result,
                        tensor.rank() && list.size(0) ? std::optional(*tensor.rank() - *list.size(0)) : std::nullopt);
    };
    return choose(builder, keep, [&] { return reduced(true); }, [&] { return reduced(false); });
}

Operand reduce(Builder& builder, std::string_view op, const Operand& tensor, const Operand& axes, const Operand& keep) {
    const Operand x = widened(builder, builder.tensor(tensor));
    Operand result = plainReduce(builder, op, x, axes, keep);
    if (!isFloat(x.dtype())) {
        return result;
    }
    const auto unless = [&](const Operand& condition, double number) {
        return builder.op("Where", {condition, builder.like(number, x), result});
    };
    if (op == "ReduceMax" || op == "ReduceMin") {
        const Operand onlyNaNs = builder.op("Where", {builder.op("IsNaN", {x}), x, builder.like(0, x)});
        result = builder.op("Sub", {result, plainReduce(builder, "ReduceSum", onlyNaNs, axes, keep)});
    } else if (op == "ReduceMean" && mayBeEmpty(x)) {
        result = unless(isEmptyTensor(builder, x), std::numeric_limits<double>::quiet_NaN());
    } else if (op == "ReduceLogSumExp") {
        result = unless(equal(builder, reduce(builder, "ReduceMax", x, axes, keep), real(HUGE_VAL)), HUGE_VAL);
    }
    return cast(builder, result, tensor.dtype());
}

} // namespace graphloupe::aten
