#include "core/ir/tensor.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/memory.h"
#include "core/base/source_file.h"
#include "core/ir/elements.h"
#include "core/ir/packed_bits.h"

#include <algorithm>
#include <limits>

namespace graphloupe {
namespace {

void requireLength(const Tensor& tensor, std::uint64_t length) {
    if (length != tensor.byteCount()) {
        fail("a tensor of type {} needs {} bytes, but has {}", typeText(tensor.type()), tensor.byteCount(), length);
    }
}

bool isAligned(const Bytes& bytes, DType dtype) {
    return reinterpret_cast<std::uintptr_t>(bytes.data()) % std::clamp(bitsPerElement(dtype) / 8, 1, 8) == 0;
}

/// Zeros, with whatever `place(copy)` copies over them by `copy(toIndex, fromIndex)` from `source`.
template <typename Place>
Tensor gather(const Tensor& source, std::int64_t count, Place place) {
    if (source.dtype == DType::String) {
        std::vector<std::string> strings(count);
        place([&](std::int64_t to, std::int64_t from) { strings[to] = source.strings()[from]; });
        return Tensor::fromStrings({count}, std::move(strings));
    }
    const int bits = bitsPerElement(source.dtype);
    const std::byte* data = source.bytes().data();
    const std::size_t size = byteCount(source.dtype, count);
    // A splat may ask for more than the machine has.
    const std::shared_ptr<void> memory(allocateTensorMemory(size), std::free);
    const std::span out(static_cast<std::byte*>(memory.get()), size);
    std::ranges::fill(out, std::byte{});
    place([&](std::int64_t to, std::int64_t from) { copyElement(out.data(), to, data, from, bits); });
    return Tensor::fromBytes(source.dtype, {count}, {memory, out});
}

Tensor copyRange(const Tensor& source, std::int64_t first, std::int64_t count) {
    return gather(source, count, [&](auto copy) {
        for (std::int64_t i = 0; i < count; ++i) {
            copy(i, first + i);
        }
    });
}

/// `read(offset, length)` gives the stored bytes.
template <typename Read>
Tensor denseRange(DType dtype, std::int64_t first, std::int64_t count, Read read) {
    const int bits = bitsPerElement(dtype);
    const std::int64_t skipped = first * bits % 8 / bits;
    Tensor covering =
        Tensor::fromBytes(dtype, {skipped + count}, read(first * bits / 8, byteCount(dtype, skipped + count)));
    return skipped == 0 && isAligned(covering.bytes(), dtype) ? covering : copyRange(covering, skipped, count);
}

std::vector<std::int64_t> sparsePositions(const Tensor& tensor, const SparseData& sparse) {
    const std::vector<std::int64_t> indices = toInts(*sparse.indices);
    const auto count = static_cast<std::size_t>(sparse.values->elementCount());
    const Sizes limits = sparse.indices->sizes.size() == 2 ? tensor.sizes : Sizes{tensor.elementCount()};
    if (indices.size() != count * limits.size()) {
        fail("a sparse tensor has {} values but indices of shape {}", count, sizesText(sparse.indices->sizes));
    }
    std::vector<std::int64_t> positions(count);
    for (std::size_t i = 0; i < indices.size(); ++i) {
        const std::int64_t limit = limits[i % limits.size()];
        if (indices[i] < 0 || indices[i] >= limit) {
            fail("a sparse tensor of shape {} has the index {}", sizesText(tensor.sizes), indices[i]);
        }
        std::int64_t& position = positions[i / limits.size()];
        position = position * limit + indices[i];
    }
    return positions;
}

Tensor sparseRange(const Tensor& tensor, const SparseData& sparse, std::int64_t first, std::int64_t count) {
    const std::vector<std::int64_t> positions = sparsePositions(tensor, sparse);
    return gather(sparse.values->loaded(), count, [&](auto copy) {
        for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
            if (positions[i] >= first && positions[i] < first + count) {
                copy(positions[i] - first, i);
            }
        }
    });
}

} // namespace

std::int64_t elementCount(std::span<const std::int64_t> sizes) {
    if (sizes.size() > limits::rank) {
        fail("the shape has {} dimensions, and the limit is {}", sizes.size(), limits::rank);
    }
    if (std::ranges::any_of(sizes, [](std::int64_t size) { return size < 0; })) {
        fail("the shape {} has a negative size", sizesText(sizes));
    }
    // Also of an empty tensor, whose strides are products of its other sizes.
    std::int64_t count = 1;
    for (const std::int64_t size : sizes) {
        if (size > limits::elements / count) {
            fail("the shape {} has more elements than can be counted", sizesText(sizes));
        }
        count *= std::max<std::int64_t>(size, 1);
    }
    return std::ranges::find(sizes, 0) == sizes.end() ? count : 0;
}

