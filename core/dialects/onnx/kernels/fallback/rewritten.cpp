#include "core/dialects/onnx/kernels/fallback/routes.h"
#include "core/dialects/onnx/kernels/own/axis_slices.h"
#include "core/dialects/onnx/kernels/own/kernels.h"

#include <algorithm>

namespace graphloupe::fallback {
namespace {

/// Runs one operator of opset 21 on the spot.
Datum apply(Host& host, const char* op, std::vector<Datum> operands, std::vector<Attribute> attributes = {}) {
    RunValues inputs;
    for (Datum& operand : operands) {
        inputs.push_back({std::move(operand)});
    }
    const Node node{
        .op = op, .attributes = std::move(attributes), .inputs = {inputs.size(), ValueId{0}}, .outputs = {ValueId{0}}};
    return runKernel(*kernelFor(host, node, 21), inputs, 0).at(0).datum;
}

/// ONNX Runtime's recurrent operators only take the sequence first.
std::shared_ptr<Kernel> sequenceFirst(Host& host, const OnnxOperator& refused) {
    Node node = refused.node;
    node.setAttribute("layout", Datum::ofInt(0));
    const auto run = [&host](Kernel& kernel, const KernelCall& call) {
        const auto transpose = [&](RunValues& values, std::size_t slot, const Sizes& order) {
            if (slot < values.size() && !values[slot].datum.isNone()) {
                values[slot].datum = apply(host, "Transpose", {values[slot].datum}, {{"perm", Datum::ofInts(order)}});
            }
        };
        RunValues inputs(call.inputs.begin(), call.inputs.end());
        // The data, and the initial hidden and cell states.
        for (const std::size_t slot : {0, 5, 6}) {
            transpose(inputs, slot, {1, 0, 2});
        }
        RunValues outputs = runKernel(kernel, inputs, call.seed);
        transpose(outputs, 0, {2, 0, 1, 3});
        transpose(outputs, 1, {1, 0, 2});
        transpose(outputs, 2, {1, 0, 2});
        return outputs;
    };
    return wrapKernel(kernelFor(host, node, refused.opset), "transposed", run);
}

/// The default locale, en_US, is not installed everywhere.
std::shared_ptr<Kernel> inNeutralLocale(Host& host, const OnnxOperator& refused) {
    Node node = refused.node;
    node.setAttribute("locale", Datum::ofString("C.UTF-8"));
    return wrapKernel(kernelFor(host, node, refused.opset), "in the C.UTF-8 locale");
}

Datum shiftedToUnsigned(const Tensor& tensor) {
    const auto fill = [&](std::span<std::byte> out) {
        std::ranges::transform(tensor.bytes().span, out.begin(), [](std::byte bits) { return bits ^ std::byte{128}; });
    };
    return Datum::ofTensor(Tensor::fromBytes(DType::UInt8, tensor.sizes, Bytes::build(tensor.bytes().size(), fill)));
}

/// The padding depends on the input's sizes, so the kernel is made again when it changes.
class ExplicitlyPadded : public Kernel {
public:
    ExplicitlyPadded(Host& host, const OnnxOperator& refused) : host_(host), refused_(refused) {}

    Outcome run(const KernelCall& call) override {
        const std::vector<own::Window> windows = own::windowsOf({refused_.node, refused_.opset, call.inputs});
        Sizes pads;
        std::ranges::transform(windows, std::back_inserter(pads), &own::Window::before);
        std::ranges::transform(windows, std::back_inserter(pads), &own::Window::after);
        if (pads != pads_) {
            Node node = refused_.node;
            node.setAttribute("auto_pad", Datum::ofString("NOTSET"));
            node.setAttribute("pads", Datum::ofInts(pads));
            padded_ = wrapKernel(kernelFor(host_, node, refused_.opset), "with explicit pads");
            pads_ = std::move(pads);
        }
        Outcome outcome = padded_->run(call);
        name = padded_->name;
        return outcome;
    }

private:
    Host& host_;
    OnnxOperator refused_;
    Sizes pads_;
    std::shared_ptr<Kernel> padded_;
};

} // namespace

std::shared_ptr<Kernel> onUnsignedOperands(Host& host, const OnnxOperator& refused) {
    const bool hasScales = refused.node.op.starts_with("QLinear");
    const std::size_t slot = hasScales ? 3 : refused.inputTypes[0].dtype == DType::Int8 ? 0 : 1;
    const std::size_t zeroPoint = slot + 2;
    Node node = refused.node;
    node.inputs.resize(std::max(node.inputs.size(), zeroPoint + 1));
    node.inputs[zeroPoint] = node.inputs[slot];
    const auto run = [=](Kernel& kernel, const KernelCall& call) {
        RunValues inputs(call.inputs.begin(), call.inputs.end());
        inputs.resize(std::max(inputs.size(), zeroPoint + 1));
        for (Datum* operand : {&inputs[slot].datum, &inputs[zeroPoint].datum}) {
            *operand = shiftedToUnsigned(operand->isNone() ? blankTensor(DType::Int8, {}) : operand->tensor());
        }
        return runKernel(kernel, inputs, call.seed);
    };
    return wrapKernel(kernelFor(host, node, refused.opset), "on unsigned operands", run);
}

std::shared_ptr<Kernel> withExplicitPads(Host& host, const OnnxOperator& refused) {
    return std::make_shared<ExplicitlyPadded>(host, refused);
}

std::shared_ptr<Kernel> rewritten(Host& host, const OnnxOperator& refused) {
    const std::string& op = refused.node.op;
    if ((op == "RNN" || op == "GRU" || op == "LSTM") && attributeOf(refused, "layout") == Datum::ofInt(1)) {
        return sequenceFirst(host, refused);
    }
    return op == "StringNormalizer" && !refused.node.attribute("locale") ? inNeutralLocale(host, refused) : nullptr;
}

} // namespace graphloupe::fallback
