#pragma once

#include "core/base/error.h"
#include "core/run/kernel.h"

namespace graphloupe {

/// One ONNX node, apart from its model.
struct OnnxOperator {
    /// Its ids serve only to tell which inputs and outputs are omitted.
    Node node;
    /// Of its domain.
    std::int64_t opset = 0;
    /// Without shapes; of kind None where an input is omitted.
    std::vector<Type> inputTypes;
    /// What ONNX Runtime said.
    std::string reason;
    /// A serialised ModelProto of the node alone, with its subgraphs, and without inputs or outputs.
    std::string skeleton;
};

/// Tells a dead end from a fault in the operands, which is the better thing to report.
struct MissingKernel : Error {
    using Error::Error;
};

/// Names the operator and its dtypes, unless ONNX Runtime gave another reason than a lack of kernels.
MissingKernel missingKernel(const OnnxOperator& refused);

/// Refuses a node that ONNX Runtime would accept, and then fail on for a reason that is not the model's.
void requireDependableKernel(const Node& node);

/// A kernel for what ONNX Runtime has refused, or null. It is asked once for each node and list of input types. Its
/// outcome must be values.
std::shared_ptr<Kernel> fallbackKernel(Host& host, const OnnxOperator& refused);

} // namespace graphloupe
