#pragma once

#include "core/run/kernel.h"

namespace graphloupe {

/// Runs MindSpore graphs: calls through the interpreter, and primitives by their lowering rules on ONNX's kernels.
std::unique_ptr<Provider> makeMindSporeProvider(Host& host);

} // namespace graphloupe
