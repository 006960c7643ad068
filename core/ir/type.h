#pragma once

#include "core/ir/dtype.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace graphloupe {

/// A number, a symbol (`batch`), or neither.
struct Dim {
    std::int64_t size = -1;
    std::string symbol;

    bool isFixed() const { return size >= 0; }
    bool operator==(const Dim&) const = default;
};

using Shape = std::vector<Dim>;
/// The shape of a tensor that exists.
using Sizes = std::vector<std::int64_t>;

/// What is known of a value without running.
struct Type {
    enum class Kind : std::uint8_t {
        Unknown,
        Tensor,
        SparseTensor,
        List, ///< Also ONNX's sequence.
        Tuple,
        Dict, ///< Also ONNX's map.
        Optional,
        Int,
        Float,
        Bool,
        String,
        None,
        Function,
        Other, ///< A class, a device, a monad: `spelling` says which.
    };

    Kind kind = Kind::Unknown;
    /// Of a tensor's elements, or the width of a scalar where the format gives one.
    DType dtype = DType::Unknown;
    /// Absent where the rank is unknown.
    std::optional<Shape> shape;
    /// One for a list or an optional, key and value for a dict, one each for a tuple.
    std::vector<Type> items;
    /// The type as a text format wrote it, so that a save can repeat it. Whoever changes the type clears this.
    std::string spelling;

    static Type of(Kind kind, std::vector<Type> items = {});
    static Type tensor(DType dtype, std::optional<Shape> shape = std::nullopt);
    /// Negative sizes become unknown dimensions.
    static Type tensorOfSizes(DType dtype, std::span<const std::int64_t> sizes);

    bool isKnown() const { return kind != Kind::Unknown; }
    bool isTensor() const { return kind == Kind::Tensor; }
    /// Present when every dimension is a number.
    std::optional<Sizes> fixedSizes() const;
    /// Ignores `spelling`, except where it is all that is known.
    bool operator==(const Type& other) const;
};

/// `batch×3×?`; `scalar` for rank 0.
std::string shapeText(const Shape& shape);
std::string sizesText(std::span<const std::int64_t> sizes);
/// `float32[batch,3,?]`, `list<int>`.
std::string typeText(const Type& type);

} // namespace graphloupe
