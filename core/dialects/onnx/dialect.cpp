#include "core/dialects/onnx/dialect.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/common/vocabulary.h"
#include "core/dialects/onnx/declarations.h"
#include "core/dialects/onnx/full_check.h"
#include "core/dialects/onnx/inference.h"
#include "core/dialects/onnx/number_forms.h"
#include "core/dialects/onnx/onnx_checks.h"
#include "core/dialects/onnx/portability.h"
#include "core/dialects/onnx/registry.h"
#include "core/dialects/onnx/result_types.h"
#include "core/dialects/onnx/schemas.h"
#include "core/edit/wiring.h"
#include "core/formats/onnx/proto.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/lower/target.h"
#include "core/run/kernel.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

constexpr auto onnxProperties = std::to_array<std::string_view>(
    {"ir_version", "producer_name", "producer_version", "domain", "model_version", "doc_string"});

/// Before IR version 4 an initializer had to be an input too.
bool listsWeightsAsInputs(const Model& model) {
    const auto version = std::ranges::find(model.properties, "ir_version", &Metadata::value_type::first);
    return version != model.properties.end() && parseInt(version->second).value_or(4) < 4;
}

bool mayHaveInitializers(const Model& model, GraphId graph) {
    return !listsWeightsAsInputs(model) && (model[graph].owner || graph == mainGraph(model));
}

/// ONNX's attributes have no bools, and floats of 32 bits. The model must hold what a save would.
Datum asOnnxAttribute(const Datum& datum) {
    switch (datum.kind()) {
    case Datum::Kind::Bool: return Datum::ofInt(datum.asInt());
    case Datum::Kind::Float: return Datum::ofFloat(static_cast<float>(datum.asFloat()));
    case Datum::Kind::Int:
    case Datum::Kind::String:
    case Datum::Kind::Tensor:
    case Datum::Kind::Type: return datum;
    case Datum::Kind::List: {
        std::vector<Datum> items;
        for (const Datum& item : datum.items()) {
            if (item.hasItems() || !item.is(datum.items()[0].kind())) {
                fail("the items of an ONNX attribute must all be numbers, strings or tensors");
            }
            items.push_back(asOnnxAttribute(item));
        }
        return Datum::ofList(std::move(items), datum.itemType());
    }
    default: fail("an ONNX attribute cannot be {}", datumText(datum, 40));
    }
}

Datum onnxConstant(const Datum& data) {
    const std::optional<Tensor> tensor = asTensor(data);
    if (!tensor) {
        fail("a constant in ONNX must be a tensor, not {}", datumText(data, 40));
    }
    return data.isTensor() ? data : Datum::ofTensor(*tensor);
}

class OnnxDialect : public DialectOfCommonNames {
public:
    OnnxDialect()
        : DialectOfCommonNames({.name = "ONNX",
                                .defaultDomain = "ai.onnx",
                                .runtime = "ONNX Runtime",
                                .renamingOperator = "Identity",
                                .infersTypes = true,
                                .enforcesInputTypes = true,
                                .hasNamedNodes = true,
                                .hasOpsets = true,
                                .takesAttributes = true,
                                .omitsOptionals = true,
                                .holdsOnlyTensors = true}) {}

    /// PyTorch's exporter leaves `aten::` in the names of some functions and custom operators.
    std::string_view bareName(std::string_view op) const override { return op.substr(op.rfind(':') + 1); }

    NodeEffects effectsOf(const Model& model, NodeId id) const override {
        const Node& node = model[id];
        // Folding a DequantizeLinear would undo the model's quantisation.
        return {.isRandom = !node.callee && drawsRandom(node),
                .isFoldable = (node.callee || schemaOf(model, id)) && node.op != "DequantizeLinear"};
    }

    const OperatorSchema* schemaOf(const Model& model, NodeId id) const override {
        const Node& node = model[id];
        return node.callee ? nullptr : findSchema(node.op, node.domain, effectiveOpset(model, node.graph, node.domain));
    }

    std::vector<const OperatorSchema*> availableOperators(const Model& model, GraphId graph) const override {
        return availableOnnxOperators(model, graph);
    }

    const Datum* constantIn(const Node& node) const override {
        return node.op == "Constant" && canonicalDomain(node.domain).empty() ? valueAttribute(node) : nullptr;
    }

    GraphId mainGraph(const Model& model) const override { return graphloupe::mainGraph(model); }

    void inferShapes(const Model& model, InferredShapes& shapes, Progress& progress) const override {
        shapes = inferOnnxShapes(model, progress);
    }

    const lower::Target* target() const override {
        static const lower::Target target{onnxResultTypes, lower::portableNodes, runFullCheck};
        return &target;
    }

    const NumberRules* numberRules() const override { return &onnxNumberRules(); }

    void check(const Model& model, std::vector<Diagnostic>& problems, Progress& progress) const override {
        checkOnnxRules(model, problems, progress);
    }

    void resolveOperator(Model& model, NodeId id) const override {
        const Node& node = model.edit(id);
        edits::importDomain(model, node.graph, node.domain, std::max<std::int64_t>(latestOpset(node.domain), 1));
        if (!node.callee && node.domain.empty() && !schemaOf(model, id)) {
            fail("opset {} has no operator '{}'", opsetVersion(model, node.graph, node.domain), printable(node.op));
        }
    }

    Datum asAttribute(const Datum& datum) const override { return asOnnxAttribute(datum); }
    Datum asConstant(const Datum& datum) const override { return onnxConstant(datum); }

    std::optional<std::string> constantOperator(const Model& model, GraphId graph, const Datum&) const override {
        return mayHaveInitializers(model, graph) ? std::nullopt : std::optional("Constant");
    }

    void allowPlainWeights(Model& model) const override {
        if (listsWeightsAsInputs(model)) {
            std::ranges::find(model.properties, "ir_version", &Metadata::value_type::first)->second = "4";
        }
    }

    std::vector<std::string> editableProperties() const override {
        return {"producer_name", "producer_version", "doc_string"};
    }

    void checkProperty(const std::string& key, const std::string& value) const override {
        if (std::ranges::find(onnxProperties, key) == onnxProperties.end()) {
            fail("ONNX has no property '{}', only {}", printable(key), fmt::join(onnxProperties, ", "));
        }
        if ((key == "ir_version" || key == "model_version") && !parseInt(value)) {
            fail("{} must be a whole number, not '{}'", key, printable(value));
        }
    }

    void followEdits(const Model& before, Model& after, const std::unordered_set<ValueId>& exempt,
                     Progress& progress) const override {
        inference::followEdits(before, after, exempt, progress);
    }

    void completeTypes(Model& model, Progress& progress) const override { inference::declareOutputs(model, progress); }

    std::unique_ptr<Provider> makeProvider(Host&) const override { return nullptr; }

protected:
    OperatorTraits describe(const Node& node) const override {
        OperatorTraits traits = traitsByName(bareName(node.op));
        if (node.op == "LSTM" || node.op == "GRU" || node.op == "RNN") {
            traits.product = ProductForm::Recurrence;
        }
        // ONNX Runtime's operator of this name takes other operands.
        if (node.op == "Attention" && !node.domain.empty()) {
            traits.product = ProductForm::None;
        }
        return traits;
    }
};

} // namespace

const Dialect& onnxDialect() {
    static const OnnxDialect dialect;
    return dialect;
}

} // namespace graphloupe
