#include "core/dialects/onnx/kernels/control_flow.h"

#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/axis_slices.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"

namespace graphloupe {
namespace {

GraphId graphIn(const Node& node, std::string_view attribute) {
    const Datum* graph = node.attribute(attribute);
    if (!graph || !graph->is(Datum::Kind::Graph)) {
        fail("it has no graph in the attribute '{}'", attribute);
    }
    return graph->graph();
}

std::int64_t onlyElement(const RunValue& value, std::string_view what) {
    const std::optional<Tensor> tensor = asTensor(value.datum);
    if (!tensor || tensor->elementCount() != 1) {
        fail("{} must be a single element, but is {}", what, typeText(value.datum.type()));
    }
    return toInts(*tensor)[0];
}

RunValue scalar(DType dtype, std::size_t rank, std::int64_t number) {
    return {Datum::ofTensor(tensorFromInts(dtype, Sizes(rank, 1), {&number, 1}))};
}

struct LoopBody : Body {
    LoopBody(const Model& model, const Node& node) : Body(model, node) {
        if (node.inputs.size() < 2 || inputCount < node.inputs.size() || outputTypes.size() + 1 < node.inputs.size()) {
            fail("it has {} inputs, which does not fit a body with {} inputs and {} outputs", node.inputs.size(),
                 inputCount, outputTypes.size());
        }
        const auto rankOf = [&](std::size_t slot) {
            return model[model[graph].inputs[slot]].type.shape.value_or(Shape()).size();
        };
        counterRank = rankOf(0);
        conditionRank = rankOf(1);
    }

    std::size_t counterRank;
    std::size_t conditionRank;
};

class LoopRun : public Activation {
public:
    LoopRun(std::shared_ptr<const LoopBody> body, std::span<const RunValue> inputs)
        : body_(std::move(body)), carried_(inputs.begin() + 2, inputs.end()),
          limit_(inputs[0].datum.isNone() ? INT64_MAX : onlyElement(inputs[0], "the trip count")),
          goesOn_(inputs[1].datum.isNone() || onlyElement(inputs[1], "the condition") != 0),
          heedsBody_(!inputs[1].datum.isNone() || inputs[0].datum.isNone()),
          gathered_(body_->outputTypes.size() - 1 - carried_.size()) {}

    Next resume(RunValues results) override {
        if (iteration_ > 0) {
            goesOn_ = !heedsBody_ || onlyElement(results[0], "the condition that the body gives") != 0;
            std::move(results.begin() + 1, results.begin() + 1 + std::ssize(carried_), carried_.begin());
            for (std::size_t index = 0; index < gathered_.size(); ++index) {
                gathered_[index].push_back(results[1 + carried_.size() + index].datum.tensor());
            }
        }
        if (goesOn_ && iteration_ < limit_) {
            RunValues arguments{scalar(DType::Int64, body_->counterRank, iteration_),
                                scalar(DType::Bool, body_->conditionRank, 1)};
            std::ranges::move(carried_, std::back_inserter(arguments));
            return GraphCall{body_->graph, std::move(arguments), nullptr, iteration_++};
        }
        RunValues outputs = std::move(carried_);
        for (const std::vector<Tensor>& parts : gathered_) {
            outputs.push_back(body_->gather(parts, outputs.size() + 1));
        }
        return outputs;
    }

private:
    std::shared_ptr<const LoopBody> body_;
    RunValues carried_;
    std::int64_t limit_;
    bool goesOn_;
    /// A loop with a trip count and no condition ignores the body's. With neither, nothing else could end it.
    bool heedsBody_;
    std::vector<std::vector<Tensor>> gathered_;
    std::int64_t iteration_ = 0;
};

class SequenceMapRun : public Activation {
public:
    SequenceMapRun(std::shared_ptr<const Body> body, std::span<const RunValue> inputs)
        : body_(std::move(body)), inputs_(inputs.begin(), inputs.end()), mapped_(body_->outputTypes.size()) {
        length_ = inputs_.empty() ? 0 : std::ssize(inputs_[0].datum.itemsInPlace());
        for (const RunValue& input : inputs_) {
            if (input.datum.hasItems() && std::ssize(input.datum.itemsInPlace()) != length_) {
                fail("its sequences have {} and {} items", length_, input.datum.itemsInPlace().size());
            }
        }
    }

