#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace graphloupe::libtorch {

/// Whether the operator reaches beyond its arguments: to files, other processes, Python or raw addresses.
inline bool isForbidden(std::string_view op) {
    constexpr std::array prefixes{"aten::save",   "aten::from_file",     "aten::_print",  "aten::dist_backward",
                                  "prim::rpc_",   "prim::PythonOp",      "c10d::",        "prim::IgnoredPythonOp",
                                  "_c10d_",       "symm_mem::",          "profiler::",    "inductor::",
                                  "debugprims::", "aten::get_gradients", "aten::to_here", "static_runtime::"};
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return op.starts_with(prefix); });
}

} // namespace graphloupe::libtorch
