#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/onnx/schemas.h"
#include "core/edit/graph_copy.h"
#include "core/edit/rewriter.h"
#include "core/edit/wiring.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/passes/passes.h"

#include <unordered_set>

namespace graphloupe::passes {
namespace {

using namespace edits;

// Functions that each call the next one twice double the model with every level.
constexpr std::uint64_t mostInlinedNodes = 1'000'000;

bool callsItself(const Model& model, GraphId function) {
    std::vector<GraphId> pending{function};
    std::unordered_set<GraphId> seen;
    for (std::size_t next = 0; next < pending.size() && !seen.contains(function); ++next) {
        std::ranges::copy_if(referencedGraphs(model, pending[next]), std::back_inserter(pending),
                             [&](GraphId graph) { return seen.insert(graph).second; });
    }
    return seen.contains(function);
}

/// Those with a body, that do not recurse, and whose values no closure reads.
std::unordered_set<GraphId> inlinableFunctions(const Model& model) {
    const std::vector<GraphId> graphs = model.topLevelGraphs();
    std::unordered_set<GraphId> functions;
    for (const GraphId graph : graphs) {
        if ((!model[graph].nodes.empty() || !model[graph].outputs.empty()) && !callsItself(model, graph)) {
            functions.insert(graph);
        }
    }
    for (const GraphId graph : graphs) {
        functions.erase(model[graph].parent);
    }
    return functions;
}

void requireSameOpsets(Model& model, GraphId graph, GraphId function) {
    for (const Opset& opset : std::vector(model[function].opsets)) {
        importDomain(model, graph, opset.domain, opset.version);
        if (const std::int64_t outer = opsetVersion(model, graph, opset.domain); outer != opset.version) {
            for (const GraphId inner : graphTree(model, function)) {
                for (const NodeId id : model[inner].nodes) {
                    const Node& node = model[id];
                    if (node.domain == opset.domain &&
                        findSchema(node.op, node.domain, outer) != findSchema(node.op, node.domain, opset.version)) {
                        fail("function '{}' uses {} of opset {}, which differs in the caller's opset {}",
                             printable(model[function].name), printable(node.op), opset.version, outer);
                    }
                }
            }
        }
    }
}

/// The nodes that take the call's place; it is left without results, for the caller to remove.
std::vector<NodeId> expandCall(Model& model, NodeId callId, FreshNames& names) {
    const Node call = model[callId];
    const Graph& function = model[call.callee];
    const std::string prefix = (call.name.empty() ? function.name : call.name) + "/";
    const Conventions& conventions = conventionsOf(model);
    if (conventions.hasOpsets) {
        requireSameOpsets(model, call.graph, call.callee);
    }
    GraphCopy copy(model, model);
    copy.renameValue = [&](const std::string& name) {
        return names.forValue(conventions.hasNamedNodes ? prefix + name : name);
    };
    copy.adjustNode = [&](Node& node) {
        if (conventions.hasNamedNodes) {
            node.name = names.forNode(prefix + (node.name.empty() ? node.op : node.name));
        }
        if (conventions.takesAttributes) {
            bindAttributes(node, call, function);
        }
    };
    for (const ValueId constant : function.constants) {
        if (model[constant].role == Value::Role::Constant) {
            copy.copyConstant(constant, call.graph);
        }
    }
    const std::vector<std::pair<ValueId, ValueId>> passedOn = bindPorts(copy, model, call.callee, model, call);
    std::vector<NodeId> nodes = copy.copyNodes(function.nodes, call.graph);
    for (const auto& [returned, result] : passedOn) {
        if (!conventions.renamingOperator.empty()) {
            nodes.push_back(addRenaming(model, call.graph, copy.mapped(returned, call.graph), result));
        } else {
            replaceUses(model, result, copy.mapped(returned, call.graph));
            model.removeValue(result);
        }
    }
    return nodes;
}

bool fitsCallee(const Model& model, const Node& call) {
    const Graph& function = model[call.callee];
    return conventionsOf(model).omitsOptionals ||
           (call.inputs.size() == function.inputs.size() && call.outputs.size() == function.outputs.size());
}

/// The nodes that inlining would copy into the graph, calls included, counted up to just past the limit.
std::uint64_t inlinedNodeCount(const Model& model, GraphId root, const std::unordered_set<GraphId>& functions) {
    std::unordered_map<GraphId, std::uint64_t> counts;
    std::vector<GraphId> pending{root};
    while (!pending.empty()) {
        const GraphId next = pending.back();
        const std::size_t depth = pending.size();
        std::uint64_t count = 0;
        for (const GraphId graph : counts.contains(next) ? std::vector<GraphId>() : graphTree(model, next)) {
            count += next == root ? 0 : model[graph].nodes.size();
            for (const NodeId node : model[graph].nodes) {
                if (const GraphId callee = model[node].callee; counts.contains(callee)) {
                    count += counts[callee];
                } else if (functions.contains(callee)) {
                    pending.push_back(callee);
                }
            }
        }
        if (pending.size() == depth) {
            counts.try_emplace(next, std::min(count, mostInlinedNodes + 1));
            pending.pop_back();
        }
    }
    return counts[root];
}

void inlineCalls(Rewriter& rewriter, const PassArguments&) {
    Model& model = rewriter.model();
    const std::unordered_set<GraphId> functions = inlinableFunctions(model);
    if (inlinedNodeCount(model, rewriter.graph(), functions) > mostInlinedNodes) {
        fail("inlining would add over {} nodes to the model", mostInlinedNodes);
    }

    std::vector<GraphId> graphs{rewriter.graph()};
    std::unordered_set<GraphId> inlined;
    for (std::size_t next = 0; next < graphs.size(); ++next) {
        std::vector<NodeId> order;
        std::vector<NodeId> calls;
        std::vector<NodeId> pending(model[graphs[next]].nodes.rbegin(), model[graphs[next]].nodes.rend());
        while (!pending.empty()) {
            const NodeId node = pending.back();
            pending.pop_back();
            if (!functions.contains(model[node].callee) || !fitsCallee(model, model[node])) {
                order.push_back(node);
                std::ranges::copy(subgraphs(model, node), std::back_inserter(graphs));
                continue;
            }
            rewriter.progress().throwIfCancelled();
            inlined.insert(model[node].callee);
            const std::vector<NodeId> body = expandCall(model, node, rewriter.names());
            pending.insert(pending.end(), body.rbegin(), body.rend());
            calls.push_back(node);
        }
        model.removeNodes(calls);
        model.edit(graphs[next]).nodes = std::move(order);
    }
    std::vector<GraphId> roots = model.topLevelGraphs();
    std::erase_if(roots, [&](GraphId graph) { return inlined.contains(graph) && graph != model.entry; });
    rewriter.removeGraphsNotReachedFrom(std::move(roots));
}

} // namespace

Pass inlineFunctions() {
    return {.name = "inline-functions",
            .title = "Inline Functions",
            .summary = "Put the body of each function in place of its calls.",
            .run = inlineCalls};
}

} // namespace graphloupe::passes
