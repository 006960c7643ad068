#include "core/dialects/aten/rules/walk.h"

#include "core/base/text.h"
#include "core/dialects/aten/rules/assertions.h"
#include "core/dialects/aten/rules/containers.h"
#include "core/dialects/aten/rules/frontend.h"
#include "core/dialects/aten/rules/higher_order.h"
#include "core/dialects/aten/rules/numbers.h"
#include "core/dialects/aten/rules/rule_support.h"
#include "core/dialects/aten/rules/sharing.h"
#include "core/dialects/aten/rules/strides.h"
#include "core/dialects/aten/schemas/torch_names.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/lower/graph_writer.h"

#include <QScopeGuard>

#include <fmt/ranges.h>

namespace graphloupe::aten {
namespace {

constexpr std::size_t deepestCall = 300;
/// Nested loops multiply each other's attempts.
constexpr std::size_t mostRestarts = 20'000;

std::vector<std::string> operatorsWithoutRule(const Model& source) {
    const MissingRules missing = missingRules(source);
    return missing.stopEveryExport ? std::vector(missing.operators.begin(), missing.operators.end())
                                   : std::vector<std::string>();
}

[[noreturn]] void failWithoutRule(const Model& model, NodeId node) {
    std::set<std::string> others = missingRules(model).operators;
    others.erase(model[node].op);
    fail("this operator has no rule{}{}",
         others.empty() ? "" : "; nor is there one for: ", printable(fmt::to_string(fmt::join(others, ", "))));
}

Operand readOutput(Walk& walk, const Operand& held, ValueId output) {
    try {
        return withWideFloats(walk.builder, walk.storage.read(held));
    } catch (const Error& error) {
        fail("cannot export the output '{}': {}", printable(walk.model[output].name), error.what());
    }
}

Operands lowerEntry(Builder& builder, const Model& source, const Operands& inputs, Progress& progress) {
    Walk walk(builder, source, progress);
    const Graph& entry = source[source.entry];
    Operands arguments;
    for (const Operand& input : inputs) {
        const ValueId id = entry.inputs[arguments.size()];
        const Operand given = input.isNone() && source[id].constant ? *source[id].constant : input;
        const bool isWeight = given.isConstant() || builder.state.contains(source[id].name);
        arguments.push_back(walk.addOuterValue(id, given,
                                               {.layout = {.isContiguous = !isWeight},
                                                .owner = isWeight ? Storage::Owner::Model : Storage::Owner::Caller}));
    }
    try {
        Operands outputs = walk.lowerGraph(source.entry, arguments);
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            outputs[index] = readOutput(walk, outputs[index], entry.outputs[index]);
        }
        walk.handOnState();
        return outputs;
    } catch (const Raised& raised) {
        lower::atNode(source, raised.node,
                      [&] { fail("this exception is raised for every input: {}", raised.message); });
        return {};
    }
}

/// A run never looks at it: it has a type that None is not of.
bool isUninitialized(const Datum& constant, const Type& declared) {
    return constant.isNone() && declared.isKnown() && declared.kind != Type::Kind::None &&
           declared.kind != Type::Kind::Optional;
}

bool asksOnlyForShape(const Operator& op) {
    return isAmong(op.name,
                   "size sym_size dim numel sym_numel len prim::dtype prim::device is_floating_point zeros_like "
                   "ones_like empty_like new_zeros new_ones new_empty");
}

} // namespace

lower::Frontend frontend() {
    return {operatorsWithoutRule, lowerEntry, "aten.alias.default"};
}

bool isConstantNode(const Model& model, const Node& node) {
    return node.outputs.size() == 1 && constantOf(model, node.outputs[0]);
}

GraphId inlinedGraph(const Node& node) {
    const bool isCalculation = node.op == "torch.shape.calculate" || node.op == "torch.dtype.calculate";
    const Datum* body = node.attribute(isCalculation ? "region0" : "Subgraph");
    return body && body->is(Datum::Kind::Graph) ? body->graph() : node.callee;
}

const Operator& Walk::operatorAt(NodeId node) {
    const auto [entry, isNew] = operators_.try_emplace(model[node].op);
    if (isNew) {
        entry->second = operatorOf(entry->first);
    }
    return entry->second;
}

