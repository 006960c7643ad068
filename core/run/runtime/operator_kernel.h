#pragma once

#include "core/run/runtime/ort_session.h"

#include <unordered_map>

namespace graphloupe {

/// Sessions by the bytes of their model: one for each distinct operator, opset, attributes, input types and outputs.
using SessionCache = std::unordered_map<std::string, std::shared_ptr<const SingleSession>>;

/// Has ONNX Runtime compute the node, or a fallback where it cannot. `sessions` must outlive the kernel.
std::shared_ptr<Kernel> operatorKernel(Host& host, SessionCache& sessions, const Model& model, const Node& node,
                                       std::int64_t opset);

} // namespace graphloupe
