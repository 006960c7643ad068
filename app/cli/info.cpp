#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/weight_report.h"
#include "core/analysis/check.h"
#include "core/analysis/signature.h"
#include "core/base/text.h"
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

json valuesJson(const Model& model, const InferredShapes& shapes, const std::vector<ValueId>& values) {
    json list = json::array();
    for (const ValueId value : values) {
        const Type& type = shapes.typeOf(value);
        const bool hasDType = type.isTensor() && type.dtype != DType::Unknown;
        list.push_back({{"name", value ? model[value].name : ""},
                        {"dtype", hasDType                             ? json(dtypeName(type.dtype))
                                  : type.isKnown() && !type.isTensor() ? json(typeText(type))
                                                                       : json()},
                        {"shape", shapeToJson(type.shape)}});
    }
    return list;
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

void printRow(std::string_view key, std::string_view text) {
    fmt::print("{:<17} {}\n", printable(key), printable(text));
}

void printValues(const Model& model, const InferredShapes& shapes, std::string_view key,
                 const std::vector<ValueId>& values) {
    for (const ValueId value : values) {
        printRow(key, value ? fmt::format("{}: {}", model[value].name, typeText(shapes.typeOf(value))) : "left out");
    }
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

/// A nested graph goes by its label, and data by its literal.
json attributeJson(const Model& model, const Datum& value) {
    if (value.is(Datum::Kind::Graph)) {
        return {{"graph", graphLabel(model, value.graph())}};
    }
    if (!value.is(Datum::Kind::List) || value.items().empty() || !value.items()[0].is(Datum::Kind::Graph)) {
        return datumToJson(value);
    }
    json list = json::array();
    for (const Datum& item : value.items()) {
        list.push_back(attributeJson(model, item));
    }
    return list;
}

json nodeJson(const Model& model, const InferredShapes& shapes, NodeId id) {
    const Node& node = model[id];
    json attributes = json::object();
    for (const Attribute& attribute : node.attributes) {
        attributes[attribute.name] = attributeJson(model, attribute.value);
    }
    return {{"node", nodeLabel(model, id)},
            {"op", node.op},
            {"domain", node.domain},
            {"scope", node.scope},
            {"origin", node.origin},
            {"inputs", valuesJson(model, shapes, node.inputs)},
            {"outputs", valuesJson(model, shapes, node.outputs)},
            {"attributes", attributes}};
}

void printNode(const Model& model, const InferredShapes& shapes, NodeId id) {
    const Node& node = model[id];
    printRow("node", nodeLabel(model, id));
    printRow("operator", node.domain.empty() ? node.op : fmt::format("{} ({})", node.op, node.domain));
    for (const auto& [key, text] : {std::pair("scope", node.scope), std::pair("written at", node.origin)}) {
        if (!text.empty()) {
            printRow(key, text);
        }
    }
    printValues(model, shapes, "input", node.inputs);
    printValues(model, shapes, "output", node.outputs);
    for (const Attribute& attribute : node.attributes) {
        const Datum& value = attribute.value;
        printRow("attribute",
                 fmt::format("{}: {}", attribute.name,
                             value.is(Datum::Kind::Graph) ? graphLabel(model, value.graph()) : datumText(value)));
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
    arguments.addOption({"graph"}, "NAME", "The graph in which to look for --node (default: the entry first).");
    arguments.parse();
    const bool mayBeWeights =
        arguments.positional(0) != "-" && !arguments.has("node") && !arguments.has("dump") && !arguments.has("entry");
    if (const auto weights = mayBeWeights ? readWeightFile(arguments.positional(0)) : std::nullopt) {
        printWeightFile(*weights, arguments.has("json"));
        return ExitStatus::Fine;
    }
    const Model model = openModelSource(arguments);
    const InferredShapes shapes = inferShapes(model);
    if (const std::optional<std::string> name = arguments.text("node")) {
        const std::optional<std::string> graph = arguments.text("graph");
        const NodeId node = findNode(model, *name, graph ? findGraph(model, *graph) : GraphId());
        if (arguments.has("json")) {
            fmt::print("{}\n", jsonText(nodeJson(model, shapes, node)));
        } else {
            printNode(model, shapes, node);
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
