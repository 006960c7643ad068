#pragma once

#include "core/dialects/onnx/kernels/fallback/fallbacks.h"

/// The ways round a kernel that ONNX Runtime lacks or gets wrong. Each gives null where it does not apply. The kernels
/// that they ask the host for may take further routes in turn, and every route leads away from where it began.
namespace graphloupe::fallback {

using Route = std::shared_ptr<Kernel> (*)(Host&, const OnnxOperator&);

std::shared_ptr<Kernel> ownKernel(Host& host, const OnnxOperator& refused);
/// The same, only for operators on which another route would round twice or overflow.
std::shared_ptr<Kernel> preferredOwnKernel(Host& host, const OnnxOperator& refused);
/// For an empty input: results of the inferred shapes, which are empty too, or sums or means of nothing.
std::shared_ptr<Kernel> resultOfNothing(Host& host, const OnnxOperator& refused);
/// An integer product or convolution with its int8 operand, and that one's zero point, shifted into uint8.
std::shared_ptr<Kernel> onUnsignedOperands(Host& host, const OnnxOperator& refused);
/// A convolution with its automatic padding spelt out.
std::shared_ptr<Kernel> withExplicitPads(Host& host, const OnnxOperator& refused);
/// The same computation in a form that ONNX Runtime takes: another layout, another locale.
std::shared_ptr<Kernel> rewritten(Host& host, const OnnxOperator& refused);
/// The operator of a neighbouring opset, where that means the same.
std::shared_ptr<Kernel> inOtherOpset(Host& host, const OnnxOperator& refused);
std::shared_ptr<Kernel> functionBody(Host& host, const OnnxOperator& refused);
/// On a dtype that holds the inputs exactly, with the results rounded once.
std::shared_ptr<Kernel> widened(Host& host, const OnnxOperator& refused);

/// The attribute, or else its default.
Datum attributeOf(const OnnxOperator& refused, std::string_view name);
/// The host's kernel for the node. Throws for one with subgraphs, whose model is no longer at hand.
std::shared_ptr<Kernel> kernelFor(Host& host, const Node& node, std::int64_t opset);
RunValues runKernel(Kernel& kernel, std::span<const RunValue> inputs, std::uint64_t seed);

/// Runs `inner` inside `run`, and is named after it: `ONNX Runtime, as float32`.
std::shared_ptr<Kernel> wrapKernel(std::shared_ptr<Kernel> inner, std::string how,
                                   std::function<RunValues(Kernel&, const KernelCall&)> run = {});

} // namespace graphloupe::fallback
