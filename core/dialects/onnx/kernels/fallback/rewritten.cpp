#include "core/dialects/onnx/kernels/fallback/routes.h"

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

} // namespace

std::shared_ptr<Kernel> rewritten(Host& host, const OnnxOperator& refused) {
    const std::string& op = refused.node.op;
    if ((op == "RNN" || op == "GRU" || op == "LSTM") && attributeOf(refused, "layout") == Datum::ofInt(1)) {
        return sequenceFirst(host, refused);
    }
    return op == "StringNormalizer" && !refused.node.attribute("locale") ? inNeutralLocale(host, refused) : nullptr;
}

} // namespace graphloupe::fallback
