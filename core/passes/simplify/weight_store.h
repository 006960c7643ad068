#pragma once

#include "core/ir/tensor.h"

#include <functional>

namespace graphloupe::simplification {

/// Holds new weights in memory up to a limit, and in temporary files beyond it.
class WeightStore {
public:
    /// Gives `count` elements from the flat position `first`, loaded.
    using Piece = std::function<Tensor(std::int64_t first, std::int64_t count)>;

    /// A tensor with the dtype, sizes and way of saving of `like`, made piece by piece.
    Tensor build(Tensor like, const Piece& piece);
    Tensor keep(const Tensor& tensor);

private:
    bool staysInMemory(std::uint64_t bytes);

    std::uint64_t bytesInMemory_ = 0;
};

} // namespace graphloupe::simplification