std::optional<Operand> Walk::find(ValueId value) const {
    const auto found = held_.find(value);
    return found == held_.end() ? std::nullopt : std::optional(found->second);
}

Operands Walk::heldFor(const std::vector<ValueId>& values) const {
    Operands operands;
    for (const ValueId value : values) {
        const std::optional<Operand> held = value ? find(value) : Operand();
        if (!held) {
            fail("it needs '{}', which is not defined", printable(model[value].name));
        }
        operands.push_back(*held);
    }
    return operands;
}

Operand Walk::addConstant(ValueId value, const Datum& constant) {
    const std::string& name = model[value].name;
    if (isUninitialized(constant, model[value].type)) {
        return storage.addObject(Storage::Kind::Undefined, {});
    }
    const Operand operand = constant.isTensor() && !name.empty() ? builder.addWeight(name, constant) : constant;
    const Storage::Provenance provenance{
        .layout = {.isContiguous = constant.isTensor() && constant.tensor().sizes.size() < 2},
        .owner = Storage::Owner::Model,
        .name = name};
    return model[value].role == Value::Role::Constant && model[value].graph == model.entry && constant.isTensor()
               ? addOuterValue(value, operand, provenance)
               : storage.add(operand, {}, provenance);
}

Operand Walk::addOuterValue(ValueId value, const Operand& operand, Storage::Provenance provenance) {
    provenance.name = model[value].name;
    const bool isState = spellsAsFx(model) && !provenance.name.empty() && !operand.isNumber() &&
                         operand.type().isTensor() && !model.dialect().sharesWrittenMemory(model[value]);
    provenance.owner = isState ? Storage::Owner::State : provenance.owner;
    Operand held = storage.add(operand, model[value].type, provenance);
    if (isState) {
        state_.emplace_back(value, storage.elementsOf(held));
    }
    return held;
}

void Walk::handOnState() {
    for (const auto& [value, elements] : state_) {
        if (storage.haveChanged(elements)) {
            builder.nextState.emplace_back(model[value].name, readOutput(*this, Operand::reference(elements), value));
        }
    }
}

Operand Walk::call(const std::string& name, Operands arguments) {
    const lower::Rule& rule = ruleTable().all().at(name);
    Node node;
    node.op = name;
    node.inputs.resize(arguments.size());
    return rule.lower(builder, {model, node, std::move(arguments), rule.parameters});
}

void Walk::noteDropped(const Raised& raised) {
    builder.writer().note(Severity::Note, fmt::format("the export takes the check at {} to pass: {}",
                                                      lower::nodeText(model, raised.node), raised.message));
}

void Walk::startAgain(std::uint32_t nodeLimit) {
    builder.writer().abandonSince(nodeLimit);
    if (++restarts_ > mostRestarts) {
        fail("its loops and branches are nested too deeply to follow what they change");
    }
}

Operands Walk::lowerGraph(GraphId id, const Operands& arguments) {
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
            held_[constant] = addConstant(constant, *model[constant].constant);
        }
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        held_[graph.inputs[index]] = arguments[index];
    }
    open_.push_back(id);
    const auto leave = qScopeGuard([&] { open_.pop_back(); });
    for (const NodeId node : order.sorted) {
        progress_.throwIfCancelled();
        lower::atNode(model, node, [&] {
            const Operands results = lowerNode(node);
            const std::vector<ValueId>& outputs = model[node].outputs;
            // Of an FX graph's results, the last may be left out.
            if (results.size() < outputs.size() || (results.size() > outputs.size() && !spellsAsFx(model))) {
                fail("it has {} results, but {} are computed", outputs.size(), results.size());
            }
            for (std::size_t index = 0; index < outputs.size(); ++index) {
                held_[outputs[index]] = results[index];
            }
        });
    }
    return heldFor(graph.outputs);
}

