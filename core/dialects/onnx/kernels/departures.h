#pragma once

#include "core/dialects/onnx/kernels/fallback/routes.h"
#include "core/dialects/onnx/kernels/own/operands.h"

#include <functional>

namespace graphloupe {

/// Operands on which ONNX Runtime's kernel does not give what ONNX specifies, and the way to compute that instead.
/// Each of those listed was found by the sweep in tests/support/onnx_sweep or by ONNX's node tests.
struct Departure {
    /// Asked in every step, so it must cost far less than the kernel. It may throw on operands that do not fit.
    std::function<bool(const own::Operands&)> applies;
    fallback::Route route = fallback::ownKernel;
};

/// In the order in which to ask them. Empty for most operators.
std::vector<Departure> departuresOf(const Node& node, std::int64_t opset);

} // namespace graphloupe
