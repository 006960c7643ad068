#include "core/dialects/onnx/runtime_rules.h"

namespace graphloupe::inference::runtime {
namespace {

/// 0 where it is not known.
std::size_t rankAt(const NodeView& view, std::size_t slot) {
    return typeAt(view, slot).shape.value_or(Shape()).size();
}

Symbolic headCount(const NodeView& view, std::string_view name) {
    const std::int64_t count = view.integer(name, 0);
    return count > 0 ? Symbolic(count) : Symbolic();
}

/// `batch×sequence×width`, with the first two from the first input.
Type hiddenStates(const NodeView& view, DType dtype, const Symbolic& width) {
    return tensorType(view, dtype, SymbolicShape{sizeAt(view, 0, 0), sizeAt(view, 0, 1), width});
}

} // namespace

/// Also QAttention. Its cache holds the keys and the values: `2×batch×heads×length×head size`.
Types attention(const NodeView& view) {
    const bool isQuantised = view.node.op == "QAttention";
    const std::size_t past = isQuantised ? 8 : 4;
    const DType dtype = typeAt(view, isQuantised ? 2 : 0).dtype;
    const Sizes widths = view.integers("qkv_hidden_sizes", {});
    const Symbolic width = widths.size() == 3 ? Symbolic(widths[2]) : floorDivide(sizeAt(view, 1, 1), 3);
    const Symbolic heads = headCount(view, "num_heads");
    const Symbolic earlier = view.has(past) ? sizeAt(view, past, 3) : Symbolic(0);
    const Symbolic length = view.integer("past_present_share_buffer", 0) != 0 ? earlier : earlier + sizeAt(view, 0, 1);
    return {hiddenStates(view, dtype, width),
            tensorType(view, dtype, SymbolicShape{2, sizeAt(view, 0, 0), heads, length, floorDivide(width, heads)})};
}

/// Keys and values are `batch×length×width`, or split into heads, or packed into the input before them.
Types multiHeadAttention(const NodeView& view) {
    const DType dtype = typeAt(view, 0).dtype;
    const Symbolic heads = headCount(view, "num_heads");
    const Symbolic queryWidth = rankAt(view, 0) == 5 ? heads * sizeAt(view, 0, 4) : sizeAt(view, 0, 2);
    const Symbolic valueWidth = rankAt(view, 2) == 3                           ? sizeAt(view, 2, 2)
                                : rankAt(view, 2) == 4                         ? heads * sizeAt(view, 2, 3)
                                : rankAt(view, 0) == 5 || rankAt(view, 1) == 5 ? queryWidth
                                                                               : Symbolic();
    // With past_sequence_length the cache is a buffer that is filled in place.
    const Symbolic earlier = view.has(6) ? sizeAt(view, 6, 2) : Symbolic(0);
    const Symbolic length = view.has(8) ? earlier : rankAt(view, 1) == 3 ? earlier + sizeAt(view, 1, 1) : Symbolic();
    const auto cache = [&](const Symbolic& width) {
        return tensorType(view, dtype, SymbolicShape{sizeAt(view, 0, 0), heads, length, floorDivide(width, heads)});
    };
    return {hiddenStates(view, dtype, valueWidth), cache(queryWidth), cache(valueWidth)};
}

/// Without a key, the query holds the keys and the values too.
Types groupQueryAttention(const NodeView& view) {
    const DType dtype = typeAt(view, 0).dtype;
    const Symbolic heads = headCount(view, "num_heads");
    const Symbolic sharedHeads = headCount(view, "kv_num_heads");
    const Symbolic headSize = floorDivide(sizeAt(view, 0, 2), view.has(1) ? heads : heads + sharedHeads * 2);
    const std::optional<SymbolicShape> given = view.operand(6);
    const Symbolic total = given && given->size() == 1 ? given->front() : Symbolic();
    const Symbolic earlier = view.has(3) ? sizeAt(view, 3, 2) : Symbolic(0);
    // A cache of a fixed length is meant as a buffer, so a model that declares it to stay so is not at fault.
    const bool isBuffer = earlier.number().value_or(0) > 0 && !total.number();
    const Symbolic length = isBuffer ? Symbolic() : maximum(earlier, total);
    const Type cache = tensorType(view, view.has(3) ? typeAt(view, 3).dtype : dtype,
                                  SymbolicShape{sizeAt(view, 0, 0), sharedHeads, length, headSize});
    return {hiddenStates(view, dtype, heads * headSize), cache, cache};
}

} // namespace graphloupe::inference::runtime
