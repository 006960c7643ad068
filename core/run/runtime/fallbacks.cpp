#include "core/run/runtime/fallbacks.h"

namespace graphloupe {

std::shared_ptr<Kernel> fallbackKernel(Host& /*host*/, const OnnxOperator& /*refused*/) {
    return nullptr;
}

} // namespace graphloupe
