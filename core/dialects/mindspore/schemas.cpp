#include "core/dialects/mindspore/schemas.h"

#include "core/dialects/mindspore/rules/primitives.h"
#include "core/formats/mindspore/conventions.h"

namespace graphloupe::mindspore {
namespace {

AttributeSchema describeAttribute(const lower::Parameter& parameter) {
    const Datum fallback = parameter.fallback.value_or(Datum());
    const Datum::Kind kind = fallback.hasItems() ? Datum::Kind::Int : fallback.kind();
    // Since any of them may be given as an input instead, none is required.
    return {.name = parameter.name, .kind = kind, .isList = fallback.hasItems(), .defaultValue = fallback};
}

OperatorSchema describe(const std::string& name, const lower::Rule& rule) {
    using Arity = PortSchema::Arity;
    OperatorSchema schema{.op = name, .outputs = {{.name = "output"}}};
    for (const lower::Parameter& parameter : rule.parameters) {
        if (parameter.isAttribute) {
            schema.attributes.push_back(describeAttribute(parameter));
        }
        // From release 2.3 on, attributes may follow as inputs.
        if (schema.inputs.empty() || schema.inputs.back().arity != Arity::Variadic) {
            const bool isOptional = parameter.isAttribute || parameter.fallback;
            schema.inputs.push_back({.name = parameter.name,
                                     .arity = parameter.isVariadic ? Arity::Variadic
                                              : isOptional         ? Arity::Optional
                                                                   : Arity::Single});
        }
    }
    return schema;
}

const std::map<std::string, OperatorSchema, std::less<>>& schemas() {
    static const auto all = [] {
        std::map<std::string, OperatorSchema, std::less<>> described;
        for (const auto& [name, rule] : primitiveRules().all()) {
            described[name] = describe(name, rule);
        }
        return described;
    }();
    return all;
}

} // namespace

const OperatorSchema* primitiveSchema(std::string_view op) {
    const auto found = schemas().find(primitiveName(op));
    return found == schemas().end() ? nullptr : &found->second;
}

std::vector<const OperatorSchema*> primitiveSchemas() {
    std::vector<const OperatorSchema*> current;
    for (const auto& [name, schema] : schemas()) {
        if (name[0] >= 'A' && name[0] <= 'Z') {
            current.push_back(&schema);
        }
    }
    return current;
}

} // namespace graphloupe::mindspore
