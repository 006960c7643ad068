#include "core/dialects/aten/rules/rule_support.h"
#include "core/dialects/aten/schemas/torch_names.h"

namespace graphloupe::aten {
namespace {

Operand gatherAlong(Builder& builder, const Operand& tensor, const Operand& dim, const Operand& indices) {
    return withAxis(builder, dim, tensor.rank(),
                    [&](std::int64_t axis) { return builder.op("Gather", {tensor, indices}, {{"axis", axis}}); });
}

Operand sliceRule(Builder& builder, const Call& call) {
    if (isList(call, 0)) {
        // A list has no axis, so each argument comes one place earlier.
        return sliceList(builder, call["self"], call.operands.size() > 1 ? call["dim"] : Operand(), call["start"],
                         orElse(call["end"], integer(1)));
    }
    const bool isWhole = isExactly(orElse(call["start"], integer(0)), 0) && isExactly(call["step"], 1) &&
                         orElse(call["end"], integer(INT64_MAX)) == integer(INT64_MAX);
    return isWhole ? call["self"] : slice(builder, call["self"], call["dim"], call["start"], call["end"], call["step"]);
}

Operand select(Builder& builder, const Call& call) {
    const Operand self = call["self"];
    if (isList(call, 0)) {
        return itemOf(builder, self, call["dim"]);
    }
    // Imports from ONNX declare a result that keeps the axis.
    const std::optional<Shape> declared = call.resultType().shape;
    const bool keepsAxis = declared && spellsAsMlir(call.model) && self.rank() == std::ssize(*declared);
    if (self.isConstant() && self.rank() == 1 && self.dtype() == DType::Int64 && call["index"].isConstant()) {
        const Operand item = itemOf(builder, integers(self.asInts()), call["index"]);
        return builder.tensor(keepsAxis ? Operand::list({item}) : item);
    }
    return gatherAlong(builder, self, call["dim"], keepsAxis ? builder.indices(call["index"]) : call["index"]);
}

Operand narrow(Builder& builder, const Call& call) {
    const Operand start = wrapped(builder, call["start"], builder.size(call["self"], call["dim"]));
    return slice(builder, call["self"], call["dim"], start, add(builder, start, call["length"]));
}

/// The axes that an `x[a, :, mask]` indexes, and an integer tensor for each.
std::pair<Ints, Operands> indexedAxes(Builder& builder, const Operand& indices) {
    Ints axes;
    Operands tensors;
    std::int64_t axis = 0;
    for (const Operand& index : indices.items()) {
        if (index.isNone()) {
            ++axis;
        } else if (index.dtype() == DType::Bool || index.dtype() == DType::UInt8) {
            if (index.rank() == 0) {
                fail("a mask of rank 0 has no rule");
            }
            const Operand coordinates = builder.op("NonZero", {index});
            for (std::int64_t row = 0; row < index.knownRank(); ++row) {
                axes.push_back(axis++);
                tensors.push_back(builder.op("Gather", {coordinates, integer(row)}));
            }
        } else {
            axes.push_back(axis++);
            tensors.push_back(cast(builder, index, DType::Int64));
        }
    }
    return {axes, tensors};
}

// The indexed axes are merged into one, which a Gather then reads. They stay in their place where they are
// neighbours, and otherwise come first, as in NumPy.
Operand indexed(Builder& builder, Operand tensor, const Operand& indices) {
    const auto [axes, tensors] = indexedAxes(builder, indices);
    if (axes.size() <= 1) {
        return axes.empty() ? tensor : builder.op("Gather", {tensor, tensors[0]}, {{"axis", axes[0]}});
    }
    tensor.knownRank();
    const Operands sizes = builder.shape(tensor).items();
    const std::int64_t place = axes.back() - axes.front() + 1 == std::ssize(axes) ? axes.front() : 0;
    Operand position = integer(0);
    Operand merged = integer(1);
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const Operand size = builder.size(tensor, integer(axes[i]));
        position = add(builder, multiply(builder, position, size), wrapped(builder, tensors[i], size));
        merged = multiply(builder, merged, size);
    }
    Ints order = intRange(0, std::ssize(sizes));
    std::erase_if(order, [&](std::int64_t axis) { return std::ranges::count(axes, axis) > 0; });
    Operands newSizes;
    std::ranges::transform(order, std::back_inserter(newSizes), [&](std::int64_t axis) { return sizes[axis]; });
    newSizes.insert(newSizes.begin() + place, merged);
    order.insert(order.begin() + place, axes.begin(), axes.end());
    if (!std::ranges::is_sorted(order)) {
        tensor = builder.op("Transpose", {tensor}, {{"perm", order}});
    }
    return builder.op("Gather", {reshape(builder, tensor, Operand::list(newSizes)), position}, {{"axis", place}});
}

Operand indexPut(Builder& builder, const Call& call) {
    const Operand self = call["self"];
    const Operand positions = indexed(builder, positionsOf(builder, self), call["indices"]);
    return choose(
        builder, call["accumulate"], [&] { return putAt(builder, self, positions, call["values"], "add"); },
        [&] { return putAt(builder, self, positions, call["values"]); });
}

Operand indexSelect(Builder& builder, const Call& call) {
    return withSomeAxis(builder, call["self"], [&](const Operand& x) {
        return gatherAlong(builder, x, call["dim"], builder.indices(call["index"]));
    });
}

Operand withRankOneOrMore(Builder& builder, const Operand& tensor) {
    return tensor.rank() == 0 ? reshape(builder, tensor, integers({1})) : tensor;
}

/// PyTorch checks neither the dtype nor the rank of an empty index, so one that does not fit must be empty.
bool mustBeEmpty(const Operand& index, const Operand& tensor) {
    const bool ranksDiffer = index.rank() && tensor.rank() &&
                             std::max<std::int64_t>(*index.rank(), 1) != std::max<std::int64_t>(*tensor.rank(), 1);
    return ranksDiffer || (index.dtype() != DType::Int64 && index.dtype() != DType::Int32);
}

Operand gatherElements(Builder& builder, const Call& call) {
    const Operand self = withRankOneOrMore(builder, call["self"]);
    if (mustBeEmpty(call["index"], self)) {
        return builder.like(call["index"], self);
    }
    return withSomeAxis(builder, call["index"], [&](const Operand& index) {
        return withAxis(builder, call["dim"], self.rank(), [&](std::int64_t axis) {
            return builder.op("GatherElements", {self, index}, {{"axis", axis}});
        });
    });
}

Operand scatterElements(Builder& builder, const Call& call, const char* reduction) {
    if (mustBeEmpty(call["index"], call["self"])) {
        return call["self"];
    }
    const Operand index = withRankOneOrMore(builder, call["index"]);
    const Operand sizes = builder.indices(builder.shape(index));
    const Operand source = builder.like(call["source"], call["self"]);
    // The source may be larger than the index.
    const Operand values = source.rank() == 0
                               ? expand(builder, source, sizes)
                               : builder.op("Slice", {source, multiply(builder, sizes, integer(0)), sizes});
    return withSomeAxis(builder, call["self"], [&](const Operand& x) {
        return withAxis(builder, call["dim"], x.rank(), [&](std::int64_t axis) {
            return builder.op("ScatterElements", {x, index, values}, {{"axis", axis}, {"reduction", reduction}});
        });
    });
}

Operand scatterRule(Builder& builder, const Call& call) {
    const std::string how = call["reduce"].isNone() ? "none" : call["reduce"].constant().text();
    if (how != "none" && how != "add" && how != "multiply") {
        fail("PyTorch's scatter has no reduction '{}'", how);
    }
    return scatterElements(builder, call, how == "multiply" ? "mul" : how.c_str());
}

Operand placesOfNonZero(Builder& builder, const Call& call) {
    const Operand x = call["self"];
    const Operand places = builder.op("Transpose", {builder.op("NonZero", {withRankOneOrMore(builder, x)})});
    return x.rank() == 0 ? slice(builder, places, integer(1), integer(0), integer(0)) : places;
}

Operand roll(Builder& builder, const Call& call) {
    const bool isFlat = call["dims"].items().empty();
    Operand tensor = isFlat ? reshape(builder, call["self"], integers({-1})) : call["self"];
    const Operands dims = isFlat ? Operands{integer(0)} : call["dims"].items();
    for (std::int64_t i = 0; i < std::ssize(dims); ++i) {
        const Operand size = builder.size(tensor, dims[i]);
        const Operand shifted = subtract(builder, range(builder, size), itemOf(builder, call["shifts"], integer(i)));
        tensor = gatherAlong(builder, tensor, dims[i], builder.op("Mod", {shifted, size}));
    }
    return isFlat ? reshape(builder, tensor, builder.shape(call["self"])) : tensor;
}

Operand flip(Builder& builder, const Call& call) {
    const auto each = [&](std::int64_t number) {
        return integers(Ints(lengthOf(builder, call["dims"]).asInt(), number));
    };
    if (lengthOf(builder, call["dims"]).asInt() == 0 || call["self"].rank() == 0) {
        return call["self"];
    }
    return slice(builder, call["self"], call["dims"], each(-1), each(INT64_MIN + 1), each(-1));
}

Operand repeatInterleave(Builder& builder, const Call& call) {
    if (!call["repeats"].isNumber()) {
        fail("only one count for all elements has a rule");
    }
    const Operand dim = orElse(call["dim"], integer(0));
    const Operand tensor = call["dim"].isNone() ? reshape(builder, call["self"], integers({-1})) : call["self"];
    const Operand positions = range(builder, multiply(builder, builder.size(tensor, dim), call["repeats"]));
    return gatherAlong(builder, tensor, dim, builder.op("Div", {positions, call["repeats"]}));
}

RuleFunction triangleRule(bool isUpper) {
    return [isUpper](Builder& builder, const Call& call) {
        return builder.op("Trilu", {call["self"], call["diagonal"]}, {{"upper", isUpper ? 1 : 0}});
    };
}

} // namespace

