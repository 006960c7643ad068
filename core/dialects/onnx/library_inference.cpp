#include "core/dialects/onnx/library_inference.h"

#include "core/base/error.h"
#include "core/formats/onnx/attribute_codec.h"
#include "core/ir/elements.h"

#include <onnx/defs/schema.h>

#include <forward_list>

namespace graphloupe::inference {
namespace {

constexpr std::int64_t mostElementsToPass = 4096;

class NestedGraph final : public onnx::GraphInferencer {
public:
    NestedGraph(GraphId graph, const NestedInference& infer) : graph_(graph), infer_(infer) {}

    std::vector<const onnx::TypeProto*> doInferencing(const std::vector<const onnx::TypeProto*>& inputs,
                                                      const std::vector<const onnx::TensorProto*>&) override {
        std::vector<Type> types;
        for (const onnx::TypeProto* input : inputs) {
            types.push_back(input ? typeFromProto(*input) : Type());
        }
        std::vector<const onnx::TypeProto*> outputs;
        for (const Type& type : infer_(graph_, types)) {
            outputs.push_back(&outputs_.emplace_front(typeToProto(type)));
            isComplete = isComplete && type.isKnown();
        }
        return outputs;
    }

    bool isComplete = true;

private:
    GraphId graph_;
    const NestedInference& infer_;
    std::forward_list<onnx::TypeProto> outputs_;
};

std::optional<Tensor> knownData(const Facts& facts) {
    if (facts.constant) {
        const bool isAtHand = !facts.constant->isMissing() && facts.constant->elementCount() <= mostElementsToPass;
        return isAtHand ? facts.constant : std::nullopt;
    }
    if (!facts.contents) {
        return std::nullopt;
    }
    std::vector<std::int64_t> integers;
    std::vector<double> fractions;
    for (const auto& [numerator, denominator] : *facts.contents) {
        if (!numerator.number()) {
            return std::nullopt;
        }
        integers.push_back(*numerator.number());
        fractions.push_back(static_cast<double>(integers.back()) / static_cast<double>(denominator));
    }
    const Sizes sizes = facts.type.fixedSizes().value();
    return isFloat(facts.type.dtype) ? tensorFromDoubles(facts.type.dtype, sizes, fractions)
                                     : tensorFromInts(facts.type.dtype, sizes, integers);
}

/// Just the inputs and outputs, which a few rules look at.
void outline(const Model& model, GraphId graph, onnx::GraphProto& proto) {
    for (const ValueId input : model[graph].inputs) {
        *proto.add_input()->mutable_type() = typeToProto(model[input].type);
    }
    for (const ValueId output : model[graph].outputs) {
        *proto.add_output()->mutable_type() = typeToProto(output ? model[output].type : Type());
    }
}

/// Makes messages only of what the rule asks for.
class Context final : public onnx::InferenceContext {
public:
    Context(const NodeView& view, const NestedInference& nested)
        : view_(view), nested_(nested), outputs_(view.node.outputs.size()) {
        inputs_.reserve(view.inputs.size());
        for (const Facts* input : view.inputs) {
            inputs_.push_back(input ? typeToProto(input->type) : onnx::TypeProto());
        }
    }

    const onnx::AttributeProto* getAttribute(const std::string& name) const override {
        const Datum* value = view_.node.attribute(name);
        if (!value) {
            return nullptr;
        }
        std::vector<Tensor> unread;
        onnx_format::encodeAttribute(
            {name, *value}, attributes_.emplace_front(), onnx_format::holdBackIn(unread),
            [&](GraphId graph, onnx::GraphProto& proto) { outline(view_.model, graph, proto); });
        return &attributes_.front();
    }

    std::size_t getNumInputs() const override { return inputs_.size(); }
    std::size_t getNumOutputs() const override { return outputs_.size(); }
    bool hasInput(std::size_t slot) const override { return view_.has(slot); }
    onnx::TypeProto* getOutputType(std::size_t slot) override { return &outputs_.at(slot); }

