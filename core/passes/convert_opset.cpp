#include "core/analysis/check.h"
#include "core/analysis/shapes.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/onnx/registry.h"
#include "core/dialects/onnx/schemas.h"
#include "core/edit/rewriter.h"
#include "core/edit/wiring.h"
#include "core/formats/onnx/proto.h"
#include "core/formats/onnx/training_info.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/passes/passes.h"

#include <onnx/version_converter/convert.h>

#include <unordered_set>

namespace graphloupe::passes {
namespace {

/// The converter crashes on what ONNX's checker refuses, but it needs no weight's data and no declared type.
void requireWellFormed(const Model& model, Progress& progress) {
    const auto isHarmless = [&](const Diagnostic& problem) {
        if (!problem.value) {
            return !problem.node;
        }
        const Value& value = model[problem.value];
        return value.constant ? value.constant->tensor().isMissing() : value.role != Value::Role::Undefined;
    };
    for (const Diagnostic& problem : checkModel(model, {}, progress)) {
        if (problem.severity == Severity::Error && !isHarmless(problem)) {
            const NodeId node = problem.node;
            const std::string place =
                node ? fmt::format("node '{}' ({}): ", nodeLabel(model, node), model[node].op) : "";
            fail("the opset cannot be converted until this is mended: {}{}", printable(place), problem.message);
        }
    }
}

/// The converter goes through a graph of its own, which has no place for these.
void restoreAnnotations(const Model& before, Model& after) {
    std::unordered_map<std::string, NodeId> originals;
    for (const GraphId graph : before.graphs()) {
        for (const NodeId node : before[graph].nodes) {
            originals.try_emplace(nodeLabel(before, node), node);
        }
    }
    for (const GraphId graph : after.graphs()) {
        for (const NodeId node : std::vector(after[graph].nodes)) {
            if (const auto original = originals.find(nodeLabel(after, node)); original != originals.end()) {
                after.edit(node).metadata = before[original->second].metadata;
                after.edit(node).scope = before[original->second].scope;
            }
        }
    }
    after.edit(after.entry).metadata = before[mainGraph(before)].metadata;
    after.format = before.format;
    after.path = before.path;
    after.file = before.file;
}

/// Nor has it one for sparse weights.
void densifyWeights(Model& model) {
    for (const GraphId graph : model.graphs()) {
        for (const ValueId value : std::vector(model[graph].constants)) {
            const Tensor& tensor = model[value].constant->tensor();
            if (std::holds_alternative<SparseData>(tensor.storage)) {
                model.defineAsConstant(value, graph, Datum::ofTensor(tensor.loaded()));
            }
        }
    }
}

/// The converter goes by declared shapes, and infers none. Gives the names of the values that had no type.
std::unordered_set<std::string> declareInferredTypes(Model& model, Progress& progress) {
    const InferredShapes shapes = inferShapes(model, progress);
    std::unordered_set<std::string> names;
    for (const GraphId graph : model.graphs()) {
        for (const ValueId value : definedValues(model, graph)) {
            const Type& inferred = shapes.typeOf(value);
            if (model[value].producer && !model[value].type.isKnown() && inferred.isTensor() &&
                inferred.dtype != DType::Unknown) {
                model.edit(value).type = inferred;
                names.insert(model[value].name);
            }
        }
    }
    return names;
}

void forgetTypes(Model& model, const std::unordered_set<std::string>& names) {
    for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
        if (model[value].producer && names.contains(model[value].name)) {
            model.edit(value).type = {};
        }
    }
}

std::vector<NodeId> nodesOf(const Model& model, const std::vector<std::string_view>& operators) {
    std::vector<NodeId> nodes;
    for (const GraphId graph : model.graphs()) {
        std::ranges::copy_if(model[graph].nodes, std::back_inserter(nodes), [&](NodeId node) {
            return (model[node].domain.empty() || model[node].domain == "ai.onnx") &&
                   std::ranges::count(operators, model[node].op) > 0;
        });
    }
    return nodes;
}

bool worksOnLastAxis(const Model& model, const Node& node, std::int64_t defaultAxis) {
    const Datum* given = node.attribute("axis");
    const std::int64_t axis = given ? given->asInt() : defaultAxis;
    const bool hasRank = !node.inputs.empty() && node.inputs[0] && model[node.inputs[0]].type.shape;
    return axis == -1 || (hasRank && axis == std::ssize(*model[node.inputs[0]].type.shape) - 1);
}

bool isBesideReshaping(const Model& model, const Node& node) {
    const auto is = [&](NodeId other, std::string_view op) { return other && model[other].op == op; };
    const auto isFlattened = [&](ValueId input) { return input && is(model[input].producer, "Flatten"); };
    const auto isReshaped = [&](ValueId output) {
        return output && std::ranges::any_of(model[output].uses, [&](Use use) { return is(use.node, "Reshape"); });
    };
    return std::ranges::any_of(node.inputs, isFlattened) || std::ranges::any_of(node.outputs, isReshaped);
}

// Before opset 13 these operators took all axes from `axis` on as one. The converter makes up for that only in a
// Softmax or LogSoftmax on the way up. On the way down it also takes any Flatten before them, and any Reshape after
// them, for ones that it had added, and removes them.
void requireSameSoftmaxes(const Model& model, std::int64_t from, std::int64_t to) {
    if ((from < 13) == (to < 13)) {
        return;
    }
    const bool goesUp = from < to;
    for (const NodeId node :
         goesUp ? nodesOf(model, {"Hardmax"}) : nodesOf(model, {"Hardmax", "Softmax", "LogSoftmax"})) {
        if (!worksOnLastAxis(model, model[node], goesUp ? 1 : -1) ||
            (!goesUp && isBesideReshaping(model, model[node]))) {
            fail("opset {} cannot be converted to {}: the result of node '{}' ({}) would change", from, to,
                 printable(nodeLabel(model, node)), model[node].op);
        }
    }
}

/// Opset 11 gave Resize defaults that place the samples otherwise, and the converter lets them apply.
void keepOldResizing(Model& model) {
    for (const NodeId node : nodesOf(model, {"Resize"})) {
        model.edit(node).setAttribute("coordinate_transformation_mode", Datum::ofString("asymmetric"));
        model.edit(node).setAttribute("nearest_mode", Datum::ofString("floor"));
    }
}

/// The converter knows nothing of training graphs, which take their opset from the model.
void requireSameTrainingOperators(const Model& model, std::int64_t from, std::int64_t to) {
    if (!model.annex.functions.empty()) {
        fail("opset {} cannot be converted to {}: the model's training_info calls functions", from, to);
    }
    for (const std::string& op : onnx_format::trainingOperators(model.annex)) {
        if (findSchema(op, "", from) != findSchema(op, "", to)) {
            fail("opset {} cannot be converted to {}: the model's training_info uses {}, which differs between them",
                 from, to, printable(op));
        }
    }
}

/// Those that are left after inlining are called by nothing, and the converter would drop them.
void carryFunctionsOver(const onnx::ModelProto& before, onnx::ModelProto& after, int version) {
    *after.mutable_functions() = before.functions();
    for (onnx::FunctionProto& function : *after.mutable_functions()) {
        for (onnx::OperatorSetIdProto& opset : *function.mutable_opset_import()) {
            if (canonicalDomain(opset.domain()).empty()) {
                opset.set_version(version);
            }
        }
    }
}

/// Its operands, results and attributes with their defaults. Most new versions change none of those, and only take more
/// dtypes.
std::vector<std::string> signatureOf(const std::string& op, std::int64_t opset) {
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op, static_cast<int>(opset));
    if (!schema || schema->Deprecated()) {
        return {};
    }
    std::vector<std::string> parts{op};
    for (const auto* ports : {&schema->inputs(), &schema->outputs()}) {
        for (const onnx::OpSchema::FormalParameter& port : *ports) {
            parts.push_back(fmt::format("{} {}", port.GetName(), static_cast<int>(port.GetOption())));
        }
    }
    for (const auto& [name, attribute] : std::map(schema->attributes().begin(), schema->attributes().end())) {
        parts.push_back(name + attribute.default_value.SerializeAsString());
    }
    return parts;
}

