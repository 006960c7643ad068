#include "core/analysis/schema.h"
#include "core/dialects/aten/kernels/kernels.h"
#include "core/dialects/aten/schemas/torch_names.h"
#include "core/dialects/onnx/schemas.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"

namespace graphloupe::libtorch {
namespace {

/// Graphs of 2017 have ONNX's operators of that time, without a namespace.
constexpr std::int64_t opsetWithoutNamespace = 9;

RunValue asOnnxValue(const RunValue& value) {
    const Datum datum = refreshed(value).datum;
    if (!datum.isNumber()) {
        return {datum, nullptr, value.madeUp};
    }
    const Tensor scalar =
        datum.is(Datum::Kind::Float)
            ? filledTensor(DType::Float32, {}, datum.asFloat())
            : tensorFromInts(datum.is(Datum::Kind::Bool) ? DType::Bool : DType::Int64, {}, std::array{datum.asInt()});
    return {Datum::ofTensor(scalar), nullptr, value.madeUp};
}

class OnnxKernel : public Kernel {
public:
    explicit OnnxKernel(std::shared_ptr<Kernel> inner) : inner_(std::move(inner)) { captures = inner_->captures; }

    Outcome run(const KernelCall& call) override {
        RunValues inputs;
        std::ranges::transform(call.inputs, std::back_inserter(inputs), asOnnxValue);
        Outcome outcome = inner_->run({inputs, call.seed});
        name = inner_->name;
        isRandom = inner_->isRandom;
        return outcome;
    }

private:
    std::shared_ptr<Kernel> inner_;
};

/// An import into torch-MLIR lists the regions of an If in the order of ONNX's attributes, the else branch first.
void nameGraphs(Node& node, bool isMlir) {
    bool isThen = !isMlir;
    for (Attribute& attribute : node.attributes) {
        if (attribute.value.is(Datum::Kind::Graph)) {
            attribute.name = node.op != "If" ? "body" : std::exchange(isThen, !isThen) ? "then_branch" : "else_branch";
        }
    }
}

/// Neither format has a way to leave out an operand but to give None.
void omitNones(const Model& model, Node& node) {
    for (ValueId& input : node.inputs) {
        const Datum* constant = constantOf(model, input);
        input = constant && constant->isNone() ? ValueId() : input;
    }
}

} // namespace

std::shared_ptr<Kernel> onnxNodeKernel(const Model& model, const Node& printed, Host& host) {
    const std::string_view op = printed.op;
    const std::optional<std::string_view> embedded = embeddedOnnxOperator(op);
    if (!embedded && (spellsAsMlir(model) || !findSchema(op, "", opsetWithoutNamespace))) {
        return nullptr;
    }
    Node node = printed;
    node.op = embedded.value_or(op);
    nameGraphs(node, spellsAsMlir(model));
    omitNones(model, node);
    std::int64_t opset = !embedded ? opsetWithoutNamespace : opsetVersion(model, node.graph, "");
    opset = opset > 0 ? opset : latestOpset("");
    const OperatorSchema* schema = findSchema(node.op, "", opset);
    if (schema) {
        // Exporters and compilers leave notes of their own among the attributes.
        std::erase_if(node.attributes, [&](const Attribute& attribute) { return !schema->attribute(attribute.name); });
    } else if (const std::int64_t contrib = opsetVersion(model, node.graph, "com.microsoft"); contrib > 0) {
        node.domain = "com.microsoft";
        opset = contrib;
    }
    return std::make_shared<OnnxKernel>(host.loweredKernel(model, node, opset));
}

} // namespace graphloupe::libtorch
