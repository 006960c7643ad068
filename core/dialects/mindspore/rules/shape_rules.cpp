#include "core/base/error.h"
#include "core/dialects/mindspore/rules/rule_support.h"

#include <deque>

/// Shapes, indexing and reductions.
namespace graphloupe::mindspore {
namespace {

constexpr std::int64_t farthest = std::numeric_limits<std::int64_t>::max();

/// Of a tuple, or of a tensor of rank 1.
Operands numbersOf(Builder& b, const Operand& operand) {
    if (operand.isConstant() || operand.hasItems()) {
        return (operand.isConstant() ? integers(operand.asInts()) : operand).items();
    }
    Operands numbers;
    for (const std::int64_t index : axisRange(0, operand.knownSize(0))) {
        numbers.push_back(b.op("Gather", {b.indices(operand), integer(index)}).markedAsNumber());
    }
    return numbers;
}

Operand unsqueezed(Builder& b, const Operand& x, const Ints& axes) {
    return axes.empty() ? x : b.op("Unsqueeze", {x, integers(axes)});
}

Operand reshape(Builder& b, const Call& call) {
    const Operand shape = call["shape"];
    const bool mayHoldZero = !shape.isConstant() || std::ranges::count(shape.asInts(), 0) > 0;
    return b.op("Reshape", {call["x"], b.indices(shape)}, {{"allowzero", mayHoldZero}});
}

Operand squeeze(Builder& b, const Call& call) {
    const Ints axes = call["axis"].asInts();
    return b.op("Squeeze", axes.empty() ? Operands{call["x"]} : Operands{call["x"], integers(axes)});
}

Operand transpose(Builder& b, const Call& call) {
    Ints axes = call["perm"].asInts();
    for (std::int64_t& axis : axes) {
        axis = positiveAxis(axis, std::ssize(axes));
    }
    return axes.empty() ? call["x"] : b.op("Transpose", {call["x"]}, {{"perm", axes}});
}

/// Where the tuple is spread, the second input is a tensor and not the axis.
std::int64_t joiningAxis(const Call& call) {
    const Datum* attribute = call.node.attribute("axis");
    return call["tensors"].hasItems() ? call["axis"].asInt() : attribute ? attribute->asInt() : 0;
}

Operand stack(Builder& b, const Call& call) {
    Operands tensors = tensorsOf(call);
    for (Operand& tensor : tensors) {
        tensor = unsqueezed(b, tensor, {joiningAxis(call)});
    }
    return b.op("Concat", tensors, {{"axis", joiningAxis(call)}});
}

Operand split(Builder& b, const Call& call) {
    const std::int64_t axis = call["axis"].asInt();
    const std::int64_t count = call["output_num"].asInt();
    const std::optional<std::int64_t> size = call["x"].size(axis);
    if (count < 1 || count > size.value_or(65536) || size.value_or(0) % count != 0) {
        fail("axis {} cannot be split into {} equal parts", axis, count);
    }
    return Operand::tuple(b.ops("Split", {call["x"]}, {{"axis", axis}, {"num_outputs", count}}, count));
}

/// With the `count` axes from `middle` on moved to `front`.
Operand rotated(Builder& b, const Operand& x, std::int64_t front, std::int64_t middle, std::int64_t count) {
    Ints axes = axisRange(0, x.knownRank());
    std::rotate(axes.begin() + front, axes.begin() + middle, axes.begin() + middle + count);
    return std::ranges::is_sorted(axes) ? x : b.op("Transpose", {x}, {{"perm", axes}});
}

Operand gather(Builder& b, const Call& call) {
    const Operand x = call["x"];
    const Operand indices = b.tensor(call["indices"]);
    if (call["batch_dims"].asInt() == 0) {
        return b.op("Gather", {x, indices}, {{"axis", call["axis"].asInt()}});
    }
    const std::int64_t given = call["batch_dims"].asInt();
    const std::int64_t batch = given < 0 ? given + indices.knownRank() : given;
    const std::int64_t axis = positiveAxis(call["axis"].asInt(), x.knownRank());
    if (batch < 0 || batch > std::min(axis, indices.knownRank())) {
        fail("batch_dims {} does not fit axis {} and indices of rank {}", given, axis, indices.knownRank());
    }
    const Operand coordinates = unsqueezed(b, b.tensor(indices, DType::Int64), {-1});
    const Operand picked = b.op("GatherND", {rotated(b, x, batch, axis, 1), coordinates}, {{"batch_dims", batch}});
    return rotated(b, picked, batch, indices.knownRank(), axis - batch);
}

/// What StridedSlice does to each axis, from its masks.
struct SlicePlan {
    Operands starts;
    Operands ends;
    Ints axes;
    Ints steps;
    /// Axes that give way to one of their elements, the last first.
    std::deque<std::pair<std::int64_t, Operand>> picks;
    Ints newAxes;
};

SlicePlan planSlice(Builder& b, const Call& call) {
    const Operands begins = numbersOf(b, call["begin"]);
    const Operands ends = numbersOf(b, call["end"]);
    const Ints strides = call["strides"].asInts();
    if (begins.size() != strides.size() || ends.size() != strides.size() || strides.size() > 62) {
        fail("begin, end and strides have {}, {} and {} entries", begins.size(), ends.size(), strides.size());
    }
    const auto isSet = [&](std::string_view mask, std::int64_t entry) {
        return (call[mask].asInt() >> entry & 1) != 0;
    };
    SlicePlan plan;
    std::int64_t axis = 0;
    for (const std::int64_t entry : axisRange(0, std::ssize(strides))) {
        const bool isBackwards = strides[entry] < 0;
        if (isSet("ellipsis_mask", entry)) {
            const auto takesAxis = [&](std::int64_t later) { return !isSet("new_axis_mask", later); };
            axis = call["x"].knownRank() - std::ranges::count_if(axisRange(entry + 1, std::ssize(strides)), takesAxis);
        } else if (isSet("new_axis_mask", entry)) {
            plan.newAxes.push_back(axis - std::ssize(plan.picks) + std::ssize(plan.newAxes));
        } else if (isSet("shrink_axis_mask", entry)) {
            plan.picks.emplace_front(axis++, begins[entry]);
        } else {
            plan.starts.push_back(isSet("begin_mask", entry) ? integer(isBackwards ? -1 : 0) : begins[entry]);
            plan.ends.push_back(isSet("end_mask", entry) ? integer(isBackwards ? -farthest : farthest) : ends[entry]);
            plan.axes.push_back(axis++);
            plan.steps.push_back(strides[entry]);
        }
    }
    return plan;
}

Operand stridedSlice(Builder& b, const Call& call) {
    const SlicePlan plan = planSlice(b, call);
    Operand x = call["x"];
    if (!plan.axes.empty()) {
        x = b.op("Slice", {x, b.indices(Operand::list(plan.starts)), b.indices(Operand::list(plan.ends)),
                           integers(plan.axes), integers(plan.steps)});
    }
    for (const auto& [axis, index] : plan.picks) {
        x = b.op("Gather", {x, index}, {{"axis", axis}});
    }
    return unsqueezed(b, x, plan.newAxes);
}

Operand slice(Builder& b, const Call& call) {
    const Operand begin = b.indices(call["begin"]);
    const Operand size = b.indices(call["size"]);
    if (!begin.isConstant() || !size.isConstant()) {
        const Operand ends =
            b.op("Where", {b.op("Less", {size, integer(0)}), integer(farthest), b.op("Add", {begin, size})});
        return b.op("Slice", {call["x"], begin, ends});
    }
    Ints ends;
    std::ranges::transform(begin.asInts(), size.asInts(), std::back_inserter(ends),
                           [](std::int64_t first, std::int64_t count) { return count < 0 ? farthest : first + count; });
    return b.op("Slice", {call["x"], begin, integers(ends)});
}

Operand tile(Builder& b, const Call& call) {
    Operands multiples = numbersOf(b, call["multiples"]);
    const std::int64_t surplus = std::ssize(multiples) - call["x"].knownRank();
    multiples.insert(multiples.begin(), std::max<std::int64_t>(-surplus, 0), integer(1));
    return b.op("Tile", {unsqueezed(b, call["x"], axisRange(0, surplus)), b.indices(Operand::list(multiples))});
}

/// -1 keeps a size here, as 1 does in ONNX.
Operand broadcastTo(Builder& b, const Call& call) {
    if (!call["shape"].isConstant()) {
        return b.op("Expand", {call["x"], b.op("Abs", {b.indices(call["shape"])})});
    }
    Ints sizes = call["shape"].asInts();
    std::ranges::replace(sizes, -1, 1);
    return b.op("Expand", {call["x"], integers(sizes)});
}

Operand pad(Builder& b, const Call& call) {
    const Ints pairs = b.tensor(call["paddings"], DType::Int64).asInts();
    Ints pads;
    for (const std::size_t side : {0, 1}) {
        for (std::size_t index = side; index < pairs.size(); index += 2) {
            pads.push_back(pairs[index]);
        }
    }
    return b.op("Pad", {call["x"], integers(pads)});
}

/// ONNX's OneHot would wrap a negative index around.
Operand oneHot(Builder& b, const Call& call) {
    const Operand indices = b.tensor(call["indices"], DType::Int64);
    const std::int64_t axis = call["axis"].asInt();
    const std::int64_t axesAfter = axis < 0 ? -axis - 1 : indices.knownRank() - axis;
    const Operand classes = b.op("Range", {integer(0), b.tensor(call["depth"], DType::Int64), integer(1)});
    const Operand matches =
        b.op("Equal", {unsqueezed(b, indices, {axis}), unsqueezed(b, classes, axisRange(1, axesAfter + 1))});
    return b.op("Where", {matches, call["on_value"], call["off_value"]});
}

Operand reduced(Builder& b, const Call& call, const char* op, bool skipsWithoutAxes) {
    const Operand axes = b.indices(call["axis"].isNone() ? integers({}) : call["axis"]);
    const lower::Settings settings{{"keepdims", call["keep_dims"].asBool()}};
    if (axes.size(0) == 0) {
        return skipsWithoutAxes ? call["x"] : b.op(op, {call["x"]}, settings);
    }
    return b.op(op, {call["x"], axes}, settings);
}

RuleFunction argExtreme(const char* op) {
    return [op](Builder& b, const Call& call) {
        const Operand indices = b.op(op, {call["x"]}, {{"axis", call["axis"].asInt()}, {"keepdims", 0}});
        return b.tensor(indices, dtypeOf(call["output_type"]));
    };
}

RuleFunction extremeWithIndex(const char* indexOp, const char* valueOp) {
    return [=](Builder& b, const Call& call) {
        const Operand indices =
            b.op(indexOp, {call["x"]}, {{"axis", call["axis"].asInt()}, {"keepdims", call["keep_dims"].asBool()}});
        const std::vector<Type> declared = call.resultType().items;
        return Operand::tuple(
            {b.tensor(indices, declared.empty() ? DType::Int32 : declared[0].dtype), reduced(b, call, valueOp, false)});
    };
}

void addReductionRules(RuleTable& rules) {
    rules.add("ReduceSum", "x axis=() ; keep_dims=false skip_mode=false",
              [](Builder& b, const Call& call) { return reduced(b, call, "ReduceSum", call["skip_mode"].asBool()); });
    for (const char* op : {"ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd"}) {
        rules.add(op, "x axis=() ; keep_dims=false",
                  [op](Builder& b, const Call& call) { return reduced(b, call, op, false); });
    }
    rules.add("Argmax", "x ; axis=-1 output_type=Int32", argExtreme("ArgMax"));
    rules.add("Argmin", "x ; axis=-1 output_type=Int32", argExtreme("ArgMin"));
    rules.add("ArgMaxWithValue", "x ; axis=0 keep_dims=false", extremeWithIndex("ArgMax", "ReduceMax"));
    rules.add("ArgMinWithValue", "x ; axis=0 keep_dims=false", extremeWithIndex("ArgMin", "ReduceMin"));
}

} // namespace

void addShapeRules(RuleTable& rules) {
    addReductionRules(rules);
    rules.add("Reshape", "x shape", reshape);
    rules.add("Flatten", "x", sameAs("Flatten"));
    rules.add("ExpandDims", "x axis",
              [](Builder& b, const Call& call) { return b.op("Unsqueeze", {call["x"], b.indices(call["axis"])}); });
    rules.add("Squeeze", "x ; axis=()", squeeze);
    rules.add("Transpose", "x perm", transpose);
    rules.add("Concat", "tensors... ; axis=0", [](Builder& b, const Call& call) {
        return b.op("Concat", tensorsOf(call), {{"axis", joiningAxis(call)}});
    });
    rules.add("Stack Pack", "tensors... ; axis=0", stack);
    rules.add("Split", "x ; axis=0 output_num=1", split);
    rules.add("Gather GatherV2", "x indices axis ; batch_dims=0", gather);
    rules.add("GatherD", "x dim index", [](Builder& b, const Call& call) {
        return b.op("GatherElements", {call["x"], call["index"]}, {{"axis", call["dim"].asInt()}});
    });
    rules.add("GatherNd", "x indices", [](Builder& b, const Call& call) {
        return b.op("GatherND", {call["x"], b.tensor(call["indices"], DType::Int64)});
    });
    rules.add("StridedSlice",
              "x begin end strides ; ~begin_mask=0 ~end_mask=0 ellipsis_mask=0 ~new_axis_mask=0 ~shrink_axis_mask=0",
              stridedSlice);
    rules.add("Slice", "x begin size", slice);
    rules.add("Tile", "x multiples", tile);
    rules.add("BroadcastTo", "x ; shape", broadcastTo);
    rules.add("Pad", "x ; paddings", pad);
    rules.add("OneHot", "indices depth on_value off_value ; axis=-1", oneHot);
}

} // namespace graphloupe::mindspore