Operands Walk::lowerNode(NodeId id) {
    const Node& node = model[id];
    if (isConstantNode(model, node)) {
        const Operand constant = *constantOf(model, node.outputs[0]);
        // ONNX's Constant may give its tensor as numbers.
        const bool isTensor = node.op.starts_with("onnx") && !constant.isNone();
        return {addConstant(node.outputs[0], (isTensor ? builder.tensor(constant) : constant).constant())};
    }
    Operands inputs = heldFor(node.inputs);
    const Operator& op = operatorAt(id);
    builder.setSource(model, id);
    if (const GraphId graph = inlinedGraph(node)) {
        return lowerGraph(graph, inputs);
    }
    if (isHigherOrder(op)) {
        return lowerHigherOrder(*this, id, inputs);
    }
    if (isBranch(op) || isLoop(op)) {
        return isBranch(op) ? lowerBranch(*this, id, inputs) : lowerLoop(*this, id, inputs);
    }
    if (op.name == "prim::RaiseException") {
        throw Raised{id, inputs.empty() ? "" : messageOf(storage, inputs[0])};
    }
    if (isAssertion(op)) {
        return lowerAssertion(*this, id, inputs);
    }
    // These look into none of their inputs, which may therefore be in doubt.
    if (isAmong(op.name, "prim::Uninitialized prim::Print warn")) {
        return Operands(node.outputs.size(), storage.addObject(Storage::Kind::Undefined, {}));
    }
    if (isAmong(op.name, "prim::unchecked_cast torch.derefine") && inputs.size() == 1) {
        return inputs;
    }
    const std::optional<Operands> results = lowerOnObjects(*this, id, inputs);
    return results ? *results : applyRule(id, inputs);
}

Type Walk::declaredType(ValueId value) const {
    Type type = value ? model[value].type : Type();
    if (type.shape && type.shape->empty() && model[value].producer &&
        model[model[value].producer].op.starts_with("onnx.")) {
        // MLIR's importer also declares rank 0 where it does not know the rank.
        type.shape.reset();
    }
    return type;
}

Operand Walk::asDeclared(Operand operand, ValueId value) {
    if (!value) {
        return operand;
    }
    const Type type = declaredType(value);
    builder.name(operand, model[value].name);
    const bool isNumber =
        type.kind == Type::Kind::Int || type.kind == Type::Kind::Float || type.kind == Type::Kind::Bool;
    if (type.isTensor() && operand.isNumber() && spellsAsFx(model)) {
        // There a number may stand for any tensor operand, so that a rule may have seen only numbers.
        return cast(builder, operand, type.dtype);
    }
    return isNumber && operand.isRuntime() ? operand.markedAsNumber() : operand.refined(type);
}

bool Walk::spreads(NodeId node, const Operand& result) {
    if (spellsAsFx(model)) {
        return (result.hasItems() || isSequence(result)) && hasOutputPerItem(model, model[node]);
    }
    return model[node].outputs.size() > 1 || operatorAt(node).name == "prim::ConstantChunk";
}

Operands Walk::resultsOf(NodeId node, const Operand& result) {
    const std::vector<ValueId>& outputs = model[node].outputs;
    Operands results(outputs.size(), result);
    if (spreads(node, result) && isSequence(result)) {
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            results[index] = itemOf(builder, result, integer(static_cast<std::int64_t>(index)));
        }
    } else if (spreads(node, result)) {
        results = result.items();
    }
    results.resize(std::min(results.size(), outputs.size()));
    for (std::size_t index = 0; index < results.size(); ++index) {
        results[index] = asDeclared(results[index], outputs[index]);
    }
    return results;
}

Operands Walk::applyRule(NodeId id, Operands inputs) {
    const Operator& op = operatorAt(id);
    if (dependsOnStrides(op)) {
        inputs = withMemoryInOrder(*this, op, std::move(inputs));
    }
    Operands operands;
    for (const Operand& input : inputs) {
        operands.push_back(asksOnlyForShape(op) ? storage.peek(input) : storage.read(input));
    }
    if (const std::optional<Operand> number = lowerOnPythonFloats(builder, model, id, op, operands)) {
        return resultsOf(id, *number);
    }
    if (!op.rule) {
        failWithoutRule(model, id);
    }
    const Application application(*this, id, inputs, operands);
    const Operands arguments = withDefaultFloats(builder, model, id, op, operands);
    return application.hold(isAutocast ? applyWithAutocast(*this, id, arguments)
                                       : op.rule->apply(builder, model, id, arguments));
}

} // namespace graphloupe::aten
