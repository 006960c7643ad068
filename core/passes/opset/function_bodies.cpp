#include "core/base/error.h"
#include "core/dialects/onnx/registry.h"
#include "core/formats/onnx/attribute_codec.h"
#include "core/formats/onnx/proto.h"
#include "core/formats/onnx/tensor_codec.h"
#include "core/passes/opset/steps.h"

#include <onnx/defs/schema.h>

namespace graphloupe::passes::opset {
namespace {

/// What libonnx looks at to choose a body.
onnx::NodeProto callOutline(const Site& site) {
    onnx::NodeProto call;
    for (const ValueId input : site.node().inputs) {
        call.add_input(input ? "x" : "");
    }
    for (const ValueId output : site.node().outputs) {
        call.add_output(output ? "y" : "");
    }
    for (const Attribute& attribute : site.node().attributes) {
        const Datum value = site.attribute(attribute.name);
        if (value.is(Datum::Kind::Graph)) {
            fail("that opset lacks it");
        }
        onnx_format::encodeAttribute({attribute.name, value}, *call.add_attribute(), {}, {});
    }
    return call;
}

std::optional<onnx::FunctionProto> definitionOf(const Site& site, const onnx::OpSchema& schema) {
    if (!schema.HasContextDependentFunctionWithOpsetVersion(schema.SinceVersion())) {
        const onnx::FunctionProto* body = schema.GetFunction(schema.SinceVersion());
        return body ? std::optional(*body) : std::nullopt;
    }
    const onnx::NodeProto call = callOutline(site);
    std::vector<onnx::TypeProto> types;
    for (const ValueId input : site.node().inputs) {
        types.push_back(input ? typeToProto(Type::tensor(site.dtype(input), site.typeOf(input).shape))
                              : onnx::TypeProto());
    }
    onnx::FunctionProto body;
    const bool isBuilt = schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(call, types), body,
                                                              schema.SinceVersion());
    return isBuilt ? std::optional(body) : std::nullopt;
}

bool hasNestedGraphs(const onnx::FunctionProto& body) {
    return std::ranges::any_of(body.node(), [](const onnx::NodeProto& node) {
        return std::ranges::any_of(node.attribute(), [](const onnx::AttributeProto& a) { return a.has_g(); });
    });
}

Attributes boundAttributes(const Site& site, const onnx::OpSchema& schema, const onnx::NodeProto& inner) {
    Attributes attributes;
    for (const onnx::AttributeProto& attribute : inner.attribute()) {
        const std::string& reference = attribute.ref_attr_name();
        if (reference.empty()) {
            attributes.push_back({attribute.name(), attributeFromProto(attribute)});
        } else if (site.has(reference)) {
            attributes.push_back({attribute.name(), site.attribute(reference)});
        } else if (const auto& fallback = schema.attributes().at(reference).default_value; fallback.has_type()) {
            attributes.push_back({attribute.name(), attributeFromProto(fallback)});
        }
    }
    return attributes;
}

} // namespace

bool expandDefinition(Site& site) {
    const onnx::OpSchema& schema = *registeredSchema(site.node().op, "", site.version);
    const std::optional<onnx::FunctionProto> body = definitionOf(site, schema);
    if (!body || hasNestedGraphs(*body)) {
        return false;
    }
    std::int64_t opset = schema.SinceVersion();
    for (const onnx::OperatorSetIdProto& imported : body->opset_import()) {
        opset = imported.domain().empty() ? imported.version() : opset;
    }
    std::unordered_map<std::string, ValueId> values;
    for (int slot = 0; slot < body->input_size(); ++slot) {
        values[body->input(slot)] = site.input(slot);
    }
    for (const onnx::NodeProto& inner : body->node()) {
        Node node{.op = inner.op_type(), .attributes = boundAttributes(site, schema, inner)};
        for (const std::string& name : inner.input()) {
            node.inputs.push_back(name.empty() ? ValueId() : values[name]);
        }
        const Values results = node.op == "Constant"
                                   ? Values{site.constant(onnx_format::asTensor(node.attributes.at(0).value))}
                               : node.op == "Identity" ? node.inputs
                                                       : site.addWithResults(node, inner.output_size(), opset);
        for (int slot = 0; slot < inner.output_size(); ++slot) {
            values[inner.output(slot)] = results.at(slot);
        }
    }
    Values results;
    for (const std::string& name : body->output()) {
        results.push_back(values[name]);
    }
    site.replaceBy(results);
    return true;
}

} // namespace graphloupe::passes::opset
