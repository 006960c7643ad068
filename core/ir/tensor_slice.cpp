#include "core/ir/tensor_slice.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/tensor.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace graphloupe {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts;
    for (const auto part : std::views::split(text, separator)) {
        parts.emplace_back(part.begin(), part.end());
    }
    return parts;
}

std::int64_t number(const std::string& text) {
    const auto parsed = parseInt(text);
    if (!parsed) {
        fail("'{}' is not an index", printable(text));
    }
    return *parsed;
}

/// `start:stop:step`, clamped as Python does it.
TensorSlice::Axis selectRange(TensorSlice::Axis axis, const std::string& text) {
    std::vector<std::string> parts = split(text, ':');
    if (parts.size() > 3) {
        fail("'{}' has more than two colons", printable(text));
    }
    parts.resize(3);
    const std::int64_t step = parts[2].empty() ? 1 : std::clamp(number(parts[2]), -axis.size - 1, axis.size + 1);
    if (step == 0) {
        fail("a step cannot be 0");
    }
    const std::int64_t lowest = step > 0 ? 0 : -1;
    const std::int64_t highest = lowest + axis.size;
    const auto bound = [&](const std::string& part, std::int64_t omitted) {
        if (part.empty()) {
            return omitted;
        }
        const std::int64_t index = number(part);
        return std::clamp(index < 0 ? index + axis.size : index, lowest, highest);
    };
    axis.start = bound(parts[0], step > 0 ? lowest : highest);
    const std::int64_t length = (bound(parts[1], step > 0 ? highest : lowest) - axis.start) * (step > 0 ? 1 : -1);
    axis.size = length <= 0 ? 0 : (length - 1) / std::abs(step) + 1;
    axis.step = step;
    axis.stride *= step;
    return axis;
}

std::int64_t selectIndex(const TensorSlice::Axis& axis, const std::string& text) {
    const std::int64_t index = number(text);
    if (index < -axis.size || index >= axis.size) {
        fail("index {} is out of range for axis {} of size {}", index, axis.source, axis.size);
    }
    return index < 0 ? index + axis.size : index;
}

/// One for each axis.
std::vector<std::string> indexTerms(std::string_view written, std::size_t rank) {
    std::string text(written);
    std::erase(text, ' ');
    if (text.starts_with('[') && text.ends_with(']')) {
        text = text.substr(1, text.size() - 2);
    }
    if (text.ends_with(',')) {
        text.pop_back();
    }
    std::vector<std::string> terms = split(text, ',');
    const auto gap = std::ranges::find(terms, "...") - terms.begin();
    if (std::erase(terms, "...") > 1) {
        fail("'...' may appear only once");
    }
    if (terms.size() > rank) {
        fail("{} indices for a tensor of rank {}", terms.size(), rank);
    }
    terms.insert(terms.begin() + gap, rank - terms.size(), ":");
    return terms;
}

} // namespace

TensorSlice TensorSlice::whole(const Sizes& sizes) {
    TensorSlice slice{0, std::vector<Axis>(sizes.size())};
    std::int64_t stride = elementCount(sizes) > 0 ? 1 : 0;
    for (std::int64_t axis = std::ssize(sizes) - 1; axis >= 0; --axis) {
        slice.axes[axis] = {.source = axis, .size = sizes[axis], .stride = stride};
        stride *= sizes[axis];
    }
    return slice;
}

TensorSlice TensorSlice::parse(std::string_view text, const Sizes& sizes) {
    const std::vector<std::string> terms = indexTerms(text, sizes.size());
    TensorSlice slice;
    for (const Axis& axis : whole(sizes).axes) {
        const std::string& term = terms[axis.source];
        if (term.find(':') == std::string::npos) {
            slice.offset += selectIndex(axis, term) * axis.stride;
        } else {
            slice.axes.push_back(selectRange(axis, term));
            slice.offset += slice.axes.back().start * axis.stride;
        }
    }
    return slice;
}

Sizes TensorSlice::sizes() const {
    const auto all = axes | std::views::transform(&Axis::size);
    return {all.begin(), all.end()};
}

std::int64_t TensorSlice::count() const {
    return rows() * columns();
}

std::int64_t TensorSlice::rows() const {
    std::int64_t product = 1;
    for (std::size_t axis = 0; axis + 1 < axes.size(); ++axis) {
        product *= axes[axis].size;
    }
    return product;
}

std::int64_t TensorSlice::position(std::int64_t index) const {
    std::int64_t result = offset;
    for (const Axis& axis : axes | std::views::reverse) {
        result += index % axis.size * axis.stride;
        index /= axis.size;
    }
    return result;
}

TensorSlice TensorSlice::narrowed(std::size_t axis, std::int64_t first, std::int64_t size) const {
    TensorSlice result = *this;
    result.offset += first * axes[axis].stride;
    result.axes[axis].start = axes[axis].at(first);
    result.axes[axis].size = size;
    return result;
}

Sizes coordinatesOf(std::int64_t position, const Sizes& sizes) {
    Sizes coordinates(sizes.size());
    for (std::size_t axis = sizes.size(); axis-- > 0 && position > 0;) {
        coordinates[axis] = position % sizes[axis];
        position /= sizes[axis];
    }
    return coordinates;
}

std::string coordinatesText(std::int64_t position, const Sizes& sizes) {
    return fmt::format("[{}]", fmt::join(coordinatesOf(position, sizes), ", "));
}

} // namespace graphloupe
