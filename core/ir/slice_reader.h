#pragma once

#include "core/base/progress.h"
#include "core/ir/tensor.h"
#include "core/ir/tensor_slice.h"

#include <functional>
#include <span>

/// The elements of a slice, read without ever holding the whole tensor.
namespace graphloupe {

/// Calls `visit(index, numbers)` for consecutive runs of the slice, where `index` counts the elements before the run.
void forEachRun(const Tensor& tensor, const TensorSlice& slice, Progress& progress,
                const std::function<void(std::int64_t, std::span<const double>)>& visit);

/// A loaded tensor of `sizes` whose `i`th element is the one at the flat position `position(i)`.
Tensor gatherElements(const Tensor& tensor, Sizes sizes, const std::function<std::int64_t(std::int64_t)>& position,
                      Progress& progress = Progress::unwatched());
Tensor gatherSlice(const Tensor& tensor, const TensorSlice& slice, Progress& progress = Progress::unwatched());

} // namespace graphloupe
