#include "core/dialects/aten/rules/rule_support.h"
#include "core/dialects/aten/schemas/torch_names.h"
#include "core/ir/lookup.h"

#include <onnx/defs/schema.h>

namespace graphloupe::aten {
namespace {

const onnx::OpSchema* schemaFor(std::string_view op) {
    // Dumps of 2017 have ONNX's operators with no namespace.
    op = embeddedOnnxOperator(op).value_or(op);
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(std::string(op), lower::opset);
    return schema && !schema->Deprecated() ? schema : nullptr;
}

/// The input that an attribute of an older opset has become: mostly the one of the same name.
std::optional<std::size_t> inputFor(const onnx::OpSchema& schema, std::string_view attribute) {
    const std::string_view name = attribute == "value" ? "constant_value" : attribute == "k" ? "K" : attribute;
    const auto& inputs = schema.inputs();
    const auto found = std::ranges::find(inputs, name, &onnx::OpSchema::FormalParameter::GetName);
    return found == inputs.end() ? std::nullopt : std::optional<std::size_t>(found - inputs.begin());
}

/// Before opset 13 these took all axes from `axis` on as one.
Operand flattenedSoftmax(Builder& builder, const std::string& op, const Call& call) {
    const Datum* axis = call.node.attribute("axis");
    const Operand rows = builder.op("Flatten", call.operands, {{"axis", axis ? axis->asInt() : 1}});
    return reshape(builder, builder.op(op, {rows}), builder.shape(call.operands[0]));
}

/// Blocks that share a scale came with opset 21.
Operand dequantizeBlocks(Builder& builder, const Call& call, std::int64_t blockSize) {
    const Datum* given = call.node.attribute("axis");
    const std::int64_t axis = given ? given->asInt() : 1;
    const Operand& x = call.operands.at(0);
    const Operand& scale = call.operands.at(1);
    const Operand blocks = builder.op("Div", {range(builder, builder.size(x, integer(axis))), integer(blockSize)});
    const auto spread = [&](const Operand& perBlock) {
        return builder.op("Gather", {builder.like(perBlock, scale), blocks}, {{"axis", axis}});
    };
    const bool hasZero = call.operands.size() > 2 && !call.operands[2].isNone();
    const Operand numbers = builder.like(x, scale);
    return multiply(builder, hasZero ? subtract(builder, numbers, spread(call.operands[2])) : numbers, spread(scale));
}

bool saysWhatIsNowImplied(const Attribute& attribute) {
    if (attribute.name == "is_test" || attribute.name == "spatial") {
        return attribute.value.asBool();
    }
    return attribute.name == "broadcast" || (attribute.name == "block_size" && attribute.value == Datum::ofInt(0));
}

Operand sameOperator(Builder& builder, const Call& call) {
    const onnx::OpSchema& schema = *schemaFor(call.node.op);
    const std::string& op = schema.Name();
    const std::int64_t opset = opsetVersion(call.model, call.node.graph, "");
    if (opset < 13 && (op == "Softmax" || op == "LogSoftmax" || op == "Hardmax")) {
        return flattenedSoftmax(builder, op, call);
    }
    if (const Datum* blockSize = call.node.attribute("block_size");
        op == "DequantizeLinear" && blockSize && blockSize->asInt() > 0 && call.operands.size() > 1) {
        return dequantizeBlocks(builder, call, blockSize->asInt());
    }
    Operands inputs = call.operands;
    Settings settings;
    for (const Attribute& attribute : call.node.attributes) {
        if (op == "GridSample" && attribute.name == "mode" && attribute.value.text().starts_with("bi")) {
            settings.emplace_back("mode", attribute.value.text().substr(2).c_str());
        } else if (schema.attributes().contains(attribute.name)) {
            settings.emplace_back(attribute.name, attribute.value);
        } else if (const std::optional<std::size_t> slot = inputFor(schema, attribute.name); slot > 0) {
            inputs.resize(std::max(inputs.size(), *slot + 1));
            inputs[*slot] =
                attribute.value.is(Datum::Kind::Float) ? builder.like(attribute.value, inputs[0]) : attribute.value;
        } else if (!saysWhatIsNowImplied(attribute)) {
            fail("{} has no attribute '{}' in opset {}", op, attribute.name, lower::opset);
        }
    }
    while (!inputs.empty() && inputs.back().isNone()) {
        inputs.pop_back();
    }
    if (op == "Split" && inputs.size() == 1 && !call.node.attribute("num_outputs")) {
        settings.emplace_back("num_outputs", call.node.outputs.size());
    } else if (op == "Resize" && opset == 10) {
        inputs.insert(inputs.begin() + 1, Operand());
        settings.insert(settings.end(), {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
    } else if (op == "RoiAlign" && opset < 16 && !call.node.attribute("coordinate_transformation_mode")) {
        settings.emplace_back("coordinate_transformation_mode", "output_half_pixel");
    } else if (op == "DFT" && opset < 20 && inputs.size() < 3) {
        inputs.resize(3);
        inputs[2] = integer(1);
    }
    const Operands results = builder.ops(op, inputs, settings, call.node.outputs.size());
    return results.size() == 1 ? results[0] : Operand::tuple(results);
}

} // namespace

const lower::Rule* onnxRule(std::string_view op) {
    static const lower::Rule rule{{}, sameOperator};
    const onnx::OpSchema* schema = schemaFor(op);
    const auto isGraph = [](const auto& entry) { return entry.second.type == onnx::AttributeProto::GRAPH; };
    return schema && std::ranges::none_of(schema->attributes(), isGraph) ? &rule : nullptr;
}

} // namespace graphloupe::aten
