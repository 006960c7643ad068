#include "core/dialects/aten/rules/rule_support.h"

namespace graphloupe::aten {
namespace {

Operand filled(Builder& builder, const Operand& sizes, const Operand& value, DType dtype) {
    return expand(builder, cast(builder, value, dtype), sizes);
}

/// The value is the parameter `value` where the signature has one.
RuleFunction fillRule(std::optional<double> number) {
    return [number](Builder& builder, const Call& call) {
        const Operand value = number ? real(*number) : call["value"];
        return filled(builder, call["size"], value, dtypeOf(call["dtype"], value.dtype()));
    };
}

RuleFunction fillLikeRule(std::optional<double> number, bool hasOwnSize = false) {
    return [=](Builder& builder, const Call& call) {
        return filled(builder, hasOwnSize ? call["size"] : builder.shape(call["self"]),
                      number ? real(*number) : call["value"], dtypeOf(call["dtype"], call["self"].dtype()));
    };
}

RuleFunction randomRule(std::string op, bool isLike) {
    return [op = std::move(op), isLike](Builder& builder, const Call& call) {
        const DType dtype = dtypeOf(call["dtype"], isLike ? call["self"].dtype() : DType::Float32);
        const Operand model = isLike ? call["self"] : filled(builder, call["self"], integer(0), dtype);
        return builder.op(op, {model}, {{"dtype", dtype}});
    };
}

/// One to three numbers, then dtype, layout, device and pin_memory.
Operand arange(Builder& builder, const Call& call) {
    const std::size_t count = call.operands.size() > 4 ? call.operands.size() - 4 : call.operands.size();
    const Operand start = count > 1 ? call.input(0) : integer(0);
    const Operand end = count > 1 ? call.input(1) : call["first"];
    const Operand step = count > 2 ? call.input(2) : integer(1);
    const bool hasReals = isFloat(promotedDType({start, end, step}));
    const DType dtype = dtypeOf(call.input(count), hasReals ? DType::Float32 : DType::Int64);
    const auto whole = [&](const Operand& number) { return cast(builder, number, DType::Int64); };
    if (!hasReals) {
        return cast(builder, builder.op("Range", {whole(start), whole(end), whole(step)}), dtype);
    }
    if (!isFloat(dtype)) {
        fail("a range of integers must have integer bounds and steps");
    }
    // Range adds up its steps, and their rounding errors with them.
    const auto wide = [&](const Operand& number) { return cast(builder, number, DType::Float64); };
    const Operand steps = builder.op("Div", {builder.op("Sub", {wide(end), wide(start)}), wide(step)});
    const Operand offsets = builder.op("Mul", {wide(range(builder, builder.op("Ceil", {steps}))), wide(step)});
    return cast(builder, builder.op("Add", {offsets, wide(start)}), dtype);
}

/// As PyTorch does, it counts the second half back from the end, with a step that has the result's precision.
Operand linspace(Builder& builder, const Call& call) {
    const DType dtype = dtypeOf(call["dtype"], DType::Float32);
    const auto wide = [&](const Operand& number) { return cast(builder, number, DType::Float64); };
    const auto rounded = [&](const Operand& number) {
        return isFloat(dtype) ? wide(cast(builder, number, dtype)) : number;
    };
    const Operand start = wide(cast(builder, call["start"], dtype));
    const Operand end = wide(cast(builder, call["end"], dtype));
    const Operand gaps = maximum(builder, subtract(builder, call["steps"], integer(1)), integer(1));
    const Operand step = rounded(builder.op("Div", {rounded(builder.op("Sub", {end, start})), wide(gaps)}));
    const Operand places = range(builder, call["steps"]);
    const Operand half = maximum(builder, floorDivide(builder, call["steps"], integer(2)), integer(1));
    const Operand isEarly = less(builder, places, half);
    const Operand offsets = where(builder, isEarly, places, subtract(builder, places, gaps));
    return cast(builder, add(builder, where(builder, isEarly, start, end), multiply(builder, wide(offsets), step)),
                dtype);
}

/// `eye(n, dtype, ...)` or `eye(n, m, dtype, ...)`.
Operand eye(Builder& builder, const Call& call) {
    const bool hasColumns = call.operands.size() == 6;
    const Operand rows = unsqueeze(builder, range(builder, call["n"]), integer(1));
    const Operand ones = equal(builder, rows, range(builder, call[hasColumns ? "second" : "n"]));
    return cast(builder, ones, dtypeOf(call[hasColumns ? "third" : "second"], DType::Float32));
}

/// The overloads have a dtype, another tensor, or a device and then a dtype.
Operand convert(Builder& builder, const Call& call) {
    const Operand target = call["second"];
    if (!target.isNone() && !target.isNumber() && !isConstantOf(target, Datum::Kind::String)) {
        return builder.like(call["self"], target);
    }
    const bool isCode = target.isNumber() && target.dtype() != DType::Bool;
    const bool followsDevice = call.operands.size() < 7 && isConstantOf(call["third"], Datum::Kind::Int);
    return cast(builder, call["self"],
                dtypeOf(isCode          ? target
                        : followsDevice ? call["third"]
                                        : Operand(),
                        DType::Unknown));
}

RuleFunction numberRule(DType dtype) {
    return [dtype](Builder& builder, const Call& call) {
        const Operand self = call["self"];
        if (self.isConstant()) {
            const Operand number = self.markedAsNumber();
            return dtype == DType::Unknown ? number
                   : isFloat(dtype)        ? real(number.asFloat())
                                           : builder.tensor(number, dtype).markedAsNumber();
        }
        const DType natural = self.dtype() == DType::Bool ? DType::Bool
                              : isFloat(self.dtype())     ? DType::Float64
                                                          : DType::Int64;
        const Operand scalar = self.rank() == 0 ? self : reshape(builder, self, integers({}));
        return cast(builder, scalar, dtype == DType::Unknown ? natural : dtype).markedAsNumber();
    };
}

Operand numberToTensor(Builder& builder, const Call& call) {
    const DType declared = call.resultType().dtype;
    const DType natural = isFloat(call["self"].dtype()) ? DType::Float64 : DType::Unknown;
    return cast(builder, call["self"], declared == DType::Unknown ? natural : declared);
}

Operand itself(Builder&, const Call& call) {
    return call["self"];
}

Operand copy(Builder& builder, const Call& call) {
    if (isList(call, 0)) {
        return call["self"];
    }
    return expand(builder, builder.like(call["source"], call["self"]), builder.shape(call["self"]));
}

Operand dropout(Builder& builder, const Call& call) {
    if (isExactly(call["train"], 0) || isExactly(call["p"], 0)) {
        return call["self"];
    }
    return choose(
        builder, call["train"], [&] { return withDropout(builder, call["self"], call["p"]); },
        [&] { return call["self"]; });
}

void addConversionRules(RuleTable& rules) {
    rules.add("to", "self ~second=None third=None", convert);
    rules.add("_to_copy prims::convert_element_type tensor as_tensor", "self dtype=None",
              [](Builder& b, const Call& c) { return cast(b, c["self"], dtypeOf(c["dtype"], DType::Unknown)); });
    rules.add("scalar_tensor", "self dtype=None",
              [](Builder& b, const Call& c) { return cast(b, c["self"], dtypeOf(c["dtype"], DType::Float32)); });
    rules.add("type_as", "self other", [](Builder& b, const Call& c) { return b.like(c["self"], c["other"]); });
    rules.add("prim::NumToTensor", "self", numberToTensor);
    rules.add("Int IntImplicit", "self", numberRule(DType::Int64));
    rules.add("Float FloatImplicit", "self", numberRule(DType::Float64));
    rules.add("Bool", "self", numberRule(DType::Bool));
    rules.add("item ScalarImplicit _local_scalar_dense", "self", numberRule(DType::Unknown));
    rules.add("prim::dtype", "self", [](Builder&, const Call& c) { return integer(codeOf(c["self"].dtype())); });
    rules.add("is_floating_point", "self", [](Builder&, const Call& c) { return boolean(isFloat(c["self"].dtype())); });
    rules.add("clone contiguous detach alias cpu list prim::data prim::unchecked_cast torch.derefine "
              "torch.tensor_static_info_cast torch.copy.to_tensor torch.copy.to_vtensor "
              "torch_c.from_builtin_tensor torch_c.to_builtin_tensor trt::const",
              "self", itself);
    rules.add("torch.overwrite.tensor.contents", "self ~target", itself);
    rules.add("copy", "self source=None", copy);
    rules.add("dropout", "self ~p ~train", dropout);
}

} // namespace

void addCreationRules(RuleTable& rules) {
    rules.add("zeros empty", "size dtype=None", fillRule(0));
    rules.add("empty_strided", "size ~stride dtype=None", fillRule(0));
    rules.add("ones", "size dtype=None", fillRule(1));
    rules.add("full", "size value dtype=None", fillRule(std::nullopt));
    rules.add("zeros_like empty_like zero", "self dtype=None", fillLikeRule(0));
    rules.add("ones_like", "self dtype=None", fillLikeRule(1));
    rules.add("full_like fill", "self value dtype=None", fillLikeRule(std::nullopt));
    rules.add("new_zeros new_empty", "self size dtype=None", fillLikeRule(0, true));
    rules.add("new_ones", "self size dtype=None", fillLikeRule(1, true));
    rules.add("new_full", "self size value dtype=None", fillLikeRule(std::nullopt, true));
    rules.add("rand", "self dtype=None", randomRule("RandomUniformLike", false));
    rules.add("randn", "self dtype=None", randomRule("RandomNormalLike", false));
    rules.add("rand_like", "self dtype=None", randomRule("RandomUniformLike", true));
    rules.add("randn_like", "self dtype=None", randomRule("RandomNormalLike", true));
    rules.add("arange", "first", arange);
    rules.add("linspace", "start end steps dtype=None", linspace);
    rules.add("eye", "n second=None third=None", eye);
    addConversionRules(rules);
}

} // namespace graphloupe::aten
