#include "core/dialects/aten/dialect.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/effects.h"
#include "core/dialects/aten/exported_types.h"
#include "core/dialects/aten/rules/frontend.h"
#include "core/dialects/aten/schemas/higher_order_schemas.h"
#include "core/dialects/aten/schemas/torch_checks.h"
#include "core/dialects/aten/schemas/torch_names.h"
#include "core/dialects/aten/schemas/torch_schemas.h"
#include "core/dialects/aten/torch_module.h"
#include "core/dialects/aten/weights.h"
#include "core/dialects/common/vocabulary.h"
#include "core/dialects/onnx/schemas.h"
#include "core/formats/torch_archive/archive_model.h"
#include "core/formats/torch_export/enumerators.h"
#include "core/formats/torch_export/notes.h"
#include "core/formats/torch_mlir/torch_mlir.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <fmt/ranges.h>

#include <ranges>

namespace graphloupe {
namespace {

std::string requireMlirConstantOperator(const Datum& data) {
    const std::string_view op = mlirConstantOperator(data);
    if (!data.isNone() && op == mlirConstantOperator(Datum())) {
        fail("torch-MLIR has no constant for {}", datumText(data, 40));
    }
    return std::string(op);
}

bool isConstantOperator(std::string_view op) {
    // The load of a global that nothing stores to carries its value.
    const bool loadsGlobal =
        op == "util.global.load" || op.starts_with("ml_program.global_load") || op == "torch.global_slot.get";
    return op == "prim::Constant" || op == "Constant" || op == "onnx::Constant" || op == "torch.vtensor.literal" ||
           op == "torch.tensor.literal" || op.starts_with("torch.constant.") || op == "onnx.Constant" ||
           op == "arith.constant" || loadsGlobal;
}

class AtenDialect : public DialectOfCommonNames {
public:
    // Graphs that were printed on their way to ONNX have its operators and an opset.
    explicit AtenDialect(std::string_view name, bool enforcesInputTypes = false)
        : DialectOfCommonNames({.name = name,
                                .operatorNoun = "PyTorch operator",
                                .defaultDomain = "ai.onnx",
                                .runtime = "libtorch",
                                .enforcesInputTypes = enforcesInputTypes,
                                .callsBindAllResults = true,
                                .writesInPlace = true}) {}

    std::string_view bareName(std::string_view op) const override { return bareOperator(op); }
    NodeEffects effectsOf(const Model& model, NodeId node) const override { return aten::effectsOf(model, node); }

    const OperatorSchema* schemaOf(const Model& model, NodeId node) const override {
        if (const std::optional<std::string_view> op = embeddedOnnxOperator(model[node].op)) {
            const std::int64_t opset = opsetVersion(model, model[node].graph, "");
            return findSchema(*op, "", opset > 0 ? opset : latestOpset(""));
        }
        return torchSchemaOf(model, node);
    }

    std::vector<const OperatorSchema*> availableOperators(const Model& model, GraphId graph) const override {
        return model.opsets.empty() ? availableTorchOperators(spellingOf(model)) : availableOnnxOperators(model, graph);
    }

    const Datum* constantIn(const Node& node) const override {
        static const Datum none;
        if (!isConstantOperator(node.op)) {
            return nullptr;
        }
        const Datum* value = valueAttribute(node);
        return !value && (node.op == "prim::Constant" || node.op == "torch.constant.none") ? &none : value;
    }

    bool buildsArgumentList(const Node& node) const override {
        const std::string_view name = bareOperator(node.op);
        return name == "ListConstruct" || name == "TupleConstruct";
    }

    bool isRoutineArgument(const Model& model, NodeId node, std::size_t slot) const override {
        return isRoutineTorchArgument(model, node, slot);
    }

    bool mustStay(const Value& weight) const override { return weightNoteOf(weight).mustStay; }
    bool sharesWrittenMemory(const Value& weight) const override { return weightNoteOf(weight).isLinked; }

    void check(const Model& model, std::vector<Diagnostic>& problems, Progress& progress) const override {
        checkTorchOperands(model, problems, progress);
    }

    /// Other namespaces may be those of extensions.
    void resolveOperator(Model& model, NodeId node) const override {
        const std::string& op = model[node].op;
        const bool isMlir = spellsAsMlir(model);
        if (op.starts_with(isMlir ? "aten::" : "torch.aten.")) {
            fail("this format writes operators like {}, not '{}'", isMlir ? "torch.aten.relu" : "aten::relu",
                 printable(op));
        }
        if (op.starts_with("aten::") && !torchSchemaOf(model, node)) {
            fail("libtorch has no operator '{}'", printable(op));
        }
    }

    std::size_t operandsTaken(const Model& model, NodeId node) const override {
        return torchOperandsTaken(model, node);
    }

