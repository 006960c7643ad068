#pragma once

#include "core/compare/back_end.h"

namespace graphloupe {

/// The whole model in ONNX Runtime with its optimisations, as production runs it. It gives only the outputs.
/// Without its `run`, which links the runtime and is the worker's to add.
BackEnd ortBackEnd();

} // namespace graphloupe
