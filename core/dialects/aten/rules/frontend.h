#pragma once

#include "core/lower/frontend.h"

namespace graphloupe::aten {

/// For TorchScript and torch-MLIR alike.
lower::Frontend frontend();

} // namespace graphloupe::aten
