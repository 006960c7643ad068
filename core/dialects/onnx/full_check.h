#pragma once

#include "core/ir/model.h"

namespace graphloupe {

/// `onnx.checker.check_model(model, full_check=True)`, without reading the large weights. Its objection is an Error.
void runFullCheck(const Model& model);

} // namespace graphloupe
