#include "core/base/text.h"
#include "core/dialects/aten/rules/assertions.h"
#include "core/dialects/aten/rules/containers.h"
#include "core/dialects/aten/rules/higher_order.h"
#include "core/dialects/aten/rules/numbers.h"
#include "core/dialects/aten/rules/walk.h"
#include "core/dialects/aten/schemas/vmap_calls.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

namespace graphloupe::aten {
namespace {

bool canLower(const Operator& op) {
    return op.rule || isBranch(op) || isLoop(op) || isHigherOrder(op) || isAssertion(op) || containerRule(op.name) ||
           pythonFloatRule(op.name) ||
           isAmong(op.name, "prim::RaiseException prim::Uninitialized prim::Print warn __is__ __isnot__");
}

/// Of a constant, or of a printed module's `training`.
std::optional<bool> plainTruth(const Model& model, ValueId condition) {
    if (!condition) {
        return std::nullopt;
    }
    if (const Datum* constant = constantOf(model, condition); constant && constant->isNumber()) {
        return constant->asFloat() != 0;
    }
    const NodeId producer = model[condition].producer;
    const Datum* field =
        producer && model[producer].op == "prim::GetAttr" ? model[producer].attribute("name") : nullptr;
    return field && *field == Datum::ofString("training") ? std::optional(false) : std::nullopt;
}

std::vector<GraphId> blocksThatMayRun(const Model& model, NodeId node, const Operator& op) {
    std::vector<GraphId> blocks = subgraphs(model, node);
    const bool isChoice = op.name == "prim::If" && blocks.size() == 2 && model[node].inputs.size() == 1;
    const std::optional<bool> truth = isChoice ? plainTruth(model, model[node].inputs[0]) : std::nullopt;
    return truth ? std::vector{blocks[*truth ? 0 : 1]} : blocks;
}

} // namespace

MissingRules missingRules(const Model& source) {
    MissingRules missing;
    // A graph, and whether every run gets there.
    using Place = std::pair<GraphId, bool>;
    std::set<Place> reached;
    std::unordered_map<std::string, Operator> operators;
    for (std::vector<Place> pending{{source.entry, true}}; !pending.empty();) {
        const auto [graph, isCertain] = pending.back();
        pending.pop_back();
        for (const NodeId id : source[graph].nodes) {
            const Node& node = source[id];
            const Operator& op =
                operators.contains(node.op) ? operators[node.op] : operators[node.op] = operatorOf(node.op);
            const GraphId inlined = inlinedGraph(node);
            // The calls of vmap are expanded before the export.
            if (!inlined && !canLower(op) && !isConstantNode(source, node) && vmapCallOf(node.op) == VmapCall::None) {
                missing.operators.insert(node.op);
                missing.stopEveryExport = missing.stopEveryExport || isCertain;
            }
            for (const GraphId next : inlined ? std::vector{inlined} : blocksThatMayRun(source, id, op)) {
                if (const Place place{next, isCertain && !isBranch(op)}; reached.insert(place).second) {
                    pending.push_back(place);
                }
            }
        }
    }
    return missing;
}

} // namespace graphloupe::aten
