#include "core/dialects/onnx/kernels/widening.h"

#include "core/ir/elements.h"
#include "core/run/map_tensors.h"

namespace graphloupe {
namespace {

void convert(RunValue& value, DType from, DType to) {
    // The items of a sequence have one dtype.
    const bool isSequence = value.datum.is(Datum::Kind::List) && !value.datum.itemsInPlace().empty();
    const Datum& first = isSequence ? value.datum.itemsInPlace()[0] : value.datum;
    if (!first.isTensor() || first.tensor().dtype == from) {
        value.datum = mapTensors(
            value.datum, [&](const Tensor& tensor) { return tensor.dtype == from ? castTensor(tensor, to) : tensor; });
    }
}

void roundOutputs(RunValues& outputs, const std::vector<std::size_t>& slots) {
    for (const std::size_t slot : slots) {
        if (slot < outputs.size()) {
            convert(outputs[slot], DType::Float32, DType::Float16);
        }
    }
}

class RoundingActivation : public Activation {
public:
    RoundingActivation(std::unique_ptr<Activation> inner, std::vector<std::size_t> rounded)
        : inner_(std::move(inner)), rounded_(std::move(rounded)) {}

    Next resume(RunValues results) override {
        for (RunValue& result : results) {
            convert(result, DType::Float16, DType::Float32);
        }
        Next next = inner_->resume(std::move(results));
        if (auto* outputs = std::get_if<RunValues>(&next)) {
            roundOutputs(*outputs, rounded_);
        }
        return next;
    }

private:
    std::unique_ptr<Activation> inner_;
    std::vector<std::size_t> rounded_;
};

class WideningKernel : public Kernel {
public:
    WideningKernel(std::shared_ptr<Kernel> inner, std::vector<std::size_t> rounded)
        : inner_(std::move(inner)), rounded_(std::move(rounded)) {
        captures = inner_->captures;
    }

    Outcome run(const KernelCall& call) override {
        RunValues inputs(call.inputs.begin(), call.inputs.end());
        for (RunValue& input : inputs) {
            convert(input, DType::Float16, DType::Float32);
        }
        Outcome outcome = inner_->run({inputs, call.seed});
        name = inner_->name;
        isRandom = inner_->isRandom;
        if (auto* outputs = std::get_if<RunValues>(&outcome)) {
            roundOutputs(*outputs, rounded_);
            return outcome;
        }
        return std::make_unique<RoundingActivation>(std::get<1>(std::move(outcome)), rounded_);
    }

private:
    std::shared_ptr<Kernel> inner_;
    std::vector<std::size_t> rounded_;
};

bool isFloat16(const Type& type) {
    return type.items.empty() ? type.dtype == DType::Float16 : isFloat16(type.items.back());
}

} // namespace

std::shared_ptr<Kernel> withoutFloat16Rounding(std::shared_ptr<Kernel> kernel, const Model& model, const Node& node) {
    // An operator that runs its own subgraphs must be fed the types that they declare.
    if (!kernel->captures.empty() || node.attribute("decoder")) {
        return kernel;
    }
    std::vector<std::size_t> rounded;
    const std::vector<ValueId>& outputs = model[model.entry].outputs;
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
        const ValueId output = node.outputs[slot];
        if (output && std::ranges::find(outputs, output) != outputs.end() && isFloat16(model[output].type)) {
            rounded.push_back(slot);
        }
    }
    return std::make_shared<WideningKernel>(std::move(kernel), std::move(rounded));
}

} // namespace graphloupe
