#pragma once

#include "core/dialects/onnx/kernels/packed_weights.h"

#include <unordered_map>

namespace graphloupe {

struct SessionCache {
    /// One for each distinct operator, opset, attributes, input types and outputs.
    std::unordered_map<std::string, std::shared_ptr<const SingleSession>> shared;
    std::shared_ptr<PackingAllowance> packing = std::make_shared<PackingAllowance>();
};

/// Has ONNX Runtime compute the node, or a fallback where it cannot or would be wrong. `sessions` must outlive the
/// kernel.
std::shared_ptr<Kernel> operatorKernel(Host& host, SessionCache& sessions, const Model& model, const Node& node,
                                       std::int64_t opset);

} // namespace graphloupe
