#include "core/dialects/onnx/schemas.h"

#include "core/dialects/onnx/registry.h"
#include "core/formats/onnx/proto.h"

#include <onnx/defs/schema.h>

#include <mutex>
#include <set>

namespace graphloupe {
namespace {

PortSchema describe(const onnx::OpSchema::FormalParameter& parameter, const onnx::OpSchema& schema) {
    using Arity = PortSchema::Arity;
    const auto option = parameter.GetOption();
    PortSchema port{parameter.GetName(),
                    parameter.GetDescription(),
                    option == onnx::OpSchema::Optional   ? Arity::Optional
                    : option == onnx::OpSchema::Variadic ? Arity::Variadic
                                                         : Arity::Single,
                    parameter.GetTypeStr(),
                    {parameter.GetTypeStr()}};
    for (const auto& constraint : schema.typeConstraintParams()) {
        if (constraint.type_param_str == port.typeName) {
            port.allowedTypes = constraint.allowed_type_strs;
        }
    }
    return port;
}

std::pair<Datum::Kind, bool> kindAndListness(onnx::AttributeProto::AttributeType type) {
    using Proto = onnx::AttributeProto;
    using Kind = Datum::Kind;
    switch (type) {
    case Proto::FLOAT:
    case Proto::FLOATS: return {Kind::Float, type == Proto::FLOATS};
    case Proto::INT:
    case Proto::INTS: return {Kind::Int, type == Proto::INTS};
    case Proto::STRING:
    case Proto::STRINGS: return {Kind::String, type == Proto::STRINGS};
    case Proto::GRAPH:
    case Proto::GRAPHS: return {Kind::Graph, type == Proto::GRAPHS};
    case Proto::TYPE_PROTO:
    case Proto::TYPE_PROTOS: return {Kind::Type, type == Proto::TYPE_PROTOS};
    default: return {Kind::Tensor, type == Proto::TENSORS || type == Proto::SPARSE_TENSORS};
    }
}

OperatorSchema describe(const onnx::OpSchema& schema) {
    OperatorSchema described{schema.Name(), schema.domain(), schema.since_version(), schema.deprecated(),
                             schema.doc() ? schema.doc() : ""};
    for (const auto& input : schema.inputs()) {
        described.inputs.push_back(describe(input, schema));
    }
    for (const auto& output : schema.outputs()) {
        described.outputs.push_back(describe(output, schema));
    }
    for (const auto& [name, attribute] : schema.attributes()) {
        const auto [kind, isList] = kindAndListness(attribute.type);
        described.attributes.push_back({name, attribute.description, kind, isList, attribute.required,
                                        attributeFromProto(attribute.default_value)});
    }
    std::ranges::sort(described.attributes, {}, &AttributeSchema::name);
    return described;
}

} // namespace

const OperatorSchema* findSchema(std::string_view op, std::string_view domain, std::int64_t opset) {
    static std::mutex mutex;
    static std::unordered_map<const onnx::OpSchema*, OperatorSchema> described;
    const onnx::OpSchema* schema = registeredSchema(op, domain, opset);
    if (!schema) {
        return nullptr;
    }
    const std::scoped_lock lock(mutex);
    const auto found = described.find(schema);
    return found != described.end() ? &found->second : &described.emplace(schema, describe(*schema)).first->second;
}

std::vector<const OperatorSchema*> availableOnnxOperators(const Model& model, GraphId graph) {
    static const auto names = [] {
        std::set<std::pair<std::string, std::string>> all;
        for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
            all.emplace(schema.Name(), schema.domain());
        }
        return all;
    }();
    std::vector<const OperatorSchema*> operators;
    for (const auto& [op, domain] : names) {
        const OperatorSchema* schema = findSchema(op, domain, effectiveOpset(model, graph, domain));
        if (schema && !schema->deprecated) {
            operators.push_back(schema);
        }
    }
    return operators;
}

std::int64_t latestOpset(std::string_view domain) {
    const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
    const auto found = ranges.find(canonicalDomain(domain));
    return found == ranges.end() ? 0 : found->second.second;
}

bool drawsRandom(const Node& node) {
    // ONNX Runtime's own operators have no schema here.
    if (node.op == "BiasDropout") {
        return true;
    }
    if (node.op == "Dropout" || node.op == "BitmaskDropout") {
        const bool mayTrain = node.inputs.size() > 2 && node.inputs[2];
        return mayTrain;
    }
    // Without the seed, this would also hold for whatever has a branch or a loop in its definition.
    const onnx::OpSchema* schema = registeredSchema(node.op, node.domain, latestOpset(node.domain));
    return schema && schema->attributes().contains("seed") &&
           schema->GetNodeDeterminism() == onnx::OpSchema::NodeDeterminism::NonDeterministic;
}

} // namespace graphloupe
