#pragma once

#include "core/run/kernel.h"

namespace graphloupe {

/// The provider for Family::Onnx, on which the other families' providers draw through their Host.
class OnnxProvider : public Provider {
public:
    virtual std::shared_ptr<Kernel> prepareInOpset(const Model& model, const Node& node, std::int64_t opset) = 0;
    /// That of the run's values, of which it may take a share for caches.
    virtual void setMemoryBudget(std::uint64_t bytes) = 0;
};

} // namespace graphloupe
