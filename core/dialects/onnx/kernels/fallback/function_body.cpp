#include "core/base/error.h"
#include "core/dialects/onnx/kernels/fallback/routes.h"
#include "core/dialects/onnx/registry.h"
#include "core/formats/onnx/proto.h"

#include <onnx/defs/schema.h>

namespace graphloupe::fallback {
namespace {

/// The node with its defaults spelt out, since a body refers to attributes whether they are given or not.
onnx::NodeProto callOf(onnx::NodeProto call, const OnnxOperator& refused, const onnx::OpSchema& schema) {
    for (const auto& [name, attribute] : schema.attributes()) {
        if (!refused.node.attribute(name) && attribute.default_value.has_type()) {
            *call.add_attribute() = attribute.default_value;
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
        return isBuilt ? std::optional(body) : std::nullopt;
    }
    const onnx::FunctionProto* body = schema.GetFunction(opset);
    return body ? std::optional(*body) : std::nullopt;
}

/// A model of one call, with an input and an output for each slot of the node.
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
    for (const std::string& output : call.output()) {
        if (!output.empty()) {
            graph.add_output()->set_name(output);
        }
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
                fail("{} has no function body for these operands", refused_.node.op);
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
