#pragma once

#include "core/ir/tensor.h"

#include <span>

/// Taking loaded tensors of any dtype apart along an axis, and putting them together. Negative axes count from the end.
namespace graphloupe {

/// A tensor seen as `[outer, length, inner]` around one axis, which may count from the end.
struct AroundAxis {
    AroundAxis(const Tensor& tensor, std::int64_t axis);

    std::int64_t index = 0;
    std::int64_t outer = 1;
    std::int64_t length = 1;
    std::int64_t inner = 1;
};

std::int64_t lengthAlong(const Tensor& tensor, std::int64_t axis);
/// Without that axis.
Tensor sliceAt(const Tensor& tensor, std::int64_t axis, std::int64_t index);
/// Along a new axis. There must be at least one, and all of one type.
Tensor stack(std::span<const Tensor> parts, std::int64_t axis);
/// Zeros, or empty strings.
Tensor blankTensor(DType dtype, Sizes sizes);

} // namespace graphloupe
