#pragma once

#include "core/ir/datum.h"

#include <span>
#include <string>
#include <vector>

/// Numbers in and out of tensors of every dtype. The tensors need not be loaded.
namespace graphloupe {

/// Fills `out` from the flat position `first`. A complex element gives its magnitude.
void readDoubles(const Tensor& tensor, std::int64_t first, std::span<double> out);
std::vector<double> toDoubles(const Tensor& tensor);
/// Exact for integer dtypes; floats are truncated.
std::vector<std::int64_t> toInts(const Tensor& tensor);
/// The shortest text that reads back as the same element.
std::string elementText(const Tensor& tensor, std::int64_t index);

/// Floats are rounded to the nearest, integers wrap around. A complex dtype gets no imaginary parts.
Tensor tensorFromDoubles(DType dtype, Sizes sizes, std::span<const double> numbers);
Tensor tensorFromInts(DType dtype, Sizes sizes, std::span<const std::int64_t> numbers);
Tensor filledTensor(DType dtype, Sizes sizes, double number);
Tensor castTensor(const Tensor& tensor, DType dtype);

/// Same dtype, same sizes and the same bits, however they are stored. Missing data equals only missing data.
bool sameTensor(const Tensor& a, const Tensor& b);

/// A tensor as it is, and a number or a string as a tensor of rank 0. Nothing for other kinds.
std::optional<Tensor> asTensor(const Datum& datum);

} // namespace graphloupe
