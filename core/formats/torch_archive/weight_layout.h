#pragma once

#include "core/ir/model.h"

#include <tuple>

/// Our tensors are row-major, and each has memory of its own. A program can tell if PyTorch's is otherwise, so that is
/// kept in the tensor's residue.
namespace graphloupe {

struct TensorLayout {
    DType dtype = DType::Float32;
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

std::string residueOf(const TensorLayout& layout);
/// Nothing for a row-major tensor, and after an edit to its dtype or sizes.
std::optional<TensorLayout> layoutOf(const Tensor& tensor);

} // namespace graphloupe
