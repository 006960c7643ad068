#pragma once

#include "core/run/kernel.h"

namespace graphloupe {

/// Steps on ONNX Runtime's kernels.
std::unique_ptr<Provider> makeOnnxProvider(Host& host);

} // namespace graphloupe
