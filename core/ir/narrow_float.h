#pragma once

#include "core/ir/dtype.h"

#include <cstdint>
#include <span>

namespace graphloupe {

/// The number that each bit pattern stands for, in a float dtype of at most 16 bits.
std::span<const float> narrowFloatTable(DType dtype);

/// The nearest such number, ties to even. One that is too large becomes the largest with `saturate`, and otherwise
/// infinity, or NaN in a dtype that has no infinity.
std::uint32_t encodeNarrowFloat(DType dtype, double number, bool saturate = false);

} // namespace graphloupe