void requireSameFunctionOperators(const Model& model, std::int64_t to) {
    for (const GraphId graph : model.graphs()) {
        const GraphId function = edits::rootOf(model, graph);
        for (const NodeId id : function == model.entry ? std::vector<NodeId>() : model[graph].nodes) {
            const Node& node = model[id];
            if (canonicalDomain(node.domain).empty() &&
                signatureOf(node.op, opsetVersion(model, graph, "")) != signatureOf(node.op, to)) {
                fail("the function '{}', which nothing calls, uses {}, which differs in opset {}; remove-dead-nodes "
                     "removes it",
                     printable(model[function].name), printable(node.op), to);
            }
        }
    }
}

/// With their doc strings, denotations and metadata, for which the converter has no place.
void restoreDeclarations(const onnx::GraphProto& before, onnx::GraphProto& after) {
    std::unordered_map<std::string_view, const onnx::ValueInfoProto*> originals;
    for (const auto* infos : {&before.input(), &before.output(), &before.value_info()}) {
        for (const onnx::ValueInfoProto& info : *infos) {
            originals.try_emplace(info.name(), &info);
        }
    }
    for (auto* infos : {after.mutable_input(), after.mutable_output(), after.mutable_value_info()}) {
        for (onnx::ValueInfoProto& info : *infos) {
            const auto original = originals.find(info.name());
            if (original != originals.end() && typeFromProto(original->second->type()) == typeFromProto(info.type())) {
                info = *original->second;
            }
        }
    }
    *after.mutable_quantization_annotation() = before.quantization_annotation();
}

