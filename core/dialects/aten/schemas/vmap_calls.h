#pragma once

#include <cstdint>
#include <string_view>

namespace graphloupe {

/// The functions of Python that stand for `torch.vmap` in an exported program.
enum class VmapCall : std::uint8_t {
    None,
    Begin,      ///< Takes the batch size, and how to draw random numbers.
    AddAxis,    ///< Takes a tensor, the axis to map over, and the level.
    RemoveAxis, ///< Takes a tensor, the level, the batch size, and where that axis goes.
    Other,      ///< Does nothing to any value.
};

inline VmapCall vmapCallOf(std::string_view op) {
    constexpr std::string_view module = "torch._functorch.predispatch.";
    const std::string_view name = op.starts_with(module) ? op.substr(module.size()) : "";
    return name == "_vmap_increment_nesting"                                         ? VmapCall::Begin
           : name == "_add_batch_dim"                                                ? VmapCall::AddAxis
           : name == "_remove_batch_dim"                                             ? VmapCall::RemoveAxis
           : name == "_vmap_decrement_nesting" || name == "lazy_load_decompositions" ? VmapCall::Other
                                                                                     : VmapCall::None;
}

} // namespace graphloupe
