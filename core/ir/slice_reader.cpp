#include "core/ir/slice_reader.h"

#include "core/base/error.h"
#include "core/ir/elements.h"
#include "core/ir/packed_bits.h"

#include <algorithm>

namespace graphloupe {
namespace {

constexpr std::int64_t runLength = 1 << 13;

/// The stretch of a tensor around the position last asked for.
class Block {
public:
    Block(const Tensor& tensor, std::int64_t size) : tensor_(tensor), total_(tensor.elementCount()), size_(size) {}

    bool holds(std::int64_t position) const { return position >= first && position < first + count; }
    void moveTo(std::int64_t position) {
        if (position < 0 || position >= total_) {
            fail("a tensor of shape {} has no position {}", sizesText(tensor_.sizes), position);
        }
        first = position / size_ * size_;
        count = std::min(size_, total_ - first);
        elements = tensor_.loadedRange(first, count);
    }

    std::int64_t first = 0;
    std::int64_t count = 0;
    Tensor elements;

private:
    const Tensor& tensor_;
    std::int64_t total_;
    std::int64_t size_;
};

/// The same elements in the same order, with neighbouring axes joined where they can be, for longer runs.
TensorSlice joined(const TensorSlice& slice) {
    TensorSlice result{slice.offset, {{}}};
    for (const TensorSlice::Axis& axis : slice.axes) {
        TensorSlice::Axis& last = result.axes.back();
        if (axis.size == 1) {
            continue;
        }
        if (last.size == 1 || last.stride == axis.stride * axis.size) {
            last = {.size = last.size * axis.size, .stride = axis.stride};
        } else {
            result.axes.push_back(axis);
        }
    }
    return result;
}

} // namespace

void forEachRun(const Tensor& tensor, const TensorSlice& slice, Progress& progress,
                const std::function<void(std::int64_t, std::span<const double>)>& visit) {
    const TensorSlice runs = joined(slice);
    const std::int64_t total = runs.count();
    const std::int64_t length = runs.columns();
    const std::int64_t stride = runs.axes.back().stride;
    // Where neighbours lie far apart, most of a block would be read for nothing.
    Block block(tensor, std::abs(stride) > 256 ? 1 : runLength);
    std::vector<double> numbers;
    std::vector<double> run(std::min(length, runLength));
    for (std::int64_t index = 0; index < total;) {
        progress.report(static_cast<double>(index), static_cast<double>(total));
        const auto out = std::span(run).first(std::min(runLength, length - index % length));
        std::int64_t position = runs.position(index);
        if (stride == 1 && out.size() > 256) {
            readDoubles(tensor, position, out);
        } else {
            for (double& number : out) {
                if (!block.holds(position)) {
                    block.moveTo(position);
                    numbers.resize(block.count);
                    readDoubles(block.elements, 0, numbers);
                }
                number = numbers[position - block.first];
                position += stride;
            }
        }
        visit(index, out);
        index += std::ssize(out);
    }
}

Tensor gatherElements(const Tensor& tensor, Sizes sizes, const std::function<std::int64_t(std::int64_t)>& position,
                      Progress& progress) {
    const std::int64_t count = elementCount(sizes);
    Block block(tensor, tensor.isLoaded() ? tensor.elementCount() : runLength / 8);
    const auto forEach = [&](auto copy) {
        for (std::int64_t i = 0; i < count; ++i) {
            const std::int64_t from = position(i);
            if (!block.holds(from)) {
                progress.report(static_cast<double>(i), static_cast<double>(count));
                block.moveTo(from);
            }
            copy(i, from - block.first);
        }
    };
    if (tensor.dtype == DType::String) {
        std::vector<std::string> strings(count);
        forEach([&](std::int64_t to, std::int64_t from) { strings[to] = block.elements.strings()[from]; });
        return Tensor::fromStrings(std::move(sizes), std::move(strings));
    }
    const int bits = bitsPerElement(tensor.dtype);
    const auto fill = [&](std::span<std::byte> out) {
        std::ranges::fill(out, std::byte{});
        forEach([&](std::int64_t to, std::int64_t from) {
            copyElement(out.data(), to, block.elements.bytes().data(), from, bits);
        });
    };
    return Tensor::fromBytes(tensor.dtype, std::move(sizes), Bytes::build(byteCount(tensor.dtype, count), fill));
}

Tensor gatherSlice(const Tensor& tensor, const TensorSlice& slice, Progress& progress) {
    const TensorSlice runs = joined(slice);
    return gatherElements(tensor, slice.sizes(), [&](std::int64_t i) { return runs.position(i); }, progress);
}

} // namespace graphloupe
