#include "core/base/error.h"
#include "core/dialects/onnx/kernels/fallback/routes.h"
#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/dialects/onnx/node_inference.h"
#include "core/dialects/onnx/registry.h"

#include <cmath>

namespace graphloupe::fallback {
namespace {

std::shared_ptr<Kernel> kernelOf(const OnnxOperator& refused, own::Compute compute) {
    return makeKernel("Graphloupe's own kernel", [node = refused.node, opset = refused.opset, compute](auto& call) {
        const own::Results results = compute(own::Operands(node, opset, call.inputs));
        RunValues outputs(node.outputs.size());
        for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
            outputs[slot].datum = node.outputs[slot] ? Datum::ofTensor(results.at(slot)) : Datum();
        }
        return outputs;
    });
}

own::Results inferredWithoutElements(const own::Operands& operands) {
    const Node& node = operands.node;
    const Model noModel;
    DimSymbols symbols;
    std::vector<inference::Facts> inputs(operands.size());
    inference::NodeView view{noModel, node, operands.opset, {}, symbols};
    for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
        if (operands.has(slot)) {
            inputs[slot] = inference::factsOfConstant(Datum::ofTensor(operands[slot]));
        }
        view.inputs.push_back(operands.has(slot) ? &inputs[slot] : nullptr);
    }
    own::Results results;
    for (const inference::Facts& output : inferOperator(view, registeredSchema(node.op, "", operands.opset), {})) {
        const std::optional<Sizes> sizes = output.type.fixedSizes();
        if (!sizes) {
            fail("its result has no known shape where an input is empty");
        }
        // A sum of nothing is 0, or the zero point that stands for it, and a mean of nothing is NaN.
        const double filler = node.op == "QLinearMatMul"           ? toDoubles(operands[7]).at(0)
                              : node.op.ends_with("Normalization") ? NAN
                                                                   : 0;
        results.push_back(filledTensor(output.type.dtype, *sizes, filler).loaded());
    }
    return results;
}

} // namespace

std::shared_ptr<Kernel> ownKernel(Host& /*host*/, const OnnxOperator& refused) {
    const bool isStandard = canonicalDomain(refused.node.domain).empty();
    const own::Compute compute = isStandard ? own::find(refused.node.op, refused.opset) : nullptr;
    return compute ? kernelOf(refused, compute) : nullptr;
}

std::shared_ptr<Kernel> preferredOwnKernel(Host& host, const OnnxOperator& refused) {
    const std::string& op = refused.node.op;
    // A conversion that ONNX Runtime has, and only refuses in a newer opset, is better left to it.
    const bool converts = (op == "Cast" || op.ends_with("Linear")) && refused.opset <= 25;
    // The function body of Softplus overflows, and no wider dtype holds a uint64.
    const bool isUInt64 = !refused.inputTypes.empty() && refused.inputTypes[0].dtype == DType::UInt64;
    return converts || op == "Softplus" || isUInt64 ? ownKernel(host, refused) : nullptr;
}

std::shared_ptr<Kernel> resultOfNothing(Host& /*host*/, const OnnxOperator& refused) {
    return kernelOf(refused, inferredWithoutElements);
}

} // namespace graphloupe::fallback
