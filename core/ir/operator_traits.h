#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace graphloupe {

/// What an operator is for, in any dialect.
enum class OperatorKind : std::uint8_t {
    Layer, ///< Convolutions, products, attention, recurrences.
    Activation,
    Normalization,
    Pooling, ///< Also reductions and resampling.
    Control,
    Quantization,
    Arithmetic,
    Movement, ///< Reshapes, slices, casts, containers.
    Constant,
    Other,
};
inline constexpr std::size_t operatorKindCount = 10;

/// How an operator takes part in computing constants and sizes, which the picture folds into their users.
enum class OperatorRole : std::uint8_t {
    Plain,
    Container, ///< Makes a list or a tuple of its operands.
    Identity,
    GetField,   ///< Reads a field of an object.
    LoadWeight, ///< Reads a weight that may be assigned to.
    OrderState, ///< Only orders side effects.
    ShapeOf,
    Fill,       ///< Makes a tensor from its sizes.
    Arithmetic, ///< May work on sizes as well as on data.
};

/// Which formula counts an operator's multiply-adds.
enum class ProductForm : std::uint8_t {
    None,
    Convolution,          ///< Its second operand is a weight of [outputs, inputs, ...].
    GeneralConvolution,   ///< The same, and transposed if its seventh operand says so.
    QuantizedConvolution, ///< The weight is its fourth operand.
    TransposedConvolution,
    Matrix,
    Linear,       ///< A matrix product whose second operand is a weight of [outputs, inputs].
    BiasedMatrix, ///< A matrix product of its second and third operands.
    Attention,
    Recurrence,
    Einsum,
};

/// Which operands of an operator are indices, and into what.
enum class Lookup : std::uint8_t {
    None,
    AlongAxis,     ///< The second, into the first.
    ByCoordinates, ///< The second, into several axes of the first.
    TwoEmbeddings, ///< The first into the third, and the second into the fifth.
};

/// What a dialect tells of an operator by its name. These guide the picture, estimates and guesses, and never decide
/// what a model computes: NodeEffects does.
struct OperatorTraits {
    /// What it is called across dialects: `matmul` for a matrix product.
    std::string commonName;
    OperatorKind kind = OperatorKind::Other;
    OperatorRole role = OperatorRole::Plain;
    ProductForm product = ProductForm::None;
    Lookup lookup = Lookup::None;
    bool isCommutative = false;
    /// The elements of its first operand reach its result unchanged.
    bool keepsElements = false;
    /// Its result has the shape of its first operand, and stands for it.
    bool keepsShape = false;
};

/// What one node does besides giving its results, apart from the nodes within it.
struct NodeEffects {
    /// It may give other results from the same operands.
    bool isRandom = false;
    /// It may matter although its results are unused. In doubt, it does.
    bool hasSideEffects = false;
    /// Its result may stand in for it where its operands are constant, as far as the above allow.
    bool isFoldable = true;
    /// The slots of the operands that it may change in place.
    std::vector<std::size_t> written;
    /// Those whose memory a result may share.
    std::vector<std::size_t> shared;
};

} // namespace graphloupe
