#include "core/base/error.h"
#include "core/dialects/onnx/kernels/fallback/routes.h"
#include "core/dialects/onnx/registry.h"
#include "core/formats/onnx/proto.h"

#include <onnx/defs/schema.h>

#include <algorithm>

namespace graphloupe::fallback {
namespace {

/// The node with its defaults spelt out, since a body refers to attributes whether they are given or not.
onnx::NodeProto callOf(onnx::NodeProto call, const OnnxOperator& refused, const onnx::OpSchema& schema) {
    for (const auto& [name, attribute] : schema.attributes()) {
        if (!refused.node.attribute(name) && attribute.default_value.has_type()) {
            *call.add_attribute() = attribute.default_value;
        }
    }
    // Mode 1 shows the scores after the cap. Without a cap, Attention's body would leave them undefined.
    for (onnx::AttributeProto& attribute : *call.mutable_attribute()) {
        if (attribute.name() == "qk_matmul_output_mode" && attribute.i() == 1 &&
            attributeOf(refused, "softcap").asFloat() == 0) {
            attribute.set_i(0);
        }
    }
    for (const Type& type : refused.inputTypes) {
        call.add_input(type.kind == Type::Kind::None ? "" : fmt::format("input{}", call.input_size()));
    }
    for (const ValueId output : refused.node.outputs) {
        call.add_output(output ? fmt::format("output{}", call.output_size()) : "");
    }
    return call;
}

/// Attention's body adds causal and padding masks of float32 to a mask of any dtype.
void matchDTypesOfSums(onnx::FunctionProto& body) {
    google::protobuf::RepeatedPtrField<onnx::NodeProto> nodes;
    for (onnx::NodeProto& node : *body.mutable_node()) {
        if (node.op_type() == "Add") {
            onnx::NodeProto& cast = *nodes.Add();
            cast.set_op_type("CastLike");
            cast.add_input(node.input(1));
            cast.add_input(node.input(0));
            cast.add_output(node.output(0) + "Term");
            node.set_input(1, cast.output(0));
        }
        *nodes.Add() = node;
    }
    body.mutable_node()->Swap(&nodes);
}

std::optional<onnx::FunctionProto> bodyOf(const onnx::OpSchema& schema, const onnx::NodeProto& call,
                                          std::span<const RunValue> inputs, int opset) {
    if (schema.HasContextDependentFunction()) {
        std::vector<onnx::TypeProto> types;
        for (const RunValue& input : inputs) {
            types.push_back(typeToProto(input.datum.type()));
        }
        onnx::FunctionProto body;
        const bool isBuilt =
            schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(call, types), body, opset);
        if (schema.Name() == "Attention") {
            matchDTypesOfSums(body);
        }
        return isBuilt ? std::optional(body) : std::nullopt;
    }
    const onnx::FunctionProto* body = schema.GetFunction(opset);
    return body ? std::optional(*body) : std::nullopt;
}

/// A model of one call, with an input for each slot of the node, and the outputs that it has.
Model fragmentOf(onnx::NodeProto call, onnx::FunctionProto body, const onnx::ModelProto& skeleton) {
    constexpr const char* domain = "graphloupe";
    onnx::ModelProto proto;
    proto.set_ir_version(onnx::IR_VERSION);
    // For the domains that the body does not import itself.
    *proto.mutable_opset_import() = skeleton.opset_import();
    onnx::GraphProto& graph = *proto.mutable_graph();
    for (int slot = 0; slot < call.input_size(); ++slot) {
        graph.add_input()->set_name(fmt::format("input{}", slot));
    }
    // A body need not define the outputs that the node leaves out.
    for (int slot = body.output_size() - 1; slot >= 0; --slot) {
        if (slot >= call.output_size() || call.output(slot).empty()) {
            body.mutable_output()->DeleteSubrange(slot, 1);
        }
    }
    auto& outputs = *call.mutable_output();
    outputs.erase(std::remove(outputs.begin(), outputs.end(), ""), outputs.end());
    for (const std::string& output : outputs) {
        graph.add_output()->set_name(output);
    }
    call.set_domain(domain);
    body.set_domain(domain);
    body.set_name(call.op_type());
    *graph.add_node() = std::move(call);
    *proto.add_functions() = std::move(body);
    return modelFromProto(std::move(proto));
}

/// A body may depend on the shapes of the inputs, so it is built again when they change.
class BodyKernel : public Kernel {
public:
    BodyKernel(Host& host, const OnnxOperator& refused, const onnx::OpSchema& schema)
        : host_(host), refused_(refused), schema_(schema) {
        std::ignore = skeleton_.ParseFromString(refused.skeleton);
        call_ = callOf(skeleton_.graph().node(0), refused, schema);
        name = "ONNX Runtime, by the operator's function body";
    }

    Outcome run(const KernelCall& call) override {
        std::vector<Type> types;
        for (const RunValue& input : call.inputs) {
            types.push_back(input.datum.type());
        }
        if (!fragment_ || types != types_) {
            auto body = bodyOf(schema_, call_, call.inputs, static_cast<int>(refused_.opset));
            if (!body) {
                throw missingKernel(refused_);
            }
            fragment_ = host_.fragmentKernel(fragmentOf(call_, *std::move(body), skeleton_));
            types_ = std::move(types);
        }
        RunValues outputs = runKernel(*fragment_, call.inputs, call.seed);
        isRandom = fragment_->isRandom;
        for (std::ptrdiff_t slot = 0; slot < std::ssize(refused_.node.outputs); ++slot) {
            if (!refused_.node.outputs[slot]) {
                outputs.insert(outputs.begin() + slot, RunValue());
            }
        }
        return outputs;
    }

private:
    Host& host_;
    OnnxOperator refused_;
    const onnx::OpSchema& schema_;
    onnx::ModelProto skeleton_;
    onnx::NodeProto call_;
    std::vector<Type> types_;
    std::shared_ptr<Kernel> fragment_;
};

} // namespace

std::shared_ptr<Kernel> functionBody(Host& host, const OnnxOperator& refused) {
    const onnx::OpSchema* schema = registeredSchema(refused.node.op, refused.node.domain, refused.opset);
    const bool hasBody = schema && (schema->HasFunction() || schema->HasContextDependentFunction());
    return hasBody ? std::make_shared<BodyKernel>(host, refused, *schema) : nullptr;
}

} // namespace graphloupe::fallback
