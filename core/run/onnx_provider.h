#pragma once

#include "core/run/kernel.h"

namespace graphloupe {

/// The provider for Family::Onnx, on which the other families' providers draw through their Host.
class OnnxProvider : public Provider {
public:
    virtual std::shared_ptr<Kernel> prepareInOpset(const Model& model, const Node& node, std::int64_t opset) = 0;
};

} // namespace graphloupe
