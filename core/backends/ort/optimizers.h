#pragma once

#include "core/backends/ort/ort.h"

namespace graphloupe {

/// Those that ONNX Runtime applies on the CPU at this level, by the names that switch them off.
std::vector<std::string> ortOptimizers(OrtLevel level);

} // namespace graphloupe
