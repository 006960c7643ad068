#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

namespace graphloupe {

/// Adds the nodes of a TorchScript or torch-MLIR graph whose operands or results, by their number or their declared
/// types, fit no form of their operator. What older versions of PyTorch printed is let through.
void checkTorchOperands(const Model& model, std::vector<Diagnostic>& problems, Progress& progress);

} // namespace graphloupe
