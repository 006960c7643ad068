#include "core/formats/torch_archive/weight_layout.h"

#include "core/ir/wire.h"

namespace graphloupe {
namespace {

/// Tells it from all other residues.
constexpr char layoutMark = '\x1c';

} // namespace

std::string residueOf(const TensorLayout& layout) {
    WireWriter wire;
    wire(layout);
    return layoutMark + wire.take();
}

std::optional<TensorLayout> layoutOf(const Tensor& tensor) {
    if (!tensor.residue.starts_with(layoutMark)) {
        return std::nullopt;
    }
    auto layout = WireReader(std::string_view(tensor.residue).substr(1)).next<TensorLayout>();
    const bool fits = layout.sizes == tensor.sizes && layout.dtype == tensor.dtype;
    return fits ? std::optional(std::move(layout)) : std::nullopt;
}

} // namespace graphloupe
