#pragma once

#include "core/dialects/aten/kernels/libtorch.h"
#include "core/ir/model.h"

/// Our tensors are row-major, and each has memory of its own. A program can tell if PyTorch's is otherwise, so that is
/// kept in the tensor's residue.
namespace graphloupe::libtorch {

struct TensorLayout {
    at::ScalarType dtype = at::kFloat;
    Sizes sizes;
    Sizes strides;
    std::int64_t offset = 0;
    std::uint64_t storageSize = 0;
    /// Weights that see each other's writes have the same number here, and all others 0.
    std::uint32_t group = 0;
    /// All bytes of the storage, where the program may read beyond the tensor's own elements.
    std::string storage;

    static auto fields(auto& self) {
        return std::tie(self.dtype, self.sizes, self.strides, self.offset, self.storageSize, self.group, self.storage);
    }
};

/// Whether it is just elements in a storage: not sparse, quantized, nested or empty.
bool isStrided(const at::Tensor& tensor);
bool hasDefaultStrides(const at::Tensor& tensor);
TensorLayout layoutOf(const at::Tensor& tensor);

std::string residueOf(const TensorLayout& layout);
/// Nothing for a row-major tensor, and after an edit to its dtype or sizes.
std::optional<TensorLayout> layoutOf(const Tensor& tensor);
/// The constant's data. If an edit has replaced it, it gets the layout of the archive's weight, where that can hold it.
Datum inOriginalLayout(const Value& constant);

/// A storage of the layout's size, with its bytes or else with zeros.
c10::Storage makeStorage(const TensorLayout& layout);
at::Tensor viewOf(const c10::Storage& storage, const TensorLayout& layout);
/// Also to a target that repeats its elements.
void copyElements(at::Tensor target, at::Tensor source);
/// A row-major tensor in that layout, sharing with no other weight.
at::Tensor laidOut(const at::Tensor& elements, TensorLayout layout);

} // namespace graphloupe::libtorch
