#include "core/dialects/onnx/kernels/fallback/fallbacks.h"

#include "core/analysis/schema.h"
#include "core/base/error.h"
#include "core/dialects/onnx/kernels/fallback/routes.h"
#include "core/dialects/onnx/schemas.h"

#include <fmt/ranges.h>
#include <onnx/onnx_pb.h>

#include <array>

namespace graphloupe {
namespace {

/// As schemas spell it: `tensor(float16)`.
std::string schemaSpelling(DType dtype) {
    std::string name = onnx::TensorProto::DataType_Name(static_cast<int>(dtype));
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return fmt::format("tensor({})", name);
}

/// A fallback must not hide a fault of the model, such as an Add of float16 and float32.
bool fitsSchema(const OnnxOperator& refused, const OperatorSchema& schema) {
    std::map<std::string, DType> bound;
    for (std::size_t slot = 0; slot < std::max(refused.inputTypes.size(), schema.inputs.size()); ++slot) {
        const PortSchema* port = schema.input(slot);
        const Type type = slot < refused.inputTypes.size() ? refused.inputTypes[slot] : Type::of(Type::Kind::None);
        if (!port || (type.kind == Type::Kind::None && port->arity == PortSchema::Arity::Single)) {
            return false;
        }
        if (type.isTensor() && (std::ranges::count(port->allowedTypes, schemaSpelling(type.dtype)) == 0 ||
                                bound.try_emplace(port->typeName, type.dtype).first->second != type.dtype)) {
            return false;
        }
    }
    const auto isKnown = [&](const Attribute& attribute) { return schema.attribute(attribute.name) != nullptr; };
    const auto isGiven = [&](const AttributeSchema& attribute) {
        return !attribute.required || refused.node.attribute(attribute.name);
    };
    return std::ranges::all_of(refused.node.attributes, isKnown) && std::ranges::all_of(schema.attributes, isGiven);
}

/// Whether a route serves shows only when it runs, and may depend on the numbers. So each run tries them in order.
class FirstThatRuns : public Kernel {
public:
    FirstThatRuns(Host& host, OnnxOperator refused) : host_(host), refused_(std::move(refused)) {}

    Outcome run(const KernelCall& call) override {
        std::string failure;
        for (std::size_t index = 0; index < routes.size(); ++index) {
            try {
                std::optional<std::shared_ptr<Kernel>>& kernel = kernels_[index];
                if (!kernel) {
                    kernel = routes[index](host_, refused_);
                }
                if (*kernel) {
                    return runWith(**kernel, call);
                }
            } catch (const MissingKernel&) {
                continue;
            } catch (const Error& error) {
                failure = failure.empty() ? error.what() : failure;
            }
        }
        if (failure.empty()) {
            throw missingKernel(refused_);
        }
        throw Error(failure);
    }

private:
    /// Ours come last, as the others end in ONNX Runtime's faster kernels.
    static constexpr std::array routes{fallback::preferredOwnKernel, fallback::rewritten, fallback::inOtherOpset,
                                       fallback::functionBody,       fallback::widened,   fallback::ownKernel};

    Outcome runWith(Kernel& kernel, const KernelCall& call) {
        Outcome outcome = kernel.run(call);
        name = kernel.name;
        isRandom = kernel.isRandom;
        return outcome;
    }

    Host& host_;
    OnnxOperator refused_;
    /// One for each route that has been tried; null where it does not apply.
    std::array<std::optional<std::shared_ptr<Kernel>>, routes.size()> kernels_;
};

} // namespace

MissingKernel missingKernel(const OnnxOperator& refused) {
    if (!refused.reason.starts_with("Could not find an implementation")) {
        return MissingKernel(refused.reason);
    }
    std::vector<std::string> types;
    for (const Type& type : refused.inputTypes) {
        const std::string text = type.isTensor() ? dtypeName(type.dtype) : typeText(type);
        if (type.kind != Type::Kind::None && std::ranges::count(types, text) == 0) {
            types.push_back(text);
        }
    }
    return MissingKernel(fmt::format("there is no kernel for {} of opset {}{}{}, in ONNX Runtime or in Graphloupe",
                                     refused.node.op, refused.opset, types.empty() ? "" : " on ",
                                     fmt::join(types, " and ")));
}

void requireDependableKernel(const Node& node) {
    if (node.op == "StringNormalizer" && !node.attribute("locale")) {
        fail("the locale en_US may not be installed");
    }
}

std::shared_ptr<Kernel> fallbackKernel(Host& host, const OnnxOperator& refused) {
    if (refused.node.op == "SparseToDenseMatMul" && refused.node.domain == "com.microsoft") {
        // A run holds sparse tensors dense, and FusedMatMul is the same operator for those.
        Node dense = refused.node;
        dense.op = "FusedMatMul";
        return fallback::wrapKernel(fallback::kernelFor(host, dense, refused.opset), "on the dense form");
    }
    const OperatorSchema* schema = findSchema(refused.node.op, refused.node.domain, refused.opset);
    return schema && fitsSchema(refused, *schema) ? std::make_shared<FirstThatRuns>(host, refused) : nullptr;
}

} // namespace graphloupe