void convert(Rewriter& rewriter, const PassArguments& arguments) {
    Model& model = rewriter.model();
    const auto version = static_cast<int>(arguments.at("to").asInt());
    const std::int64_t from = opsetVersion(model, mainGraph(model), "");
    if (version == from) {
        return;
    }
    requireSameTrainingOperators(model, from, version);
    rewriter.updateTypes();
    // The converter leaves function bodies as they are.
    model.entry = mainGraph(model);
    inlineFunctions().run(rewriter, {});
    requireSameFunctionOperators(model, version);
    requireWellFormed(model, rewriter.progress());
    densifyWeights(model);
    const std::unordered_set<std::string> undeclared = declareInferredTypes(model, rewriter.progress());
    requireSameSoftmaxes(model, from, version);
    std::vector<Tensor> heldBack;
    const onnx::ModelProto original = modelToProto(model, {.heldBack = &heldBack});
    onnx::ModelProto proto;
    try {
        proto = onnx::version_conversion::ConvertVersion(original, version);
    } catch (const std::exception& error) {
        const std::string_view message = error.what();
        const std::size_t reason = message.find("failed: ");
        fail("opset {} cannot be converted to {}: {}", from, version,
             printable(reason == message.npos ? message : message.substr(reason + 8)));
    }
    *proto.mutable_training_info() = original.training_info();
    carryFunctionsOver(original, proto, version);
    restoreDeclarations(original.graph(), *proto.mutable_graph());
    // The lowest IR version that has the dtypes of the opset, and the weights that the converter adds.
    const int irVersion = version >= 25   ? 13
                          : version >= 24 ? 12
                          : version >= 23 ? 11
                          : version >= 21 ? 10
                          : version >= 19 ? 9
                          : version >= 9  ? 4
                                          : 0;
    proto.set_ir_version(std::max<std::int64_t>(proto.ir_version(), irVersion));
    Model converted = modelFromProto(std::move(proto), heldBack);
    restoreAnnotations(model, converted);
    forgetTypes(converted, undeclared);
    if (from < 11 && version >= 11) {
        keepOldResizing(converted);
    }
    if (converted.annex.values.size() != model.annex.values.size()) {
        fail("opset {} cannot be converted to {}: that removes a value which the model's training_info needs", from,
             version);
    }
    rewriter.replaceModel(std::move(converted));
}

} // namespace

Pass convertOpset() {
    const PassOption version{
        .key = "to",
        .label = "Version",
        .help = "The version of ONNX's operators.",
        .least = 1,
        .most = latestOpset(""),
        .suggest = [](const Model& model) { return Datum::ofInt(opsetVersion(model, model.entry, "")); }};
    return {.name = "convert-opset",
            .title = "Convert the Opset",
            .summary = "Rewrite an ONNX model for another opset.",
            .options = {version},
            .objection = [](const Model& model) -> std::string {
                return conventionsOf(model).hasOpsets ? "" : "only ONNX models have an opset";
            },
            .run = convert};
}

} // namespace graphloupe::passes
