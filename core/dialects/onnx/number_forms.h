#pragma once

#include "core/analysis/number_rules.h"

namespace graphloupe {

/// For ONNX's quantised operators and ONNX Runtime's, and for the layouts of its optimised saves.
const NumberRules& onnxNumberRules();

} // namespace graphloupe
