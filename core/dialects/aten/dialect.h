#pragma once

#include "core/ir/dialect.h"

/// PyTorch's operators, in two spellings. A graph of one cannot be saved as, or pasted into, the other.
namespace graphloupe {

const Dialect& torchScriptDialect();
const Dialect& torchMlirDialect();
const Dialect& torchExportDialect();

} // namespace graphloupe
