#include "core/dialects/aten/rules/walk.h"

#include "core/base/text.h"
#include "core/dialects/aten/rules/frontend.h"
#include "core/dialects/aten/rules/rule_support.h"
#include "core/dialects/aten/schemas/torch_schemas.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <QScopeGuard>

#include <set>

namespace graphloupe::aten {
namespace {

constexpr std::size_t deepestCall = 300;

bool isConstantNode(const Model& model, const Node& node) {
    return node.outputs.size() == 1 && constantOf(model, node.outputs[0]);
}

/// The graph that computes the node's results from its inputs, if it is only that.
GraphId inlinedGraph(const Node& node) {
    const bool isCalculation = node.op == "torch.shape.calculate" || node.op == "torch.dtype.calculate";
    const Datum* body = node.attribute(isCalculation ? "region0" : "Subgraph");
    return body && body->is(Datum::Kind::Graph) ? body->graph() : node.callee;
}

bool writesLastInput(const Model& model, NodeId node) {
    const TorchAliasing* aliasing = torchAliasingOf(model, node);
    return aliasing && std::ranges::count(aliasing->written, model[node].inputs.size() - 1) > 0;
}

std::vector<std::string> operatorsWithoutRule(const Model& source) {
    std::set<std::string> missing;
    std::set<GraphId> reached{source.entry};
    std::unordered_map<std::string, Operator> operators;
    for (std::vector<GraphId> pending{source.entry}; !pending.empty();) {
        const GraphId graph = pending.back();
        pending.pop_back();
        for (const NodeId id : source[graph].nodes) {
            const Node& node = source[id];
            const Operator& op =
                operators.contains(node.op) ? operators[node.op] : operators[node.op] = operatorOf(node.op);
            const GraphId inlined = inlinedGraph(node);
            if (!op.rule && !inlined && !isBranch(op) && !isLoop(op) && op.name != "prim::RaiseException" &&
                !isConstantNode(source, node)) {
                missing.insert(node.op);
            }
            std::ranges::copy_if(inlined ? std::vector{inlined} : subgraphs(source, id), std::back_inserter(pending),
                                 [&](GraphId next) { return reached.insert(next).second; });
        }
    }
    return {missing.begin(), missing.end()};
}

Operands lowerEntry(Builder& builder, const Model& source, const Operands& inputs, Progress& progress) {
    Operands arguments = inputs;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const std::optional<Datum>& given = source[source[source.entry].inputs[index]].constant;
        arguments[index] = arguments[index].isNone() && given ? *given : arguments[index];
    }
    Walk walk(builder, source, progress);
    try {
        return walk.storage.read(walk.lowerGraph(source.entry, walk.cellsFor(arguments)));
    } catch (const Raised& raised) {
        lower::atNode(source, raised.node,
                      [&] { fail("this exception is raised for every input: {}", raised.message); });
        return {};
    }
}

} // namespace

lower::Frontend frontend() {
    return {operatorsWithoutRule, lowerEntry};
}

const Operator& Walk::operatorAt(NodeId node) {
    const auto [entry, isNew] = operators_.try_emplace(model[node].op);
    if (isNew) {
        entry->second = operatorOf(entry->first);
    }
    return entry->second;
}

Walk::Cells Walk::cellsFor(const Operands& operands) {
    Cells cells;
    std::ranges::transform(operands, std::back_inserter(cells),
                           [&](const Operand& operand) { return storage.add(operand); });
    return cells;
}

std::optional<Walk::Cell> Walk::findCell(ValueId value) {
    const auto found = cells_.find(value);
    return found == cells_.end() ? std::nullopt : std::optional(found->second);
}

Walk::Cells Walk::cellsOf(const std::vector<ValueId>& values) {
    Cells cells;
    for (const ValueId value : values) {
        const std::optional<Cell> cell = value ? findCell(value) : storage.add({});
        if (!cell) {
            fail("it needs '{}', which is not defined", printable(model[value].name));
        }
        cells.push_back(*cell);
    }
    return cells;
}

Walk::Cell Walk::addConstant(ValueId value, const Datum& constant) {
    const std::string& name = model[value].name;
    return storage.add(constant.isTensor() && !name.empty() ? builder.addWeight(name, constant) : constant);
}

