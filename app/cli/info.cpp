#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/node_report.h"
#include "app/cli/weight_report.h"
#include "core/analysis/check.h"
#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/node_patterns.h"
#include "core/formats/literal.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

using nlohmann::json;

std::map<std::string, std::size_t> operatorCounts(const Model& model) {
    std::map<std::string, std::size_t> counts;
    for (const GraphId graph : model.graphs()) {
        for (const NodeId node : model[graph].nodes) {
            ++counts[model[node].op];
        }
    }
    return counts;
}

json diagnosticsJson(const Model& model, const std::vector<Diagnostic>& diagnostics) {
    json list = json::array();
    for (const Diagnostic& diagnostic : diagnostics) {
        json& item =
            list.emplace_back(json{{"severity", severityName(diagnostic.severity)}, {"message", diagnostic.message}});
        if (diagnostic.span.line > 0) {
            item["line"] = diagnostic.span.line;
            item["column"] = diagnostic.span.column;
        }
        if (model.contains(diagnostic.node)) {
            item["node"] = nodeLabel(model, diagnostic.node);
            item["op"] = model[diagnostic.node].op;
        }
        if (model.contains(diagnostic.value)) {
            item["value"] = model[diagnostic.value].name;
        }
    }
    return list;
}

json infoJson(const Model& model, const InferredShapes& shapes, const std::vector<Diagnostic>& diagnostics) {
    json entries = json::array();
    for (const GraphId graph : model.topLevelGraphs()) {
        entries.push_back(graphLabel(model, graph));
    }
    json opsets = json::object();
    for (const Opset& opset : model.opsets) {
        opsets[domainLabel(model, opset.domain)] = opset.version;
    }
    return {{"format", formatInfo(model.format).name},
            {"dumps", std::max<std::size_t>(model.dumps.size(), 1)},
            {"dump_titles", model.dumps},
            {"graphs", model.graphs().size()},
            {"entry", graphLabel(model, model.entry)},
            {"entries", entries},
            {"opsets", opsets},
            {"nodes", nodeCount(model)},
            {"inputs", valuesJson(model, shapes, requiredInputs(model))},
            {"outputs", valuesJson(model, shapes, model[model.entry].outputs)},
            {"operators", operatorCounts(model)},
            {"diagnostics", diagnosticsJson(model, diagnostics)}};
}

void printInfo(const Model& model, const InferredShapes& shapes) {
    printRow("format", formatInfo(model.format).title);
    for (const auto& [key, text] : model.properties) {
        printRow(key, std::string_view(text).substr(0, 200));
    }
    for (const Opset& opset : model.opsets) {
        printRow("opset", fmt::format("{} {}", domainLabel(model, opset.domain), opset.version));
    }
    for (std::size_t i = 0; model.dumps.size() > 1 && i < model.dumps.size(); ++i) {
        printRow(fmt::format("dump {}{}", i + 1, i == model.dumpIndex ? " *" : ""), model.dumps[i]);
    }
    for (const GraphId graph : model.topLevelGraphs()) {
        printRow(graph == model.entry ? "entry" : "function", graphLabel(model, graph));
    }
    printRow("graphs", fmt::to_string(model.graphs().size()));
    printRow("nodes", fmt::to_string(nodeCount(model)));
    printValues(model, shapes, "input", requiredInputs(model));
    printValues(model, shapes, "output", model[model.entry].outputs);
    const auto counts = operatorCounts(model);
    std::vector<std::pair<std::string, std::size_t>> commonestFirst(counts.begin(), counts.end());
    std::ranges::stable_sort(commonestFirst, std::greater(), [](const auto& pair) { return pair.second; });
    fmt::print("\n");
    for (const auto& [op, count] : commonestFirst) {
        fmt::print("{:>7}  {}\n", count, printable(op));
    }
}

void listNodes(const Model& model, const InferredShapes& shapes, GraphId graph, const Arguments& arguments) {
    const edits::NodePattern pattern{.op = arguments.text("op").value_or("*"),
                                     .name = arguments.text("name").value_or("*")};
    const std::vector<NodeId> nodes = edits::nodesMatching(model, pattern, graph);
    printNodeList(model, shapes, nodes, arguments.has("json"));
    if (nodes.empty()) {
        fmt::print(stderr, "note: no node matches; a pattern covers the whole name, and * stands for any text\n");
    }
}

void declareReport(Arguments& arguments) {
    declareModelSource(arguments);
    arguments.addFlag("json", "Print JSON.");
}

} // namespace

ExitStatus infoCommand(Arguments& arguments) {
    declareReport(arguments);
    arguments.addOption({"node"}, "NAME", "Show this node's operator, inputs, outputs and attributes instead.");
    arguments.addFlag("nodes", "List the nodes instead, one on each line.");
    arguments.addOption({"op"}, "OP", "List only the nodes of this operator. * stands for any text.");
    arguments.addOption({"name"}, "PATTERN", "List only the nodes of this name. * stands for any text.");
    arguments.addOption({"graph"}, "NAME", "The graph in which to look for --node or --nodes.");
    arguments.parse();
    const bool listsNodes = arguments.has("nodes") || arguments.has("op") || arguments.has("name");
    if (listsNodes && arguments.has("node")) {
        fail("--node shows one node, and cannot be combined with --nodes, --op or --name");
    }
    const bool mayBeWeights = arguments.positional(0) != "-" && !listsNodes && !arguments.has("node") &&
                              !arguments.has("dump") && !arguments.has("entry");
    if (const auto weights = mayBeWeights ? readWeightFile(arguments.positional(0)) : std::nullopt) {
        printWeightFile(*weights, arguments.has("json"));
        return ExitStatus::Fine;
    }
    const Model model = openModelSource(arguments);
    const InferredShapes shapes = inferShapes(model);
    if (listsNodes || arguments.has("node")) {
        const GraphId graph = arguments.has("graph") ? findGraph(model, arguments.required("graph")) : GraphId();
        if (listsNodes) {
            listNodes(model, shapes, graph, arguments);
        } else {
            printNode(model, shapes, findNode(model, arguments.required("node"), graph), arguments.has("json"));
        }
        return ExitStatus::Fine;
    }
    const std::vector<Diagnostic> diagnostics = checkModel(model, shapes);
    if (arguments.has("json")) {
        fmt::print("{}\n", jsonText(infoJson(model, shapes, diagnostics)));
    } else {
        printInfo(model, shapes);
        printDiagnostics(model, diagnostics);
    }
    return ExitStatus::Fine;
}

ExitStatus checkCommand(Arguments& arguments) {
    declareReport(arguments);
    arguments.parse();
    const Model model = openModelSource(arguments);
    const std::vector<Diagnostic> diagnostics = checkModel(model, inferShapes(model));
    const auto errors = std::ranges::count(diagnostics, Severity::Error, &Diagnostic::severity);
    const auto warnings = std::ranges::count(diagnostics, Severity::Warning, &Diagnostic::severity);
    if (arguments.has("json")) {
        fmt::print("{}\n", jsonText({{"errors", errors},
                                     {"warnings", warnings},
                                     {"diagnostics", diagnosticsJson(model, diagnostics)}}));
    } else {
        printDiagnostics(model, diagnostics);
        fmt::print("{} error{}, {} warning{}\n", errors, errors == 1 ? "" : "s", warnings, warnings == 1 ? "" : "s");
    }
    return errors == 0 ? ExitStatus::Fine : ExitStatus::ModelAtFault;
}

} // namespace graphloupe