    Next resume(RunValues results) override {
        for (std::size_t index = 0; index < results.size(); ++index) {
            mapped_[index].push_back(std::move(results[index].datum));
        }
        RunValues values;
        if (iteration_ < length_) {
            for (const RunValue& input : inputs_) {
                values.push_back(input.datum.hasItems() ? RunValue{input.datum.itemsInPlace()[iteration_]} : input);
            }
            return GraphCall{body_->graph, std::move(values), nullptr, iteration_++};
        }
        for (std::vector<Datum>& items : mapped_) {
            values.push_back({Datum::ofList(std::move(items), Type::tensor(body_->outputTypes[values.size()].dtype))});
        }
        return values;
    }

private:
    std::shared_ptr<const Body> body_;
    RunValues inputs_;
    std::vector<std::vector<Datum>> mapped_;
    std::int64_t length_ = 0;
    std::int64_t iteration_ = 0;
};

} // namespace

Body::Body(const Model& model, const Node& node, std::string_view attribute)
    : graph(graphIn(node, attribute)), inputCount(model[graph].inputs.size()) {
    for (const ValueId output : model[graph].outputs) {
        outputTypes.push_back(output ? model[output].type : Type());
    }
}

RunValue Body::gather(std::span<const Tensor> parts, std::size_t output, std::int64_t axis) const {
    if (!parts.empty()) {
        return {Datum::ofTensor(stack(parts, axis))};
    }
    const Type& declared = outputTypes[output];
    Sizes sizes;
    for (const Dim& dim : declared.shape.value_or(Shape())) {
        sizes.push_back(std::max<std::int64_t>(dim.size, 0));
    }
    const std::int64_t rank = std::ssize(sizes);
    sizes.insert(sizes.begin() + std::clamp<std::int64_t>(axis < 0 ? axis + rank + 1 : axis, 0, rank), 0);
    return {Datum::ofTensor(blankTensor(declared.dtype == DType::Unknown ? DType::Float32 : declared.dtype, sizes))};
}

std::shared_ptr<Kernel> ifKernel(const Node& node) {
    const std::array branches{graphIn(node, "else_branch"), graphIn(node, "then_branch")};
    if (node.inputs.empty()) {
        fail("it has no condition");
    }
    return makeKernel(interpreterName, [branches](const KernelCall& call) -> Kernel::Outcome {
        return std::make_unique<SingleCall>(GraphCall{branches[onlyElement(call.inputs[0], "the condition") != 0]});
    });
}

std::shared_ptr<Kernel> loopKernel(const Model& model, const Node& node) {
    const auto body = std::make_shared<const LoopBody>(model, node);
    return makeKernel(interpreterName, [body](const KernelCall& call) -> Kernel::Outcome {
        return std::make_unique<LoopRun>(body, call.inputs);
    });
}

std::shared_ptr<Kernel> sequenceMapKernel(const Model& model, const Node& node) {
    const auto body = std::make_shared<const Body>(model, node);
    return makeKernel(interpreterName, [body](const KernelCall& call) -> Kernel::Outcome {
        return std::make_unique<SequenceMapRun>(body, call.inputs);
    });
}

std::shared_ptr<Kernel> callKernel(const Model& model, const Node& node) {
    // The first attribute of a name counts, so the defaults go last.
    std::vector<Attribute> attributes = node.attributes;
    std::ranges::copy(model[node.callee].attributes, std::back_inserter(attributes));
    const Bindings bindings = std::make_shared<const std::vector<Attribute>>(std::move(attributes));
    return makeKernel(interpreterName, [callee = node.callee, bindings](const KernelCall& call) -> Kernel::Outcome {
        return std::make_unique<SingleCall>(
            GraphCall{callee, {call.inputs.begin(), call.inputs.end()}, nullptr, -1, bindings});
    });
}

} // namespace graphloupe
