#pragma once

#include "core/run/kernel.h"

namespace graphloupe::libtorch {

/// For TorchScript and torch-MLIR.
std::unique_ptr<Provider> makeProvider(Host& host);

} // namespace graphloupe::libtorch
