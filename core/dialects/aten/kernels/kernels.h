#pragma once

#include "core/dialects/aten/schemas/torch_names.h"
#include "core/run/kernel.h"

/// Each of these gives null for a node that is not of its kind.
namespace graphloupe::libtorch {

std::shared_ptr<Kernel> controlFlowKernel(const Model& model, const Node& node, const TorchName& name);
/// For the branches, loops and wrappers of an exported program.
std::shared_ptr<Kernel> higherOrderKernel(const Model& model, const Node& node);
/// `kernel` itself, unless the node lies in a `torch.autocast` block.
std::shared_ptr<Kernel> underAutocast(std::shared_ptr<Kernel> kernel, const Model& model, const Node& node);
/// For the nodes of a verbose ONNX export, and of an ONNX model that was imported into torch-MLIR.
std::shared_ptr<Kernel> onnxNodeKernel(const Model& model, const Node& node, Host& host);

/// The same live value, shown as it is now.
RunValue refreshed(RunValue value);

} // namespace graphloupe::libtorch
