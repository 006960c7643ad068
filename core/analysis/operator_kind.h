#pragma once

#include "core/ir/graph.h"

namespace graphloupe {

/// What an operator is for, in any family.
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

/// The operator's name as all families would share it: `torch.aten.max_pool2d.default` and `MaxPool2D` give
/// `maxpool2d`.
std::string plainOperator(std::string_view op);
OperatorKind operatorKind(const Node& node);

/// Whether `word` is one of the space-separated `words`.
bool isAmong(std::string_view word, std::string_view words);

} // namespace graphloupe