void addIndexingRules(RuleTable& rules) {
    rules.add("slice", "self ~dim=0 start=None end=None step=1", sliceRule);
    rules.add("select", "self ~dim index=None", select);
    rules.add("narrow", "self dim start length", narrow);
    rules.add("index", "self indices", [](Builder& b, const Call& c) { return indexed(b, c["self"], c["indices"]); });
    rules.add("index_put _unsafe_index_put", "self indices values accumulate=false", indexPut);
    rules.add("index_select", "self dim index", indexSelect);
    rules.add("embedding", "weight indices ~padding_idx=-1 ~scale_grad_by_freq=false ~sparse=false",
              [](Builder& b, const Call& c) { return b.op("Gather", {c["weight"], c["indices"]}); });
    rules.add("gather", "self ~dim index", gatherElements);
    rules.add("scatter", "self ~dim index ~source reduce=None", scatterRule);
    rules.add("scatter_add", "self ~dim index ~source",
              [](Builder& b, const Call& c) { return scatterElements(b, c, "add"); });
    rules.add("slice_scatter", "self source dim=0 start=None end=None step=1", [](Builder& b, const Call& c) {
        return putAt(b, c["self"], slice(b, positionsOf(b, c["self"]), c["dim"], c["start"], c["end"], c["step"]),
                     c["source"]);
    });
    rules.add("select_scatter", "self source dim index", [](Builder& b, const Call& c) {
        return putAt(b, c["self"], gatherAlong(b, positionsOf(b, c["self"]), c["dim"], c["index"]), c["source"]);
    });
    rules.add("nonzero", "self", placesOfNonZero);
    rules.add("roll", "self shifts dims=()", roll);
    rules.add("flip", "self dims", flip);
    rules.add("repeat_interleave", "self repeats dim=None ~output_size=None", repeatInterleave);
    rules.add("triu", "self diagonal=0", triangleRule(true));
    rules.add("tril", "self diagonal=0", triangleRule(false));
}

} // namespace graphloupe::aten
