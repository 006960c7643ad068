#pragma once

#include "core/formats/byte_range.h"

namespace graphloupe {

/// Makes tensors from views of storages, as PyTorch saves them. One serves a whole file, and bounds what its views may
/// make us copy.
class StridedReader {
public:
    explicit StridedReader(std::uint64_t fileBytes);

    /// `offset` and `strides` count elements, of at least a byte each. A contiguous view of a file stays there; any
    /// other is copied. Throws where it reaches outside the storage.
    Tensor view(const ByteRange& storage, DType dtype, std::int64_t offset, const Sizes& sizes, const Sizes& strides);
    /// For a copy that the caller makes of a view. Throws past the limit.
    void countCopy(std::uint64_t bytes);

private:
    std::uint64_t allowance_;
};

} // namespace graphloupe
