#pragma once

#include "core/base/error.h"
#include "core/formats/byte_source.h"
#include "core/ir/tensor.h"

namespace graphloupe {

/// A stretch of a file or of memory, such as an archive within an archive.
class ByteRange {
public:
    ByteRange(ByteSource source) : source_(std::move(source)), size_(source_.size()) {}
    ByteRange(Bytes memory) : ByteRange(ByteSource{.memory = std::move(memory)}) {}

    std::uint64_t size() const { return size_; }
    /// Throws where it ends first.
    ByteRange part(std::uint64_t offset, std::uint64_t length) const {
        if (offset > size_ || length > size_ - offset) {
            fail("it is cut short or damaged: it has {} bytes, too few for {} at offset {}", size_, length, offset);
        }
        ByteRange inner = *this;
        inner.offset_ += offset;
        inner.size_ = length;
        return inner;
    }
    /// Fewer bytes where it ends first.
    Bytes read(std::uint64_t offset, std::uint64_t length) const {
        offset = std::min(offset, size_);
        return source_.read(offset_ + offset, std::min(length, size_ - offset));
    }
    Bytes readAll() const { return read(0, size_); }

    /// The tensor whose elements it begins with. Those of a file stay there.
    Tensor tensor(DType dtype, Sizes sizes) const {
        const ByteRange elements = part(0, byteCount(dtype, elementCount(sizes)));
        if (source_.file) {
            return {dtype, std::move(sizes), FileData{source_.file, offset_, elements.size()}};
        }
        return Tensor::fromBytes(dtype, std::move(sizes), elements.readAll()).loaded();
    }

private:
    ByteSource source_;
    std::uint64_t offset_ = 0;
    std::uint64_t size_;
};

} // namespace graphloupe
