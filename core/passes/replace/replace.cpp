#include "core/passes/replace/replace.h"

#include "core/analysis/schema.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/onnx/schemas.h"
#include "core/edit/graph_copy.h"
#include "core/edit/rewriter.h"
#include "core/edit/wiring.h"
#include "core/formats/read.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

namespace graphloupe::passes {
namespace {

/// The function that takes the place of each match, in a model of its own.
struct Replacement {
    Model model;
    GraphId function;
};

Replacement readReplacement(const std::string& text, std::int64_t opset) {
    // The reader wants a model around it. That shares the first line, so that line numbers hold.
    Model model = readModelFromMemory(fmt::format(
        R"(<ir_version: 10, opset_import: ["" : {}]> holder (float x) => (float y) {{ y = Identity(x) }} {})", opset,
        text));
    for (const Diagnostic& problem : model.diagnostics) {
        if (problem.severity == Severity::Error || problem.marksGap()) {
            fail(R"("with" is not a function such as 'F (x) => (y) {{ y = Relu(x) }}': line {}: {})",
                 std::max(problem.span.line, 1U), problem.message);
        }
    }
    const std::vector<GraphId> graphs = model.topLevelGraphs();
    if (graphs.size() != 2) {
        fail(R"("with" must hold one function, and holds {})", graphs.size() - 1);
    }
    for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
        if (model.contains(value) && model[value].role == Value::Role::Undefined) {
            fail("the function reads '{}', which it does not define", printable(model[value].name));
        }
    }
    const GraphId function = graphs[graphs[0] == model.entry ? 1 : 0];
    return {std::move(model), function};
}

void requireFit(const Model& model, NodeId id, const Graph& function) {
    const Node& match = model[id];
    if (!subgraphs(model, id).empty()) {
        fail("it holds graphs, which a function cannot take");
    }
    for (std::size_t slot = function.inputs.size(); slot < match.inputs.size(); ++slot) {
        if (match.inputs[slot]) {
            fail("it has {} inputs, and the function takes {}", match.inputs.size(), function.inputs.size());
        }
    }
    for (std::size_t slot = function.outputs.size(); slot < match.outputs.size(); ++slot) {
        if (match.outputs[slot] && !model[match.outputs[slot]].uses.empty()) {
            fail("its output '{}' is in use, and the function does not give it",
                 printable(model[match.outputs[slot]].name));
        }
    }
}

/// With the attributes that it leaves to its operator's defaults, since the function may refer to them.
Node withDefaultAttributes(const Model& model, NodeId id) {
    Node node = model[id];
    if (const OperatorSchema* schema = schemaOf(model, id)) {
        for (const AttributeSchema& attribute : schema->attributes) {
            if (!node.findAttribute(attribute.name) && !attribute.defaultValue.isNone()) {
                node.setAttribute(attribute.name, attribute.defaultValue);
            }
        }
    }
    return node;
}

/// Refuses an operator that the model's opset lacks, or in which it is not the one that the function's header means.
void adoptOperator(Model& model, NodeId id, const Graph& function) {
    const std::string op = model[id].op;
    const std::string domain = model[id].domain;
    const auto declared = std::ranges::find(function.opsets, domain, &Opset::domain);
    if (declared != function.opsets.end()) {
        edits::importDomain(model, model[id].graph, domain, declared->version);
        const std::int64_t present = opsetVersion(model, model[id].graph, domain);
        if (findSchema(op, domain, present) != findSchema(op, domain, declared->version)) {
            fail("the function uses {} of opset {}, which differs in the model's opset {}", printable(op),
                 declared->version, present);
        }
    }
    model.edit(id).callee = {};
    for (const GraphId graph : model.topLevelGraphs()) {
        if (model[graph].name == op && model[graph].domain == domain && graph != model.dialect().mainGraph(model)) {
            model.edit(id).callee = graph;
        }
    }
    model.dialect().resolveOperator(model, id);
}

/// The nodes that take its place. The match is left without results, for the caller to remove.
std::vector<NodeId> standInFor(Rewriter& rewriter, NodeId id, const Replacement& replacement) {
    Model& model = rewriter.model();
    const Graph& function = replacement.model[replacement.function];
    requireFit(model, id, function);
    const Node match = withDefaultAttributes(model, id);
    const std::string prefix = nodeLabel(model, id) + '/';

    edits::GraphCopy body(replacement.model, model);
    body.renameValue = [&](const std::string& name) { return rewriter.names().forValue(prefix + name); };
    body.adjustNode = [&](Node& node) {
        node.name = rewriter.names().forNode(prefix + (node.name.empty() ? node.op : node.name));
        node.scope = match.scope;
        node.origin = match.origin;
        node.metadata = match.metadata;
        edits::bindAttributes(node, match, function);
    };
    const std::vector<std::pair<ValueId, ValueId>> passedOn =
        edits::bindPorts(body, replacement.model, replacement.function, model, match);

    const std::uint32_t firstNew = model.nodeLimit();
    std::vector<NodeId> nodes = body.copyNodes(function.nodes, match.graph);
    for (NodeId node{firstNew}; node.index < model.nodeLimit(); ++node.index) {
        adoptOperator(model, node, function);
    }
    for (const auto& [returned, result] : passedOn) {
        nodes.push_back(edits::addRenaming(model, match.graph, body.mapped(returned, match.graph), result));
    }
    return nodes;
}

void replaceMatches(Rewriter& rewriter, const PassArguments& arguments) {
    Model& model = rewriter.model();
    const std::vector<NodeId> matches = rewriter.nodes("select");
    if (matches.empty()) {
        fail(R"("select" must name the nodes to replace)");
    }
    const Replacement replacement = readReplacement(arguments.at("with").text(), opsetVersion(model, model.entry, ""));
    const Model before = model;
    std::unordered_map<NodeId, std::vector<NodeId>> standIns;
    for (const NodeId match : matches) {
        rewriter.progress().throwIfCancelled();
        try {
            standIns[match] = standInFor(rewriter, match, replacement);
        } catch (const Error& error) {
            fail("node '{}' cannot be replaced: {}", printable(nodeLabel(before, match)), error.what());
        }
    }

    for (const GraphId graph : before.graphs()) {
        std::vector<NodeId> order;
        for (const NodeId node : before[graph].nodes) {
            if (const auto found = standIns.find(node); found != standIns.end()) {
                order.insert(order.end(), found->second.begin(), found->second.end());
            }
            order.push_back(node);
        }
        model.edit(graph).nodes = std::move(order);
    }
    rewriter.removeNodes(matches);
    edits::forgetPlacesSince(before, model);
}

} // namespace

Pass replaceNodes() {
    return {.name = "replace",
            .title = "Replace Nodes",
            .summary = "Put a small function in place of each selected node.",
            .options =
                {{.key = "select", .label = "Nodes", .help = "The nodes to replace.", .form = PassOption::Form::Nodes},
                 {.key = "with",
                  .label = "With",
                  .help = "A function in ONNX's textual syntax: F (x) => (y) { y = Relu(x) }",
                  .kind = Type::Kind::String}},
            .objection = [](const Model& model) -> std::string {
                return conventionsOf(model).hasOpsets ? ""
                                                      : "only the nodes of ONNX models can be replaced by a function";
            },
            .run = replaceMatches,
            .promise = Pass::Promise::None};
}

} // namespace graphloupe::passes
