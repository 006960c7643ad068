#include "core/dialects/aten/rules/rule_support.h"

namespace graphloupe::aten {
namespace {

Operand productOf(Builder& builder, const Operand& numbers) {
    if (!numbers.hasItems()) {
        return reduce(builder, "ReduceProd", joinLists(builder, numbers, integers({1})), {}, boolean(false))
            .markedAsNumber();
    }
    Operand product = integer(1);
    for (const Operand& number : numbers.items()) {
        product = isExactly(product, 1) ? number : multiply(builder, product, number);
    }
    return product;
}

Operand sizesBetween(Builder& builder, const Operand& sizes, const Operand& first, const Operand& end) {
    return sliceList(builder, sizes, first, end, integer(1));
}

// ONNX's `perm` is an attribute. But any swap of two axes is the swap of the second and fourth of five: all before,
// the one, all between, the other, and all after.
Operand swapAxesAtRunTime(Builder& builder, const Operand& tensor, const Operand& first, const Operand& second) {
    const Operand rank = builder.rank(tensor);
    const Operand one = wrapped(builder, first, rank);
    const Operand other = wrapped(builder, second, rank);
    const Operand low = minimum(builder, one, other);
    const Operand high = maximum(builder, one, other);
    const Operand sizes = builder.op("Shape", {tensor});
    const Operand afterLow = add(builder, low, integer(1));
    const Operand afterHigh = add(builder, high, integer(1));
    const Operands bounds{integer(0), low, afterLow, maximum(builder, high, afterLow), afterHigh, Operand()};
    Operands five;
    for (std::size_t part = 0; part < 5; ++part) {
        five.push_back(productOf(builder, sizesBetween(builder, sizes, bounds[part], bounds[part + 1])));
    }
    // With equal axes the third and fourth have size 1, so that nothing moves.
    const Operand swapped =
        builder.op("Transpose", {reshape(builder, tensor, Operand::list(five))}, {{"perm", Ints{0, 3, 2, 1, 4}}});
    const Operand axes = range(builder, rank);
    const Operand sources =
        where(builder, equal(builder, axes, low), high, where(builder, equal(builder, axes, high), low, axes));
    return withRank(reshape(builder, swapped, builder.op("Gather", {sizes, sources})), tensor.rank());
}

Operand permute(Builder& builder, const Call& call) {
    Operand tensor = call["self"];
    const std::int64_t rank = tensor.rank() ? *tensor.rank() : lengthOf(builder, call["dims"]).asInt();
    Operands dims;
    for (std::int64_t axis = 0; axis < rank; ++axis) {
        dims.push_back(wrapped(builder, itemOf(builder, call["dims"], integer(axis)), integer(rank)));
    }
    if (Operand::list(dims).isConstant()) {
        return rank == 0 ? tensor
                         : withRank(builder.op("Transpose", {tensor}, {{"perm", Operand::list(dims).asInts()}}), rank);
    }
    // Each swap puts one axis in its place, and moves the one that was there.
    for (std::int64_t axis = 0; axis + 1 < rank; ++axis) {
        tensor = transpose(builder, tensor, integer(axis), dims[axis]);
        for (Operand& later : std::span(dims).subspan(axis + 1)) {
            later = where(builder, equal(builder, later, integer(axis)), dims[axis], later);
        }
    }
    return tensor;
}

/// The tensor with the axes from `first` to `last` replaced by what `replace` gives for their sizes.
Operand replaceAxes(Builder& builder, const Operand& tensor, const Operand& first, const Operand& last,
                    const std::function<Operand(const Operand&)>& replace) {
    const Operand sizes = builder.shape(tensor);
    const Operand rank = maximum(builder, builder.rank(tensor), integer(1));
    const Operand begin = wrapped(builder, first, rank);
    const Operand end = add(builder, wrapped(builder, last, rank), integer(1));
    const Operand front =
        joinLists(builder, sizesBetween(builder, sizes, {}, begin), replace(sizesBetween(builder, sizes, begin, end)));
    return reshape(builder, tensor, joinLists(builder, front, sizesBetween(builder, sizes, end, {})));
}

Operand flatten(Builder& builder, const Call& call) {
    const Operand self = call["self"];
    if (isExactly(call["start_dim"], 1) && isExactly(call["end_dim"], -1)) {
        return withRank(builder.op("Flatten", {self}), 2);
    }
    return replaceAxes(builder, self, call["start_dim"], call["end_dim"],
                       [&](const Operand& sizes) { return Operand::list({productOf(builder, sizes)}); });
}

/// Only an axis of size 1 goes, and whether it has that size may be known only at run time.
Operand squeeze(Builder& builder, const Call& call) {
    Operand self = call["self"];
    const Operand dim = call["dim"];
    if (dim.isNone() || self.rank() == 0) {
        return builder.op("Squeeze", {self});
    }
    const Operands dims = dim.hasItems() ? dim.items() : Operands{dim};
    const std::optional<Shape> declared = call.resultType().shape;
    const bool allGo = declared && self.rank() == std::ssize(*declared) + std::ssize(dims);
    Operands kept;
    Operands ones;
    for (const Operand& axis : dims) {
        const Operand size = builder.size(self, axis);
        if (isExactly(size, 1) || (allGo && !size.isConstant())) {
            ones.push_back(axis);
        } else if (!size.isConstant()) {
            kept.push_back(axis);
        }
    }
    if (kept.empty()) {
        const Operand squeezed =
            ones.empty() ? self : builder.op("Squeeze", {self, builder.indices(Operand::list(ones))});
        return withRank(squeezed, self.rank() ? std::optional(*self.rank() - std::ssize(ones)) : std::nullopt);
    }
    const Operand sizes = builder.op("Shape", {self});
    const Operand named = putAt(builder, multiply(builder, sizes, integer(0)),
                                wrapped(builder, builder.indices(dim), builder.rank(self)), integer(1));
    const Operand stays = builder.op("Not", {equal(builder, multiply(builder, sizes, named), integer(1))});
    return reshape(builder, self, builder.op("Compress", {sizes, stays}));
}

/// -1 keeps a size, as 1 does in ONNX.
Operand expandRule(Builder& builder, const Call& call) {
    const Operand sizes = call["size"];
    if (!sizes.hasItems()) {
        return expand(builder, call["self"], builder.op("Abs", {sizes}));
    }
    Operands items = sizes.items();
    for (Operand& size : items) {
        size = size.isConstant() ? integer(std::abs(size.asInt())) : builder.op("Abs", {size}).markedAsNumber();
    }
    return expand(builder, call["self"], Operand::list(items));
}

Operand broadcastTensors(Builder& builder, const Call& call) {
    Operands tensors = call["tensors"].items();
    Operand widest = boolean(false);
    for (const Operand& tensor : tensors) {
        widest = expand(builder, widest, builder.shape(tensor));
    }
    for (Operand& tensor : tensors) {
        tensor = expand(builder, tensor, builder.shape(widest));
    }
    return Operand::list(std::move(tensors));
}

Operand broadcastSizes(Builder& builder, const Call& call) {
    Operand widest = builder.tensor(boolean(false));
    for (const Operand& sizes : call.operands) {
        widest = expand(builder, widest, sizes);
    }
    return builder.shape(widest);
}

/// Each axis of the tensor goes where `dims` says, and the others are new.
Operand broadcastInDim(Builder& builder, const Call& call) {
    Ints added = intRange(0, lengthOf(builder, call["shape"]).asInt());
    std::erase_if(added,
                  [kept = call["dims"].asInts()](std::int64_t axis) { return std::ranges::count(kept, axis) > 0; });
    return expand(builder, added.empty() ? call["self"] : unsqueeze(builder, call["self"], integers(added)),
                  call["shape"]);
}

/// Undoes a broadcast: sums the leading axes, and those whose size is to be 1.
Operand sumToSize(Builder& builder, const Call& call) {
    Operand self = call["self"];
    if (call["size"].isNone()) {
        return self;
    }
    if (!isFloat(self.dtype()) && self.dtype() != DType::Int64) {
        fail("whether a tensor of {} keeps its dtype depends on its sizes", dtypeName(self.dtype()));
    }
    const Operand sizes = builder.indices(call["size"]);
    const Operand leading =
        expand(builder, integer(1), Operand::list({subtract(builder, builder.rank(self), lengthOf(builder, sizes))}));
    const Operand isSummed = equal(builder, builder.op("Concat", {leading, sizes}, {{"axis", 0}}), integer(1));
    const Operand axes = builder.op("Compress", {range(builder, builder.rank(self)), isSummed});
    return reshape(builder, builder.op("ReduceSum", {self, axes}, {{"noop_with_empty_axes", 1}}), call["size"]);
}

Operand repeat(Builder& builder, const Call& call) {
    const Operand repeats = builder.indices(call["repeats"]);
    const Operand ones =
        repeats.size(0) ? integers(Ints(*repeats.size(0), 1)) : expand(builder, integer(1), builder.shape(repeats));
    const Operand source = call["self"].rank() && call["self"].rank() == repeats.size(0)
                               ? call["self"]
                               : expand(builder, call["self"], ones);
    return withRank(builder.op("Tile", {source, repeats}), source.rank());
}

RuleFunction joinRule(bool addsAxis) {
    return [addsAxis](Builder& builder, const Call& call) {
        if (const Operand list = call["tensors"]; isSequence(list)) {
            return builder.op("ConcatFromSequence", {list},
                              {{"axis", call["dim"].asInt()}, {"new_axis", addsAxis ? 1 : 0}});
        }
        Operands tensors = call["tensors"].items();
        const DType dtype = promotedDType(tensors);
        // An empty tensor of rank 1 may be joined to any.
        const bool hasHigherRank = std::ranges::any_of(tensors, [](const Operand& each) { return each.rank() > 1; });
        const auto isEmpty = [&](const Operand& tensor) {
            return !addsAxis && tensor.rank() == 1 && (tensor.size(0) == 0 || (hasHigherRank && !tensor.size(0)));
        };
        if (!std::ranges::all_of(tensors, isEmpty)) {
            std::erase_if(tensors, isEmpty);
        }
        std::optional<std::int64_t> rank;
        for (Operand& tensor : tensors) {
            tensor = cast(builder, addsAxis ? unsqueeze(builder, tensor, call["dim"]) : tensor, dtype);
            rank = rank ? rank : tensor.rank();
        }
        return withAxis(builder, call["dim"], rank, [&](std::int64_t axis) {
            return withRank(builder.op("Concat", tensors, {{"axis", axis}}), rank);
        });
    };
}

Operand splitInto(Builder& builder, const Operand& tensor, const Operand& dim, const Operands& sizes) {
    Operands parts;
    if (dim.isConstant() && !sizes.empty()) {
        parts = builder.ops("Split", {tensor, builder.indices(Operand::list(sizes))}, {{"axis", dim.asInt()}},
                            sizes.size());
        std::ranges::transform(parts, parts.begin(),
                               [&](const Operand& part) { return withRank(part, tensor.rank()); });
        return Operand::list(std::move(parts));
    }
    Operand start = integer(0);
    for (const Operand& size : sizes) {
        const Operand end = add(builder, start, size);
        parts.push_back(slice(builder, tensor, dim, std::exchange(start, end), end));
    }
    return Operand::list(std::move(parts));
}

/// How many items the node's result is unpacked into, which tells the length of a list that the sizes do not.
std::optional<std::int64_t> unpackedCount(const Call& call) {
    if (call.node.op.ends_with("ConstantChunk")) {
        return std::ssize(call.node.outputs);
    }
    for (const ValueId result : call.node.outputs) {
        for (const Use use : result ? call.model[result].uses : std::vector<Use>()) {
            if (use.node && use.graph == call.node.graph && call.model[use.node].op.ends_with("ListUnpack")) {
                return std::ssize(call.model[use.node].outputs);
            }
        }
    }
    return std::nullopt;
}

Operand ceilDivide(Builder& builder, const Operand& a, const Operand& b) {
    return floorDivide(builder, add(builder, a, subtract(builder, b, integer(1))), b);
}

Operand splitEvery(Builder& builder, const Call& call, const Operand& step) {
    const Operand self = call["self"];
    const Operand total = builder.size(self, call["dim"]);
    const Operand needed = maximum(builder, ceilDivide(builder, total, maximum(builder, step, integer(1))), integer(1));
    const std::optional<std::int64_t> count = needed.isConstant() ? needed.asInt() : unpackedCount(call);
    if (!count && hasOutputPerItem(call.model, call.node)) {
        Operands parts;
        for (Operand start = integer(0); parts.size() < call.node.outputs.size();) {
            const Operand end = add(builder, start, step);
            parts.push_back(slice(builder, self, call["dim"], std::exchange(start, end), end));
        }
        return Operand::list(std::move(parts));
    }
    if (!count || *count < 1) {
        return builder.op("SplitToSequence", {self, step}, {{"axis", call["dim"].asInt()}});
    }
    Operands sizes(*count - 1, step);
    sizes.push_back(subtract(builder, total, multiply(builder, step, integer(*count - 1))));
    return splitInto(builder, self, call["dim"], sizes);
}

Operand split(Builder& builder, const Call& call) {
    if (!isList(call, 1)) {
        return splitEvery(builder, call, call["sizes"]);
    }
    return call["sizes"].hasItems()
               ? splitInto(builder, call["self"], call["dim"], call["sizes"].items())
               : builder.op("SplitToSequence", {call["self"], call["sizes"]}, {{"axis", call["dim"].asInt()}});
}

Operand chunk(Builder& builder, const Call& call) {
    const Operand total = builder.size(call["self"], call["dim"]);
    if (!total.isConstant() && !unpackedCount(call) && !hasOutputPerItem(call.model, call.node)) {
        // An empty axis gives as many empty chunks as were asked for, which no single size can say.
        const Operand step = ceilDivide(builder, total, call["chunks"]);
        const Operand count = where(builder, equal(builder, total, integer(0)), call["chunks"],
                                    ceilDivide(builder, total, maximum(builder, step, integer(1))));
        const Operand left = subtract(builder, total, multiply(builder, range(builder, count), step));
        return builder.op("SplitToSequence", {call["self"], minimum(builder, left, step)},
                          {{"axis", call["dim"].asInt()}});
    }
    if (isExactly(total, 0)) {
        return Operand::list(Operands(std::max<std::int64_t>(call["chunks"].asInt(), 0), call["self"]));
    }
    return splitEvery(builder, call, ceilDivide(builder, total, call["chunks"]));
}

Operand unbind(Builder& builder, const Call& call) {
    const Operand self = call["self"];
    const Operand total = builder.size(self, call["dim"]);
    const std::optional<std::int64_t> count = total.isConstant()                        ? total.asInt()
                                              : hasOutputPerItem(call.model, call.node) ? std::ssize(call.node.outputs)
                                                                                        : unpackedCount(call);
    if (!count) {
        return builder.op("SplitToSequence", {self}, {{"axis", call["dim"].asInt()}, {"keepdims", 0}});
    }
    Operands parts;
    for (std::int64_t index = 0; index < *count; ++index) {
        parts.push_back(withAxis(builder, call["dim"], self.rank(), [&](std::int64_t axis) {
            return builder.op("Gather", {self, integer(index)}, {{"axis", axis}});
        }));
    }
    return Operand::list(std::move(parts));
}

/// Where each element of a padded axis comes from. A negative amount cuts off.
Operand sourcesOfPadded(Builder& builder, const Operand& size, const Operand& before, const Operand& after,
                        const std::string& mode) {
    const Operand places = subtract(builder, range(builder, add(builder, size, add(builder, before, after))), before);
    const Operand last = subtract(builder, size, integer(1));
    if (mode == "replicate") {
        return minimum(builder, maximum(builder, places, integer(0)), last);
    }
    if (mode == "reflect") {
        return subtract(builder, last, builder.op("Abs", {subtract(builder, last, builder.op("Abs", {places}))}));
    }
    // Only what the cuts leave goes round.
    const Operand first = subtract(builder, integer(0), minimum(builder, before, integer(0)));
    const Operand kept = subtract(builder, add(builder, size, minimum(builder, after, integer(0))), first);
    return add(builder, builder.op("Mod", {subtract(builder, places, first), maximum(builder, kept, integer(1))}),
               first);
}

/// PyTorch's pairs begin at the last axis.
Operand pad(Builder& builder, const Operand& tensor, const Operand& pairs, const std::string& mode,
            const Operand& value) {
    const std::int64_t count = lengthOf(builder, pairs).asInt() / 2;
    Operands pads(2 * count);
    Ints axes;
    for (std::int64_t axis = 0; axis < count; ++axis) {
        pads[axis] = itemOf(builder, pairs, integer(2 * axis));
        pads[count + axis] = itemOf(builder, pairs, integer(2 * axis + 1));
        axes.push_back(-1 - axis);
    }
    if (mode != "constant" && mode != "replicate" && mode != "reflect" && mode != "circular") {
        fail("PyTorch has no padding mode '{}'", mode);
    }
    // ONNX's Pad cuts before it repeats or reflects, where PyTorch cuts afterwards. ONNX Runtime fails to wrap.
    const bool onlyAdds =
        std::ranges::all_of(pads, [](const Operand& each) { return each.isConstant() && each.asInt() >= 0; });
    if (mode == "circular" || (mode != "constant" && !onlyAdds)) {
        Operand padded = tensor;
        for (std::int64_t axis = 0; axis < count; ++axis) {
            const Operand size = builder.size(tensor, integer(axes[axis]));
            padded =
                builder.op("Gather", {padded, sourcesOfPadded(builder, size, pads[axis], pads[count + axis], mode)},
                           {{"axis", axes[axis]}});
        }
        return padded;
    }
    if (count == 0) {
        return tensor;
    }
    const char* name = mode == "replicate" ? "edge" : mode.c_str();
    const Operands inputs{tensor, builder.indices(Operand::list(pads)), builder.like(orElse(value, integer(0)), tensor),
                          integers(axes)};
    return withRank(builder.op("Pad", inputs, {{"mode", name}}), tensor.rank());
}

RuleFunction padRule(std::string mode) {
    return
        [mode = std::move(mode)](Builder& b, const Call& c) { return pad(b, c["self"], c["pad"], mode, c["value"]); };
}

Operand pixelShuffle(Builder& builder, const Call& call) {
    return builder.op("DepthToSpace", {call["self"]}, {{"blocksize", call["factor"].asInt()}, {"mode", "CRD"}});
}

void addJoiningRules(RuleTable& rules) {
    rules.add("cat concat", "tensors dim=0", joinRule(false));
    rules.add("stack", "tensors dim=0", joinRule(true));
    rules.add("split split_with_sizes unsafe_split", "self sizes dim=0", split);
    rules.add("chunk unsafe_chunk prim::ConstantChunk", "self chunks dim=0", chunk);
    rules.add("unbind", "self dim=0", unbind);
    rules.add("repeat", "self repeats", repeat);
    rules.add("pad", "self pad mode=constant value=None", [](Builder& b, const Call& c) {
        return pad(b, c["self"], c["pad"], c["mode"].constant().text(), c["value"]);
    });
    rules.add("constant_pad_nd", "self pad value=0", padRule("constant"));
    rules.add("reflection_pad1d reflection_pad2d reflection_pad3d", "self pad value=0", padRule("reflect"));
    rules.add("replication_pad1d replication_pad2d replication_pad3d", "self pad value=0", padRule("replicate"));
}

} // namespace

Operand transpose(Builder& builder, const Operand& tensor, const Operand& first, const Operand& second) {
    if (first == second || tensor.rank().value_or(2) < 2) {
        return tensor;
    }
    if (!first.isConstant() || !second.isConstant() || !tensor.rank()) {
        return swapAxesAtRunTime(builder, tensor, first, second);
    }
    Ints order = intRange(0, *tensor.rank());
    const auto place = [&](const Operand& axis) -> std::int64_t& {
        // This throws for an axis that the tensor lacks.
        tensor.size(axis.asInt());
        return order[wrapped(builder, integer(axis.asInt()), builder.rank(tensor)).asInt()];
    };
    std::swap(place(first), place(second));
    return std::ranges::is_sorted(order) ? tensor : builder.op("Transpose", {tensor}, {{"perm", order}});
}

void addShapeRules(RuleTable& rules) {
    rules.add("size sym_size", "self dim=None", [](Builder& b, const Call& c) {
        return c["dim"].isNone() ? b.shape(c["self"]) : b.size(c["self"], c["dim"]);
    });
    rules.add("_shape_as_tensor", "self", [](Builder& b, const Call& c) { return b.tensor(b.shape(c["self"])); });
    rules.add("dim", "self", [](Builder& b, const Call& c) { return b.rank(c["self"]); });
    rules.add("numel sym_numel", "self", [](Builder& b, const Call& c) { return productOf(b, b.shape(c["self"])); });

    rules.add("view reshape _unsafe_view", "self size", [](Builder& b, const Call& c) {
        if (!isList(c, 1)) {
            fail("ONNX cannot view a tensor as another dtype");
        }
        return reshape(b, c["self"], c["size"]);
    });
    rules.add("view_as reshape_as", "self other",
              [](Builder& b, const Call& c) { return reshape(b, c["self"], b.shape(c["other"])); });
    rules.add("flatten", "self start_dim=0 end_dim=-1", flatten);
    rules.add("unflatten", "self dim sizes", [](Builder& b, const Call& c) {
        return replaceAxes(b, c["self"], c["dim"], c["dim"], [&](const Operand&) { return c["sizes"]; });
    });
    rules.add("squeeze prims::squeeze", "self dim=None", squeeze);
    rules.add("unsqueeze", "self dim", [](Builder& b, const Call& c) { return unsqueeze(b, c["self"], c["dim"]); });
    rules.add("transpose swapaxes", "self dim0 dim1",
              [](Builder& b, const Call& c) { return transpose(b, c["self"], c["dim0"], c["dim1"]); });
    rules.add("mT", "self",
              [](Builder& b, const Call& c) { return transpose(b, c["self"], integer(-2), integer(-1)); });
    rules.add("t numpy_T", "self", lower::sameAs("Transpose"));
    rules.add("permute", "self ~dims", permute);
    rules.add("pixel_shuffle", "self factor", pixelShuffle);
    rules.add("expand broadcast_to", "self size", expandRule);
    rules.add("expand_as", "self other",
              [](Builder& b, const Call& c) { return expand(b, c["self"], b.shape(c["other"])); });
    rules.add("broadcast_tensors", "tensors", broadcastTensors);
    rules.add("prim::BroadcastSizes", "", broadcastSizes);
    rules.add("prims::broadcast_in_dim", "self shape dims", broadcastInDim);
    rules.add("sum_to_size _grad_sum_to_size", "self size", sumToSize);
    addJoiningRules(rules);
}

} // namespace graphloupe::aten
