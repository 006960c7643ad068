#pragma once

#include "core/compare/back_end.h"

namespace graphloupe {

/// The interpreter, node by node: what the model means, with every value.
BackEnd stepBackEnd();

} // namespace graphloupe