Walk::Cells Walk::lowerGraph(GraphId id, const Cells& arguments) {
    const Graph& graph = model[id];
    const std::string label = printable(graphLabel(model, id));
    if (graph.inputs.size() != arguments.size()) {
        fail("'{}' takes {} inputs, but is given {}", label, graph.inputs.size(), arguments.size());
    }
    if (open_.size() == deepestCall || std::ranges::count(open_, id) > 0) {
        fail("'{}' calls itself, or calls are nested too deeply", label);
    }
    const NodeOrder order = executionOrder(model, id);
    if (!order.cyclic.empty()) {
        fail("'{}' has a cycle", label);
    }
    for (const ValueId constant : graph.constants) {
        if (model[constant].role == Value::Role::Constant) {
            cells_[constant] = addConstant(constant, *model[constant].constant);
        }
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        cells_[graph.inputs[index]] = arguments[index];
    }
    open_.push_back(id);
    const auto leave = qScopeGuard([&] { open_.pop_back(); });
    for (const NodeId node : order.sorted) {
        progress_.throwIfCancelled();
        lower::atNode(model, node, [&] {
            const Cells results = lowerNode(node);
            const std::vector<ValueId>& outputs = model[node].outputs;
            if (results.size() != outputs.size()) {
                fail("it has {} results, but {} are computed", outputs.size(), results.size());
            }
            for (std::size_t index = 0; index < outputs.size(); ++index) {
                cells_[outputs[index]] = results[index];
            }
        });
    }
    return cellsOf(graph.outputs);
}

Walk::Cells Walk::lowerNode(NodeId id) {
    const Node& node = model[id];
    if (isConstantNode(model, node)) {
        const Operand constant = *constantOf(model, node.outputs[0]);
        // ONNX's Constant may give its tensor as numbers.
        const bool isTensor = node.op.starts_with("onnx") && !constant.isNone();
        return {addConstant(node.outputs[0], (isTensor ? builder.tensor(constant) : constant).constant())};
    }
    const Cells inputs = cellsOf(node.inputs);
    const Operator& op = operatorAt(id);
    builder.setSource(model, id);
    if (const GraphId graph = inlinedGraph(node)) {
        return lowerGraph(graph, inputs);
    }
    if (op.name == "prim::RaiseException") {
        const Operand message = inputs.empty() ? Operand() : storage.read(inputs[0]);
        throw Raised{id, message.isConstant() ? datumText(message.constant()) : ""};
    }
    if (!op.rule && !isBranch(op) && !isLoop(op)) {
        fail("this operator has no rule");
    }
    return op.rule        ? applyRule(id, inputs)
           : isBranch(op) ? lowerBranch(*this, id, inputs)
                          : lowerLoop(*this, id, inputs);
}

Operand Walk::asDeclared(Operand operand, ValueId value) {
    if (!value) {
        return operand;
    }
    Type type = model[value].type;
    if (type.shape && type.shape->empty() && model[model[value].producer].op.starts_with("onnx.")) {
        // MLIR's importer also declares rank 0 where it does not know the rank.
        type.shape.reset();
    }
    builder.name(operand, model[value].name);
    const bool isNumber =
        type.kind == Type::Kind::Int || type.kind == Type::Kind::Float || type.kind == Type::Kind::Bool;
    return isNumber && operand.isRuntime() ? operand.markedAsNumber() : operand.refined(type);
}

void Walk::overwrite(NodeId node, const Cells& inputs, const Operand& result) {
    const Operator& op = operatorAt(node);
    const Cell target = inputs[*op.target];
    const Operand before = storage.read(target);
    if (isAmong(op.name, "append extend _set_item") || (op.name == "add" && before.hasItems())) {
        storage.changeList(node, op, inputs, result);
    } else if (!before.type().isTensor() || op.sharing == Operator::Sharing::Reshaped ||
               op.sharing == Operator::Sharing::View) {
        storage.redefine(target, result);
    } else if (op.sharing != Operator::Sharing::Same || result != before) {
        storage.write(target, cast(builder, result, before.dtype()));
    }
}

Walk::Cells Walk::applyRule(NodeId id, const Cells& inputs) {
    const Operator& op = operatorAt(id);
    const std::vector<ValueId>& outputs = model[id].outputs;
    if (!op.target && writesLastInput(model, id)) {
        fail("an overload that writes to an argument, such as `out`, has no rule");
    }
    const Operand result = op.rule->apply(builder, model, id, storage.read(inputs));
    if (op.target && *op.target < inputs.size()) {
        overwrite(id, inputs, asDeclared(result, outputs.empty() ? ValueId() : outputs[0]));
        return Cells(outputs.size(), inputs[*op.target]);
    }
    Operands results =
        outputs.size() > 1 || op.name == "prim::ConstantChunk" ? result.items() : Operands(outputs.size(), result);
    Cells cells;
    for (std::size_t index = 0; index < std::min(results.size(), outputs.size()); ++index) {
        cells.push_back(storage.addResult(asDeclared(results[index], outputs[index]), id, op, inputs, index));
    }
    return cells;
}

} // namespace graphloupe::aten
