#include "core/dialects/onnx/result_types.h"

#include "core/base/error.h"
#include "core/formats/onnx/proto.h"

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <deque>

namespace graphloupe {

std::vector<Type> onnxResultTypes(const Model& model, const Node& node, std::span<const Type> operands,
                                  std::span<const Tensor* const> constants) {
    const auto opset = static_cast<int>(model.opsets.front().version);
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op, opset);
    if (!schema) {
        fail("ONNX has no operator {} in opset {}", node.op, opset);
    }
    std::deque<onnx::TypeProto> types;
    std::deque<onnx::TensorProto> tensors;
    std::unordered_map<std::string, onnx::TypeProto*> typesByName;
    std::unordered_map<std::string, const onnx::TensorProto*> tensorsByName;
    bool allKnown = true;
    for (std::size_t slot = 0; slot < operands.size(); ++slot) {
        if (slot < node.inputs.size() && node.inputs[slot]) {
            const std::string& name = model[node.inputs[slot]].name;
            allKnown = allKnown && operands[slot].dtype != DType::Unknown;
            typesByName[name] = &types.emplace_back(typeToProto(operands[slot]));
            if (constants[slot]) {
                tensorsByName[name] = &tensors.emplace_back(tensorToProto(*constants[slot]));
            }
        }
    }
    onnx::NodeProto proto = nodeToProto(model, node);
    const onnx::ShapeInferenceOptions options;
    onnx::shape_inference::InferenceContextImpl context(proto, typesByName, tensorsByName, {}, options);
    std::vector<Type> results(node.outputs.size());
    try {
        schema->GetTypeAndShapeInferenceFunction()(context);
        if (allKnown) {
            schema->CheckInputOutputType(context);
        }
    } catch (const std::exception& error) {
        if (allKnown) {
            fail("its operands do not fit ONNX's {}: {}", node.op, error.what());
        }
        return results;
    }
    for (std::size_t index = 0; index < results.size(); ++index) {
        results[index] = typeFromProto(*context.getOutputType(index));
    }
    return results;
}

} // namespace graphloupe
