#include "core/analysis/schema.h"
#include "core/base/error.h"
#include "core/dialects/onnx/kernels/fallback/routes.h"
#include "core/dialects/onnx/schemas.h"
#include "core/ir/elements.h"

#include <algorithm>

namespace graphloupe::fallback {
namespace {

/// The next dtype that has more kernels, or the same where there is none.
DType wider(DType dtype, std::string_view op) {
    const int bits = bitsPerElement(dtype);
    if (isFloat(dtype)) {
        return bits < 32 ? DType::Float32 : dtype;
    }
    if (op == "BitShift") {
        return bits < 32 ? DType::UInt32 : DType::UInt64;
    }
    if (isInteger(dtype) || (dtype == DType::Bool && (op == "Where" || op == "EyeLike" || op == "Unique"))) {
        return bits < 32 ? DType::Int32 : DType::Int64;
    }
    return dtype;
}

Tensor exactlyAs(const Tensor& tensor, DType dtype) {
    Tensor converted = castTensor(tensor, dtype);
    if (tensor.dtype == DType::UInt64 && dtype == DType::Int64 &&
        std::ranges::any_of(toInts(converted), [](std::int64_t number) { return number < 0; })) {
        throw MissingKernel("there is no kernel for uint64, and the operand does not fit in int64");
    }
    return converted;
}

} // namespace

std::shared_ptr<Kernel> widened(Host& host, const OnnxOperator& refused) {
    const Node& node = refused.node;
    const OperatorSchema& schema = *findSchema(node.op, node.domain, refused.opset);
    // For these a dtype is part of the meaning, and not just of the precision.
    if (node.op.find("uantize") != std::string::npos || node.op.starts_with("QLinear") || node.op == "CastLike" ||
        node.op == "BitCast" || node.op.ends_with("Integer")) {
        return nullptr;
    }
    // By type variable.
    std::map<std::string, DType> original;
    for (std::size_t slot = 0; slot < refused.inputTypes.size(); ++slot) {
        const Type& type = refused.inputTypes[slot];
        const PortSchema& port = *schema.input(slot);
        if (type.isTensor() && port.allowedTypes.size() > 1 && wider(type.dtype, node.op) != type.dtype) {
            original[port.typeName] = type.dtype;
        }
    }
    if (original.empty()) {
        return nullptr;
    }
    // Without the attribute, the result has the dtype of the input.
    if (schema.attribute("dtype") && attributeOf(refused, "dtype").isNone()) {
        original[schema.outputs[0].typeName] = refused.inputTypes[0].dtype;
    }
    const auto run = [=, &schema](Kernel& kernel, const KernelCall& call) {
        RunValues inputs(call.inputs.begin(), call.inputs.end());
        for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
            Datum& datum = inputs[slot].datum;
            if (datum.isTensor() && original.contains(schema.input(slot)->typeName)) {
                datum = Datum::ofTensor(exactlyAs(datum.tensor(), wider(datum.tensor().dtype, schema.op)));
            }
        }
        RunValues outputs = runKernel(kernel, inputs, call.seed);
        for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
            const auto declared = original.find(schema.output(slot)->typeName);
            if (declared != original.end() && outputs[slot].datum.isTensor()) {
                outputs[slot].datum = Datum::ofTensor(castTensor(outputs[slot].datum.tensor(), declared->second));
            }
        }
        return outputs;
    };
    return wrapKernel(kernelFor(host, node, refused.opset), "on a wider dtype", run);
}

} // namespace graphloupe::fallback
