#pragma once

#include "core/ir/tensor.h"

#include <optional>

/// Where elements lie. A position counts the elements of a tensor in row-major order.
namespace graphloupe::own {

/// A position or an index in the padding.
inline constexpr std::int64_t outside = -1;

/// From 0. These throw where an axis is out of range, or is named twice.
std::size_t axisOf(std::int64_t axis, std::size_t rank);
Sizes axesOf(Sizes axes, std::size_t rank);

/// 0, 1, 2 and so on.
Sizes counting(std::int64_t count);
Sizes stridesOf(const Sizes& sizes);
/// The index of a position.
Sizes indexAt(std::int64_t position, const Sizes& sizes);
/// `counting` for each axis.
std::vector<Sizes> allIndices(const Sizes& sizes);
/// The position of each combination of one index for each axis, in row-major order.
Sizes positionsOf(const std::vector<Sizes>& indices, const Sizes& strides);

// These throw where the sizes do not broadcast.
Sizes broadcastSizes(const Sizes& a, const Sizes& b);
Tensor broadcastTo(const Tensor& tensor, const Sizes& sizes);

/// The elements at these positions, of any dtype. `filler`, or else zero, stands for those `outside`.
Tensor picked(const Tensor& source, Sizes sizes, const Sizes& positions, const std::optional<Tensor>& filler = {});
/// The same, from a list of indices for each axis.
Tensor pickedAlongAxes(const Tensor& source, const std::vector<Sizes>& indices,
                       const std::optional<Tensor>& filler = {});

/// A tensor taken apart into lanes, each of which spans `axes`. Element j of lane i is at `starts[i] + offsets[j]`.
struct Lanes {
    Lanes(const Sizes& sizes, const Sizes& axes);

    Sizes starts;
    Sizes offsets;
    /// With a 1 for each of the axes, or without them.
    Sizes reducedSizes(bool keepsAxes) const { return keepsAxes ? withOnes_ : without_; }

    template <typename Number>
    std::vector<Number> read(const std::vector<Number>& numbers, std::int64_t start) const {
        std::vector<Number> lane(offsets.size());
        for (std::size_t j = 0; j < lane.size(); ++j) {
            lane[j] = numbers[start + offsets[j]];
        }
        return lane;
    }

    template <typename Number>
    void write(std::vector<Number>& numbers, std::int64_t start, const std::vector<Number>& lane) const {
        for (std::size_t j = 0; j < offsets.size(); ++j) {
            numbers[start + offsets[j]] = lane[j];
        }
    }

private:
    Sizes withOnes_;
    Sizes without_;
};

} // namespace graphloupe::own
