#pragma once

#include "core/dialects/aten/kernels/libtorch.h"
#include "core/formats/torch_archive/weight_layout.h"

/// Between a TensorLayout and libtorch's strided tensors.
namespace graphloupe::libtorch {

using graphloupe::layoutOf;

/// Whether it is just elements in a storage: not sparse, quantized, nested or empty.
bool isStrided(const at::Tensor& tensor);
bool hasDefaultStrides(const at::Tensor& tensor);
TensorLayout layoutOf(const at::Tensor& tensor);

/// The constant's data. If an edit has replaced it, it gets the layout of the archive's weight, where that can hold it.
Datum inOriginalLayout(const Value& constant);

/// A storage of the layout's size, with its bytes or else with zeros.
c10::Storage makeStorage(const TensorLayout& layout);
at::Tensor viewOf(const c10::Storage& storage, const TensorLayout& layout);
/// Also to a target that repeats its elements.
void copyElements(at::Tensor target, at::Tensor source);
/// With its axes in this order in memory, the outermost first. As it is where that is no order of its axes.
at::Tensor inAxisOrder(const at::Tensor& tensor, const Sizes& order);
/// A row-major tensor in that layout, sharing with no other weight.
at::Tensor laidOut(const at::Tensor& elements, TensorLayout layout);

} // namespace graphloupe::libtorch
