#pragma once

#include "core/run/kernel.h"

namespace graphloupe {

/// `kernel` on float32 in place of float16, with its results left so unless they are outputs of the model.
std::shared_ptr<Kernel> withoutFloat16Rounding(std::shared_ptr<Kernel> kernel, const Model& model, const Node& node);

} // namespace graphloupe
