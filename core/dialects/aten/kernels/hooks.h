#pragma once

#include "core/dialects/aten/kernels/conversion.h"

/// A module's callers run its hooks, so those of the root module are in none of an archive's methods.
namespace graphloupe::libtorch {

bool hasHooks(const jit::Module& module);
/// What calling the module does: its pre-hooks, `forward` and its hooks. It has the inputs of `forward`.
std::shared_ptr<jit::Graph> forwardWithHooks(const jit::Module& module);
void removeHooks(const jit::Module& module);

} // namespace graphloupe::libtorch
