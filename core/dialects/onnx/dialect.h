#pragma once

#include "core/ir/dialect.h"

namespace graphloupe {

const Dialect& onnxDialect();

} // namespace graphloupe
