#include "core/ir/lookup.h"
#include "core/lower/torch/rule_support.h"

#include <onnx/defs/schema.h>

namespace graphloupe::aten {
namespace {

const onnx::OpSchema* schemaFor(std::string_view op) {
    if (!op.starts_with("onnx::") && !op.starts_with("onnx.")) {
        return nullptr;
    }
    const onnx::OpSchema* schema =
        onnx::OpSchemaRegistry::Schema(std::string(op.substr(op[4] == '.' ? 5 : 6)), lower::opset);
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

Operand sameOperator(Builder& builder, const Call& call) {
    const onnx::OpSchema& schema = *schemaFor(call.node.op);
    const std::string& op = schema.Name();
    const std::int64_t opset = opsetVersion(call.model, call.node.graph, "");
    if (opset < 13 && (op == "Softmax" || op == "LogSoftmax" || op == "Hardmax")) {
        return flattenedSoftmax(builder, op, call);
    }
    Operands inputs = call.operands;
    Settings settings;
    for (const Attribute& attribute : call.node.attributes) {
        if (schema.attributes().contains(attribute.name)) {
            settings.emplace_back(attribute.name, attribute.value);
        } else if (const std::optional<std::size_t> slot = inputFor(schema, attribute.name); slot > 0) {
            inputs.resize(std::max(inputs.size(), *slot + 1));
            inputs[*slot] =
                attribute.value.is(Datum::Kind::Float) ? builder.like(attribute.value, inputs[0]) : attribute.value;
        } else if (attribute.name != "broadcast" && attribute.name != "is_test" && attribute.name != "spatial") {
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
