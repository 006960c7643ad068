#include "core/analysis/schema.h"
#include "core/dialects/onnx/kernels/fallback/routes.h"
#include "core/dialects/onnx/schemas.h"

#include <algorithm>

namespace graphloupe::fallback {
namespace {

// ONNX Runtime's promise begins here.
constexpr std::int64_t oldestSupported = 7;
// From here on, a new version of an operator with an unchanged signature has only added dtypes.
constexpr std::int64_t firstOfDTypeRevisions = 21;

bool hasSameSignature(const OperatorSchema& a, const OperatorSchema& b) {
    const auto sameAttribute = [](const AttributeSchema& x, const AttributeSchema& y) {
        return x.name == y.name && x.defaultValue == y.defaultValue;
    };
    return a.inputs.size() == b.inputs.size() && a.outputs.size() == b.outputs.size() &&
           std::ranges::equal(a.attributes, b.attributes, sameAttribute);
}

/// Before opset 7, the second operand was aligned with the first from `axis`, and not from the end.
RunValues alignedFrom(std::span<const RunValue> given, std::int64_t axis) {
    RunValues inputs(given.begin(), given.end());
    Tensor second = inputs.at(1).datum.tensor();
    const auto rank = std::ssize(inputs[0].datum.tensor().sizes);
    const std::int64_t wanted = rank - (axis < 0 ? axis + rank : axis);
    if (wanted > std::ssize(second.sizes) && wanted <= rank) {
        second.sizes.resize(wanted, 1);
    }
    inputs[1].datum = Datum::ofTensor(std::move(second));
    return inputs;
}

std::shared_ptr<Kernel> modernized(Host& host, const OnnxOperator& refused) {
    Node node = refused.node;
    std::erase_if(node.attributes, [&](const Attribute& attribute) {
        const std::string& name = attribute.name;
        return name == "consumed_inputs" || name == "is_test" || name == "broadcast" ||
               (name == "axis" && node.inputs.size() == 2 && !attributeOf(refused, "broadcast").isNone());
    });
    // PRelu had one slope for each channel.
    const Datum axis = node.op == "PRelu"       ? Datum::ofInt(1)
                       : node.attribute("axis") ? Datum()
                                                : attributeOf(refused, "axis");
    const bool aligns = node.inputs.size() == 2 && !axis.isNone() &&
                        (node.op == "PRelu" || attributeOf(refused, "broadcast") == Datum::ofInt(1));
    return wrapKernel(kernelFor(host, node, oldestSupported), "as opset 7",
                      [=](Kernel& kernel, const KernelCall& call) {
                          return aligns ? runKernel(kernel, alignedFrom(call.inputs, axis.asInt()), call.seed)
                                        : runKernel(kernel, call.inputs, call.seed);
                      });
}

} // namespace

std::shared_ptr<Kernel> inOtherOpset(Host& host, const OnnxOperator& refused) {
    const Node& node = refused.node;
    if (!node.domain.empty() && node.domain != "ai.onnx") {
        return nullptr;
    }
    if (refused.opset < oldestSupported) {
        return modernized(host, refused);
    }
    const OperatorSchema& schema = *findSchema(node.op, "", refused.opset);
    if (refused.opset > std::max(schema.sinceVersion, firstOfDTypeRevisions)) {
        // The model's opset may be newer than the runtime, though this operator is not.
        return kernelFor(host, node, std::max(schema.sinceVersion, firstOfDTypeRevisions));
    }
    const OperatorSchema* earlier = findSchema(node.op, "", schema.sinceVersion - 1);
    if (schema.sinceVersion < firstOfDTypeRevisions || !earlier || earlier->deprecated ||
        !hasSameSignature(schema, *earlier)) {
        return nullptr;
    }
    return wrapKernel(kernelFor(host, node, schema.sinceVersion - 1), "in an earlier opset");
}

} // namespace graphloupe::fallback