    const onnx::TypeProto* getInputType(std::size_t slot) const override {
        return inputs_.at(slot).value_case() == onnx::TypeProto::VALUE_NOT_SET ? nullptr : &inputs_[slot];
    }

    const onnx::TensorProto* getInputData(std::size_t slot) const override {
        const std::optional<Tensor> data = view_.has(slot) ? knownData(*view_.inputs[slot]) : std::nullopt;
        return data ? &tensors_.emplace_front(tensorToProto(*data)) : nullptr;
    }

    const onnx::SparseTensorProto* getInputSparseData(std::size_t) const override { return nullptr; }
    const onnx::TensorShapeProto* getSymbolicInput(std::size_t) const override { return nullptr; }

    onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& name) override {
        const Datum* graph = view_.node.attribute(name);
        return graph ? &graphs_.emplace_front(graph->graph(), nested_) : nullptr;
    }

    /// Rules complain of a type that is merely unknown, which is no fault of the node's.
    bool knowsAllTypes() const {
        const auto isTyped = [](const Facts* input) {
            return !input ||
                   (input->type.isKnown() && !(input->type.isTensor() && input->type.dtype == DType::Unknown));
        };
        return std::ranges::all_of(view_.inputs, isTyped) && std::ranges::all_of(graphs_, &NestedGraph::isComplete);
    }

    std::vector<Type> outputTypes() const {
        std::vector<Type> types;
        std::ranges::transform(outputs_, std::back_inserter(types), typeFromProto);
        return types;
    }

private:
    const NodeView& view_;
    const NestedInference& nested_;
    std::vector<onnx::TypeProto> inputs_;
    std::vector<onnx::TypeProto> outputs_;
    mutable std::forward_list<onnx::AttributeProto> attributes_;
    mutable std::forward_list<onnx::TensorProto> tensors_;
    std::forward_list<NestedGraph> graphs_;
};

/// libonnx's rules count on the checker having passed the node, and may crash otherwise.
bool isWellFormed(const NodeView& view, const onnx::OpSchema& schema) {
    const std::int64_t inputs = std::ssize(view.inputs);
    const std::int64_t outputs = std::ssize(view.node.outputs);
    if (inputs < schema.min_input() || inputs > schema.max_input() || outputs < schema.min_output() ||
        outputs > schema.max_output()) {
        return false;
    }
    for (std::size_t slot = 0; slot < view.inputs.size(); ++slot) {
        const auto& formal = schema.inputs()[std::min(slot, schema.inputs().size() - 1)];
        const bool mayBeOmitted = formal.GetOption() == onnx::OpSchema::Optional;
        // Only rules that need no type at all can do without one.
        if (view.has(slot) ? !view.inputs[slot]->type.isKnown() && schema.Name() != "Cast" && schema.Name() != "Shape"
                           : !mayBeOmitted) {
            return false;
        }
    }
    return std::ranges::all_of(schema.attributes(), [&](const auto& entry) {
        return !entry.second.required || view.node.attribute(entry.first);
    });
}

void requirePositiveSteps(const NodeView& view) {
    for (const Attribute& attribute : view.node.attributes) {
        if ((attribute.name == "strides" || attribute.name == "dilations") &&
            std::ranges::any_of(attribute.value.asInts(), [](std::int64_t step) { return step <= 0; })) {
            fail("its {} must be positive", attribute.name);
        }
    }
}

} // namespace

std::vector<Type> inferWithLibrary(const NodeView& view, const onnx::OpSchema& schema, const NestedInference& nested) {
    if (!isWellFormed(view, schema)) {
        return std::vector<Type>(view.node.outputs.size());
    }
    requirePositiveSteps(view);
    Context context(view, nested);
    try {
        schema.GetTypeAndShapeInferenceFunction()(context);
        if (context.knowsAllTypes()) {
            schema.CheckInputOutputType(context);
        }
    } catch (const std::runtime_error&) {
        if (context.knowsAllTypes()) {
            throw;
        }
    } catch (const std::logic_error&) {
        // A rule read past the node's inputs, or met a dtype that it has no name for.
        return context.outputTypes();
    }
    return context.outputTypes();
}

} // namespace graphloupe::inference
