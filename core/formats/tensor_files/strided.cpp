#include "core/formats/tensor_files/strided.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/ir/slice_reader.h"

namespace graphloupe {

StridedReader::StridedReader(std::uint64_t fileBytes)
    : allowance_(std::max(limits::unpackedBytes, fileBytes * limits::unpackedRatio)) {}

Tensor StridedReader::view(const ByteRange& storage, DType dtype, std::int64_t offset, const Sizes& sizes,
                           const Sizes& strides) {
    const int width = bitsPerElement(dtype) / 8;
    if (width == 0 || strides.size() != sizes.size()) {
        fail("a tensor of {} with the shape {} cannot have the strides {}", dtypeName(dtype), sizesText(sizes),
             sizesText(strides));
    }
    const std::int64_t count = elementCount(sizes);
    if (count == 0) {
        return Tensor::fromBytes(dtype, sizes, Bytes::fromString({}));
    }
    const auto stored = static_cast<std::int64_t>(storage.size() / width);
    const auto failOutside = [&] {
        fail("a tensor with the shape {}, the strides {} and the offset {} reaches outside its {} stored elements",
             sizesText(sizes), sizesText(strides), offset, stored);
    };
    if (offset < 0 || offset >= stored) {
        failOutside();
    }
    TensorSlice slice = TensorSlice::whole(sizes);
    std::int64_t spanned = 1;
    bool isContiguous = true;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        if (sizes[axis] == 1) {
            continue;
        }
        if (strides[axis] < 0 || strides[axis] > (stored - offset - spanned) / (sizes[axis] - 1)) {
            failOutside();
        }
        spanned += strides[axis] * (sizes[axis] - 1);
        isContiguous = isContiguous && strides[axis] == slice.axes[axis].stride;
        slice.axes[axis].stride = strides[axis];
    }
    const ByteRange elements = storage.part(byteCount(dtype, offset), byteCount(dtype, spanned));
    if (isContiguous) {
        return elements.tensor(dtype, sizes);
    }
    countCopy(byteCount(dtype, std::max(count, spanned)));
    return gatherSlice(elements.tensor(dtype, {spanned}).loaded(), slice);
}

void StridedReader::countCopy(std::uint64_t bytes) {
    if (bytes > allowance_) {
        fail("its views of tensors would unfold to more than {} and {} times its size, which is the limit",
             byteCountText(limits::unpackedBytes), limits::unpackedRatio);
    }
    allowance_ -= bytes;
}

} // namespace graphloupe
