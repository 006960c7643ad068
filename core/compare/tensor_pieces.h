#pragma once

#include "core/compare/error_measures.h"
#include "core/ir/elements.h"

#include <algorithm>
#include <array>
#include <cstring>

/// Works through tensors as doubles, a piece at a time, so that a large one is never held as doubles.
namespace graphloupe {

inline constexpr std::int64_t elementsInPiece = 1 << 16;

/// Calls `visit` with an element of each, for every position. They have as many elements.
template <std::size_t Count, typename Visit>
void forEachElement(const std::array<Tensor, Count>& tensors, Visit visit) {
    const std::int64_t count = tensors[0].elementCount();
    std::array<std::vector<double>, Count> pieces;
    for (std::int64_t first = 0; first < count; first += elementsInPiece) {
        for (std::size_t which = 0; which < Count; ++which) {
            pieces[which].resize(std::min(elementsInPiece, count - first));
            readDoubles(tensors[which], first, pieces[which]);
        }
        for (std::size_t i = 0; i < pieces[0].size(); ++i) {
            std::apply([&](const auto&... piece) { visit(piece[i]...); }, pieces);
        }
    }
}

/// The tensor of `convert(position, element)`.
template <typename Convert>
Tensor mapElements(const Tensor& tensor, DType dtype, Convert convert) {
    const std::int64_t count = tensor.elementCount();
    const auto fill = [&](std::span<std::byte> bytes) {
        std::vector<double> piece;
        for (std::int64_t first = 0; first < count; first += elementsInPiece) {
            piece.resize(std::min(elementsInPiece, count - first));
            readDoubles(tensor, first, piece);
            for (std::int64_t i = 0; i < std::ssize(piece); ++i) {
                piece[i] = convert(first + i, piece[i]);
            }
            const Tensor converted = tensorFromDoubles(dtype, {std::ssize(piece)}, piece);
            std::memcpy(bytes.data() + byteCount(dtype, first), converted.bytes().data(), converted.bytes().size());
        }
    };
    return Tensor::fromBytes(dtype, tensor.sizes, Bytes::build(byteCount(dtype, count), fill));
}

/// The tensors and numbers in a datum, through all its lists.
inline std::vector<Tensor> realTensorsIn(const Datum& datum) {
    std::vector<Tensor> tensors;
    if (datum.hasItems()) {
        for (const Datum& item : datum.items()) {
            std::ranges::move(realTensorsIn(item), std::back_inserter(tensors));
        }
    } else if (std::optional<Tensor> tensor = asTensor(datum); tensor && bitsPerElement(tensor->dtype) > 0) {
        tensors.push_back(asReal(std::move(*tensor)));
    }
    return tensors;
}

} // namespace graphloupe