std::uint64_t byteCount(DType dtype, std::int64_t elements) {
    return (static_cast<std::uint64_t>(elements) * bitsPerElement(dtype) + 7) / 8;
}

Tensor Tensor::fromBytes(DType dtype, Sizes sizes, Bytes bytes) {
    Tensor tensor{dtype, std::move(sizes), std::move(bytes)};
    requireLength(tensor, tensor.bytes().size());
    return tensor;
}

Tensor Tensor::fromStrings(Sizes sizes, std::vector<std::string> strings) {
    if (std::ssize(strings) != graphloupe::elementCount(sizes)) {
        fail("a tensor of shape {} cannot hold {} strings", sizesText(sizes), strings.size());
    }
    return {DType::String, std::move(sizes), std::make_shared<const std::vector<std::string>>(std::move(strings))};
}

std::int64_t Tensor::elementCount() const {
    return graphloupe::elementCount(sizes);
}

std::uint64_t Tensor::byteCount() const {
    return graphloupe::byteCount(dtype, elementCount());
}

Type Tensor::type() const {
    const auto* missing = std::get_if<MissingData>(&storage);
    return missing && !missing->sizesKnown ? Type::tensor(dtype) : Type::tensorOfSizes(dtype, sizes);
}

bool Tensor::isLoaded() const {
    return std::holds_alternative<Bytes>(storage) || std::holds_alternative<StringData>(storage);
}

bool Tensor::isSmallAndWhole(std::int32_t most) const {
    std::int64_t positions = 1;
    for (const std::int64_t size : sizes) {
        if (size < 0 || size > most / positions) {
            return false;
        }
        positions *= std::max<std::int64_t>(size, 1);
    }
    if (!isLoaded() || sizes.size() > limits::rank) {
        return false;
    }
    if (const auto* data = std::get_if<StringData>(&storage)) {
        return std::ssize(**data) == elementCount();
    }
    return bitsPerElement(dtype) > 0 && bytes().size() == byteCount();
}

const Bytes& Tensor::bytes() const {
    if (const auto* data = std::get_if<Bytes>(&storage)) {
        return *data;
    }
    fail("a tensor of type {} has no numbers in memory", typeText(type()));
}

const std::vector<std::string>& Tensor::strings() const {
    if (const auto* data = std::get_if<StringData>(&storage)) {
        return **data;
    }
    fail("a tensor of type {} has no strings in memory", typeText(type()));
}

Tensor Tensor::loaded() const {
    Tensor whole = loadedRange(0, isMissing() ? 0 : elementCount());
    whole.sizes = sizes;
    return whole;
}

Tensor Tensor::loadedRange(std::int64_t first, std::int64_t count) const {
    if (const auto* missing = std::get_if<MissingData>(&storage)) {
        fail("the tensor's data is missing{}{}", missing->reason.empty() ? "" : ": ", missing->reason);
    }
    if (first < 0 || count < 0 || count > elementCount() - first) {
        fail("a tensor of shape {} has no {} elements from position {}", sizesText(sizes), count, first);
    }
    const bool isImplied = std::holds_alternative<SparseData>(storage) || std::holds_alternative<SplatData>(storage);
    if (isImplied && elementCount() > limits::impliedElements) {
        fail("a splat or sparse tensor of shape {} expands to {} elements, and the limit is {}", sizesText(sizes),
             elementCount(), limits::impliedElements);
    }
    if (const auto* sparse = std::get_if<SparseData>(&storage)) {
        return sparseRange(*this, *sparse, first, count);
    }
    if (dtype == DType::String) {
        if (std::ssize(strings()) != elementCount()) {
            fail("a tensor of shape {} has {} strings", sizesText(sizes), strings().size());
        }
        return count == elementCount() ? Tensor{dtype, {count}, storage} : copyRange(*this, first, count);
    }
    if (bitsPerElement(dtype) == 0) {
        fail("elements of {} cannot be read", dtypeName(dtype));
    }
    if (const auto* splat = std::get_if<SplatData>(&storage)) {
        return gather(fromBytes(dtype, {}, splat->element), count, [&](auto copy) {
            for (std::int64_t i = 0; i < count; ++i) {
                copy(i, 0);
            }
        });
    }
    if (const auto* stored = std::get_if<FileData>(&storage)) {
        requireLength(*this, stored->length);
        return denseRange(dtype, first, count, [&](std::uint64_t offset, std::uint64_t length) {
            return stored->file->read(stored->offset + offset, length);
        });
    }
    requireLength(*this, bytes().size());
    return denseRange(dtype, first, count,
                      [&](std::uint64_t offset, std::uint64_t length) { return bytes().slice(offset, length); });
}

} // namespace graphloupe
