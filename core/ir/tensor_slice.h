#pragma once

#include "core/ir/type.h"

#include <string>
#include <string_view>
#include <tuple>

namespace graphloupe {

/// Some of a tensor's elements, as NumPy's basic indexing selects them.
struct TensorSlice {
    struct Axis {
        /// Which axis of the tensor; -1 for one that was added.
        std::int64_t source = -1;
        std::int64_t start = 0;
        std::int64_t step = 1;
        std::int64_t size = 1;
        /// Between neighbours, in flat positions.
        std::int64_t stride = 0;

        /// The index in the tensor.
        std::int64_t at(std::int64_t index) const { return start + index * step; }
    };

    /// The flat position of its first element.
    std::int64_t offset = 0;
    std::vector<Axis> axes;

    static TensorSlice whole(const Sizes& sizes);
    /// `0, 2:10:2, ..., -1`, with or without brackets. Throws an Error that says what is wrong.
    static TensorSlice parse(std::string_view text, const Sizes& sizes);

    Sizes sizes() const;
    std::int64_t count() const;
    /// The flat position in the tensor of its `index`th element.
    std::int64_t position(std::int64_t index) const;
    /// Keeps `size` indices of one axis.
    TensorSlice narrowed(std::size_t axis, std::int64_t first, std::int64_t size) const;

    // As a table: a column for each index of the last axis, a row for each combination of the others.
    std::int64_t rows() const;
    std::int64_t columns() const { return axes.empty() ? 1 : axes.back().size; }

    static auto fields(auto& self) { return std::tie(self.offset, self.axes); }
};

/// The index along each axis of the element at a flat position.
Sizes coordinatesOf(std::int64_t position, const Sizes& sizes);
/// `[0, 3, 12]`.
std::string coordinatesText(std::int64_t position, const Sizes& sizes);

} // namespace graphloupe
