#include "core/dialects/onnx/kernels/fallback/routes.h"

#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/operands.h"

#include <algorithm>

namespace graphloupe::fallback {
namespace {

class WrappedKernel : public Kernel {
public:
    WrappedKernel(std::shared_ptr<Kernel> inner, std::string how,
                  std::function<RunValues(Kernel&, const KernelCall&)> run)
        : inner_(std::move(inner)), how_(std::move(how)), run_(std::move(run)) {}

    Outcome run(const KernelCall& call) override {
        RunValues outputs = run_ ? run_(*inner_, call) : runKernel(*inner_, call.inputs, call.seed);
        name = inner_->name.find(how_) == std::string::npos ? inner_->name + ", " + how_ : inner_->name;
        isRandom = inner_->isRandom;
        return outputs;
    }

private:
    std::shared_ptr<Kernel> inner_;
    std::string how_;
    std::function<RunValues(Kernel&, const KernelCall&)> run_;
};

} // namespace

Datum attributeOf(const OnnxOperator& refused, std::string_view name) {
    return own::Operands(refused.node, refused.opset, {}).attribute(name);
}

std::shared_ptr<Kernel> kernelFor(Host& host, const Node& node, std::int64_t opset) {
    if (std::ranges::any_of(node.attributes, [](const Attribute& a) { return a.value.is(Datum::Kind::Graph); })) {
        fail("ONNX Runtime has no kernel for this {}", node.op);
    }
    Model scratch;
    Node copy{.op = node.op, .domain = node.domain, .attributes = node.attributes};
    const GraphId graph = scratch.addGraph({});
    for (const ValueId input : node.inputs) {
        copy.inputs.push_back(input ? scratch.addInput(graph, "input") : ValueId());
    }
    for (const ValueId output : node.outputs) {
        copy.outputs.push_back(output ? scratch.addUndefined(graph, "output") : ValueId());
    }
    return host.loweredKernel(scratch, scratch[scratch.addNode(graph, std::move(copy))], opset);
}

RunValues runKernel(Kernel& kernel, std::span<const RunValue> inputs, std::uint64_t seed) {
    return std::get<RunValues>(kernel.run({inputs, seed}));
}

std::shared_ptr<Kernel> wrapKernel(std::shared_ptr<Kernel> inner, std::string how,
                                   std::function<RunValues(Kernel&, const KernelCall&)> run) {
    return std::make_shared<WrappedKernel>(std::move(inner), std::move(how), std::move(run));
}

} // namespace graphloupe::fallback
