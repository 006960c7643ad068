#pragma once

#include "core/base/bytes.h"
#include "core/ir/type.h"

#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace graphloupe {

class SourceFile;
struct Tensor;

/// A weight whose numbers the file does not have.
struct MissingData {
    std::string reason;
    /// A dump may leave out the shape too; `Tensor::sizes` then means nothing.
    bool sizesKnown = true;
};

/// Elements that stay in a file until they are needed.
struct FileData {
    std::shared_ptr<const SourceFile> file;
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
};

/// One element that fills the tensor.
struct SplatData {
    Bytes element;
};

/// `indices` is int64: `[n]` linear positions or `[n, rank]` coordinates. Other elements are zero.
struct SparseData {
    std::shared_ptr<const Tensor> values;
    std::shared_ptr<const Tensor> indices;
};

using StringData = std::shared_ptr<const std::vector<std::string>>;

/// An array that never changes, and is cheap to copy. Elements are row-major and little-endian.
struct Tensor {
    DType dtype = DType::Unknown;
    Sizes sizes;
    std::variant<MissingData, Bytes, StringData, FileData, SplatData, SparseData> storage;
    /// What the file said of this tensor beyond the above; see Model.
    std::string residue;

    /// These throw unless there is exactly one element for each position.
    static Tensor fromBytes(DType dtype, Sizes sizes, Bytes bytes);
    static Tensor fromStrings(Sizes sizes, std::vector<std::string> strings);

    /// These throw where a size is negative or the product overflows.
    std::int64_t elementCount() const;
    std::uint64_t byteCount() const;

    Type type() const;
    bool isMissing() const { return std::holds_alternative<MissingData>(storage); }
    bool isLoaded() const;
    /// Whether it is loaded, and has a readable element for each of at most `most` positions. Never throws, though a
    /// damaged file may give any dtype, sizes and data.
    bool isSmallAndWhole(std::int32_t most) const;
    /// Of a loaded tensor; they throw otherwise.
    const Bytes& bytes() const;
    const std::vector<std::string>& strings() const;

    /// The same tensor, dense, aligned and in memory. Throws where its data is missing, cut short, or in a file that
    /// has changed.
    Tensor loaded() const;
    /// `count` elements from the flat position `first`, as a loaded tensor of rank 1. Reads no more than these.
    Tensor loadedRange(std::int64_t first, std::int64_t count) const;
};

std::int64_t elementCount(std::span<const std::int64_t> sizes);
std::uint64_t byteCount(DType dtype, std::int64_t elements);

} // namespace graphloupe
