#pragma once

#include "core/ir/tensor.h"
#include "core/ir/wire.h"

#include <optional>
#include <tuple>
#include <vector>

namespace graphloupe {

/// The residue of a Torch tensor that is more than its elements: sparse, or quantized if it has scales.
struct TorchEncoding {
    /// Comes first, and tells it from the residues that the readers of text leave.
    static constexpr char mark = '\x1b';

    std::vector<double> scales;
    std::vector<std::int64_t> zeroPoints;
    std::optional<std::int64_t> channelAxis;

    static auto fields(auto& self) { return std::tie(self.scales, self.zeroPoints, self.channelAxis); }
};

inline std::optional<TorchEncoding> torchEncodingOf(const Tensor& tensor) {
    return tensor.residue.starts_with(TorchEncoding::mark)
               ? std::optional(WireReader(tensor.residue.substr(1)).next<TorchEncoding>())
               : std::nullopt;
}

} // namespace graphloupe
