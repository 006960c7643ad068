#pragma once

#include "core/dialects/onnx/symbolic.h"
#include "core/ir/model.h"

namespace graphloupe::inference {

/// One element of a small tensor. Only those of float tensors have another denominator than 1.
struct Element {
    Symbolic numerator;
    std::int64_t denominator = 1;
};

using Contents = std::vector<Element>;
/// Tensors that compute shapes are tiny, so the elements of larger ones are not followed.
inline constexpr std::int64_t mostElements = 64;

/// What is known of a value.
struct Facts {
    Type type;
    /// Present only where the shape is all numbers.
    std::optional<Contents> contents;
    std::optional<Tensor> constant;
    /// An input of a function that the call left out.
    bool omitted = false;
};

Facts factsOfConstant(const Datum& constant);

/// A node as the rules see it. Whatever is not known comes back empty.
struct NodeView {
    const Model& model;
    /// With the call's values in the place of attribute references.
    const Node& node;
    std::int64_t opset;
    /// Null where omitted.
    std::vector<const Facts*> inputs;
    DimSymbols& symbols;

    bool has(std::size_t slot) const { return slot < inputs.size() && inputs[slot]; }
    std::optional<SymbolicShape> shape(std::size_t slot) const;
    /// Of a small tensor whose shape is all numbers; some or all elements may be unknown.
    std::optional<Contents> contents(std::size_t slot) const;
    /// An operand that older opsets have as an attribute.
    std::optional<SymbolicShape> operand(std::size_t slot, std::string_view attributeName = {}) const;
    /// The same, where it is all numbers; `absent` where the node has neither.
    std::optional<Sizes> numbers(std::size_t slot, std::string_view attributeName, Sizes absent) const;
    /// The same as axes from 0 to `rank`; the first `count` where the node has neither.
    std::optional<Sizes> axes(std::size_t slot, std::size_t rank, std::size_t count) const;

    std::int64_t integer(std::string_view attributeName, std::int64_t absent) const;
    Sizes integers(std::string_view attributeName, Sizes absent) const;
    std::string_view text(std::string_view attributeName) const;
    /// The attribute `axis`, from 0. Throws where it is not below `rank`.
    std::size_t axis(std::size_t rank, std::int64_t absent) const;
};

/// What Slice takes along one axis.
struct SliceRange {
    Symbolic start;
    Symbolic count;
    std::int64_t step = 1;
};

/// One for each axis of a Slice node's data.
std::optional<std::vector<SliceRange>> sliceRanges(const NodeView& view);

/// The shape of output `slot`, where sizes that are expressions keep libonnx from telling it.
std::optional<SymbolicShape> symbolicShape(const NodeView& view, std::size_t slot);
/// The elements of output `slot`, which has these sizes and this dtype.
std::optional<Contents> foldContents(const NodeView& view, std::size_t slot, const Sizes& sizes, DType dtype);

} // namespace graphloupe::inference