    std::optional<std::size_t> argumentSlot(const Model& model, NodeId node, std::string_view name) const override {
        if (!torchName(model[node].op).op.starts_with("aten::")) {
            return std::nullopt;
        }
        const std::optional<std::size_t> slot = torchArgumentSlot(model, node, name);
        if (!slot) {
            fail("{} has no argument '{}'; it takes {}", printable(model[node].op), printable(name),
                 fmt::join(schemaOf(model, node)->inputs | std::views::transform(&PortSchema::name), ", "));
        }
        return slot;
    }

    std::optional<std::string> constantOperator(const Model& model, GraphId, const Datum& data) const override {
        if (!formatInfo(model.format).needsConstantNodes) {
            return std::nullopt;
        }
        return spellsAsMlir(model) ? requireMlirConstantOperator(data) : "prim::Constant";
    }

    std::unique_ptr<Provider> makeProvider(Host& host) const override { return makeTorchProvider(host); }

    void exposeWeights(Model& model, const std::map<std::string, Datum>& given) const override {
        exposeTorchWeights(model, given);
    }

    const lower::Frontend* frontend() const override {
        static const lower::Frontend walk = aten::frontend();
        return &walk;
    }
};

/// Export builds the sizes of its sample inputs into the graph, which is therefore wrong for any that it does not
/// declare.
class FxDialect : public AtenDialect {
public:
    FxDialect() : AtenDialect(fxDialectName, true) {}

    /// Of `aten.add.Tensor`, `mylib.fused.default`, `torch.nn.functional.relu` and `Tensor.view` alike.
    std::string_view bareName(std::string_view op) const override {
        if (isPythonOperator(op) || op.find('.') == std::string_view::npos) {
            return bareOperator(op);
        }
        const bool hasOverload = std::ranges::count(op, '.') == 2 && !op.starts_with("torch.");
        op = op.substr(0, hasOverload ? op.rfind('.') : op.size());
        return op.substr(op.rfind('.') + 1);
    }

    const OperatorSchema* schemaOf(const Model& model, NodeId node) const override {
        const std::string& op = model[node].op;
        if (fx::isHigherOrder(model[node])) {
            // Where its graphs are not printed, their names stand among its operands.
            return subgraphs(model, node).empty() ? nullptr : higherOrderSchema(op);
        }
        return isPythonOperator(op) || fx::isInlineArgument(model[node]) ? nullptr : torchSchemaOf(model, node);
    }

    /// Where only its placeholder names a weight, that has a letter for its kind in front.
    std::string sourceName(const Model& model, ValueId value) const override {
        const std::string& name = model[value].name;
        // PyTorch 2.1 names the module before each key.
        if (constexpr std::string_view module = "L__self___"; name.starts_with(module)) {
            return name.substr(module.size());
        }
        const bool isLifted = name.starts_with("p_") || name.starts_with("b_") || name.starts_with("c_");
        return isLifted && model[value].role == Value::Role::Input ? name.substr(2) : name;
    }

    /// Takes any spelling, and picks the overload where it names none.
    void resolveOperator(Model& model, NodeId node) const override {
        const std::string given = model[node].op;
        model.edit(node).op = fx::operatorOfTarget(given);
        const TorchName name = torchName(model[node].op);
        if (isPythonOperator(model[node].op) || !name.op.starts_with("aten::")) {
            return;
        }
        const OperatorSchema* schema = torchSchemaOf(model, node);
        if (!schema || (!name.overload.value_or("").empty() && torchName(schema->op).overload != name.overload)) {
            fail("libtorch has no operator '{}'{}", printable(given),
                 schema ? "; did you mean " + schema->op + "?" : "");
        }
        model.edit(node).op = schema->op;
    }

    Datum asConstant(const Datum& datum) const override {
        const bool mayBeNamed = datum.is(Datum::Kind::String) && datum.text().starts_with("torch.");
        const fx::Enumerator* named = mayBeNamed ? fx::enumeratorNamed(datum.text()) : nullptr;
        return named ? Datum::ofSymbol(std::string(named->name)) : datum;
    }

    void followEdits(const Model& before, Model& after, const std::unordered_set<ValueId>& exempt,
                     Progress&) const override {
        aten::reopenTypes(before, after, exempt);
    }

    void completeTypes(Model& model, Progress& progress) const override { aten::measureOpenTypes(model, progress); }
};

} // namespace

const Dialect& torchExportDialect() {
    static const FxDialect dialect;
    return dialect;
}

const Dialect& torchScriptDialect() {
    static const AtenDialect dialect("TorchScript");
    return dialect;
}

const Dialect& torchMlirDialect() {
    static const AtenDialect dialect(mlirDialectName);
    return dialect;
}

} // namespace graphloupe
