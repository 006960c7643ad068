#pragma once

#include "core/dialects/aten/schemas/torch_names.h"
#include "core/run/kernel.h"

/// Each of these gives null for a node that is not of its kind.
namespace graphloupe::libtorch {

std::shared_ptr<Kernel> controlFlowKernel(const Model& model, const Node& node, const TorchName& name);
/// For the nodes of a verbose ONNX export, and of an ONNX model that was imported into torch-MLIR.
std::shared_ptr<Kernel> onnxNodeKernel(const Model& model, const Node& node, Host& host);

/// The same live value, shown as it is now.
RunValue refreshed(RunValue value);

} // namespace graphloupe::libtorch
