#pragma once

#include "core/run/kernel.h"

namespace graphloupe {

/// ONNX Runtime takes time in the square of a node's inputs to make its session. This gives it the inputs of a Concat,
/// Max, Mean, Min or Sum a few hundred at a time. Null for other operators, and for a node with no more than that.
std::shared_ptr<Kernel> wideNodeKernel(Host& host, const Node& node, std::int64_t opset);

} // namespace graphloupe
