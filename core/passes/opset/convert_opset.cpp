#include "core/analysis/check.h"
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
#include "core/ir/traversal.h"
#include "core/passes/opset/converter.h"
#include "core/passes/passes.h"

namespace graphloupe::passes {
namespace {

constexpr std::int64_t oldestTarget = 7;

/// The steps count on what ONNX's checker demands, but need no weight's data and no declared type.
void requireConvertible(const Model& model, Progress& progress) {
    const auto isHarmless = [&](const Diagnostic& problem) {
        if (!problem.value) {
            // ONNX withdrew the first GroupNormalization, and a conversion is the cure.
            return !problem.node || (model[problem.node].op == "GroupNormalization" &&
                                     problem.message.find("deprecated") != std::string::npos);
        }
        const Value& value = model[problem.value];
        return value.constant ? value.constant->tensor().isMissing() : value.role != Value::Role::Undefined;
    };
    for (const Diagnostic& problem : checkModel(model, {}, progress)) {
        if (problem.severity == Severity::Error && !isHarmless(problem)) {
            const NodeId node = problem.node;
            const std::string place =
                node ? fmt::format("node '{}' ({}): ", nodeLabel(model, node), model[node].op) : "";
            fail("the opset cannot be converted until this is fixed: {}{}", printable(place), problem.message);
        }
    }
}

/// Training graphs take their opset from the model, and are not converted.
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

void importOpset(std::vector<Opset>& opsets, std::int64_t version) {
    for (Opset& opset : opsets) {
        opset.version = canonicalDomain(opset.domain).empty() ? version : opset.version;
    }
}

/// To the lowest that has the dtypes of the opset.
void raiseIrVersion(Model& model, std::int64_t opset) {
    const int least = opset >= 25   ? 13
                      : opset >= 24 ? 12
                      : opset >= 23 ? 11
                      : opset >= 21 ? 10
                      : opset >= 19 ? 9
                      : opset >= 9  ? 4
                                    : 3;
    for (auto& [key, text] : model.properties) {
        if (key == "ir_version" && parseInt(text).value_or(0) < least) {
            text = std::to_string(least);
        }
    }
}

/// Some tools write nodes in any order, which is no reason to refuse them.
void sortNodesToRun(Model& model) {
    for (const GraphId graph : model.graphs()) {
        if (NodeOrder order = executionOrder(model, graph); order.cyclic.empty()) {
            model.edit(graph).nodes = std::move(order.sorted);
        }
    }
}

void reportAll(Rewriter& rewriter, const std::set<std::string>& sentences) {
    for (const std::string& sentence : sentences) {
        rewriter.report(sentence);
    }
}

/// `failedIn` is left at the main graph or function that could not be converted.
void convertWholeModel(Rewriter& rewriter, std::int64_t to, GraphId& failedIn) {
    const Model& original = rewriter.model();
    Model model = original;
    opset::Converter converter(model, to, inferShapes(original, rewriter.progress()), rewriter.progress());
    for (const GraphId graph : original.topLevelGraphs()) {
        failedIn = graph;
        converter.convert(graph, original[graph].nodes, effectiveOpset(original, graph, ""));
        importOpset(model.edit(graph).opsets, to);
    }
    reportAll(rewriter, converter.finish());
    if (opsetVersion(model, {}, "") == 0) {
        model.opsets.push_back({"", to});
    }
    importOpset(model.opsets, to);
    raiseIrVersion(model, to);
    rewriter.replaceModel(std::move(model));
}

/// With the pasted nodes read in their own opset, and the values that they use in the model's.
InferredShapes shapesOfPasted(const Model& model, const std::vector<NodeId>& nodes, std::int64_t from,
                              Progress& progress) {
    const InferredShapes around = inferShapes(model, progress);
    const std::unordered_set<NodeId> pasted(nodes.begin(), nodes.end());
    Model apart = model;
    for (const NodeId node : nodes) {
        for (const ValueId value : dependencies(model, node)) {
            if (apart[value].producer && !pasted.contains(apart[value].producer) && !constantOf(apart, value)) {
                apart.undefine(value);
                apart.edit(value).type = around.typeOf(value);
                apart.defineAsInput(value, mainGraph(model));
            }
        }
    }
    importOpset(apart.opsets, from);
    importOpset(apart.edit(edits::rootOf(model, model[nodes.front()].graph)).opsets, from);
    return inferShapes(apart, progress);
}

void requireSameOperators(const Model& model, const std::vector<NodeId>& nodes, const std::string& domain,
                          std::int64_t from, std::int64_t to) {
    for (const NodeId id : nodes) {
        const Node& node = model[id];
        if (node.domain == domain && findSchema(node.op, domain, from) != findSchema(node.op, domain, to)) {
            fail("node '{}' ({}) cannot go from opset {} of {} to {}", printable(nodeLabel(model, id)),
                 printable(node.op), from, printable(domain), to);
        }
        for (const GraphId nested : subgraphs(model, id)) {
            requireSameOperators(model, model[nested].nodes, domain, from, to);
        }
    }
}

/// For the arguments that core/edit/paste.cpp gives.
void convertPasted(Rewriter& rewriter, const PassArguments& arguments) {
    Model& model = rewriter.model();
    // A model from before opsets were listed has the first.
    const std::int64_t from = std::max<std::int64_t>(arguments.at("from").asInt(), 1);
    const std::int64_t to = arguments.at("to").asInt();
    std::vector<NodeId> nodes;
    for (const std::int64_t index : arguments.at("nodes").asInts()) {
        nodes.push_back({static_cast<std::uint32_t>(index)});
    }
    if (const std::string& domain = arguments.at("domain").text(); !canonicalDomain(domain).empty()) {
        return requireSameOperators(model, nodes, domain, from, to);
    }
    if (to < oldestTarget) {
        fail("nodes of opset {} cannot be pasted into opset {}; convert the model to opset {} or later first", from, to,
             oldestTarget);
    }
    opset::Converter converter(model, to, shapesOfPasted(model, nodes, from, rewriter.progress()), rewriter.progress());
    converter.convert(model[nodes.front()].graph, nodes, from);
    reportAll(rewriter, converter.finish());
}

void runOpsetConversion(Rewriter& rewriter, const PassArguments& arguments) {
    if (arguments.contains("nodes")) {
        return convertPasted(rewriter, arguments);
    }
    Model& model = rewriter.model();
    const std::int64_t to = arguments.at("to").asInt();
    const std::int64_t from = effectiveOpset(model, mainGraph(model), "");
    if (to == from) {
        return;
    }
    requireSameTrainingOperators(model, from, to);
    rewriter.updateTypes();
    sortNodesToRun(model);
    requireConvertible(model, rewriter.progress());
    GraphId failedIn;
    try {
        convertWholeModel(rewriter, to, failedIn);
    } catch (const Error& error) {
        if (!failedIn || failedIn == mainGraph(model)) {
            throw;
        }
        // At each call, the attributes, constants and ranks are known that the function leaves open.
        const std::string cause =
            fmt::format("in the function '{}', {}", printable(model[failedIn].name), error.what());
        model.entry = mainGraph(model);
        inlineFunctions().run(rewriter, {});
        if (model.contains(failedIn)) {
            throw Error(cause);
        }
        convertWholeModel(rewriter, to, failedIn);
        rewriter.report("The functions were inlined, because " + cause);
    }
}

} // namespace

Pass convertOpset() {
    const PassOption version{.key = "to",
                             .label = "Version",
                             .help = "The version of ONNX's operators.",
                             .least = oldestTarget,
                             .most = latestOpset(""),
                             .suggest = [](const Model& model) {
                                 return Datum::ofInt(std::max(opsetVersion(model, model.entry, ""), oldestTarget));
                             }};
    return {.name = "convert-opset",
            .title = "Convert the Opset",
            .summary = "Rewrite an ONNX model for an older or a newer opset.",
            .options = {version},
            .objection = [](const Model& model) -> std::string {
                return conventionsOf(model).hasOpsets ? "" : "only ONNX models have an opset";
            },
            .run = runOpsetConversion};
}

} // namespace graphloupe::passes
