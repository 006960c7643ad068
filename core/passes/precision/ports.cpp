#include "core/passes/precision/ports.h"

#include "core/analysis/schema.h"
#include "core/base/text.h"
#include "core/dialects/onnx/schemas.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

namespace graphloupe::passes::precision {
namespace {

constexpr std::int64_t mostSmallElements = 128;

bool allows(const PortSchema* port, DType dtype) {
    const std::string spelling = dtype == DType::Float32 ? "tensor(float)" : "tensor(" + dtypeName(dtype) + ')';
    return port && std::ranges::count(port->allowedTypes, spelling) > 0;
}

bool isOneOf(const Node& node, std::string_view operators) {
    return !node.callee && isAmong(node.op, operators) && (node.domain.empty() || node.domain == "ai.onnx");
}

} // namespace

const Attribute* dtypeAttribute(const Node& node) {
    return node.callee ? nullptr
                       : node.findAttribute(node.op == "Cast"               ? "to"
                                            : node.op == "ConstantOfShape"  ? "value"
                                            : node.op == "DequantizeLinear" ? "output_dtype"
                                                                            : "dtype");
}

Ports::Ports(const Model& source, InferredShapes shapes, Change wanted)
    : model(source), change(wanted), shapes_(std::move(shapes)), abilities_(source.nodeLimit()) {
    Values settings;
    for (const GraphId root : model.topLevelGraphs()) {
        for (const GraphId graph : graphTree(model, root)) {
            survey(graph, settings);
        }
    }
}

void Ports::survey(GraphId graph, Values& settings) {
    const auto add = [&](const std::vector<ValueId>& defined, Value::Role role) {
        std::ranges::copy_if(defined, std::back_inserter(values_),
                             [&](ValueId value) { return concerns(value) && model[value].role == role; });
    };
    add(model[graph].inputs, Value::Role::Input);
    add(model[graph].constants, Value::Role::Constant);
    const auto isSetting = [&](ValueId value) { return !value || settings.contains(value) || isSmallWeight(value); };
    for (const NodeId id : executionOrder(model, graph).sorted) {
        const Node& node = model[id];
        add(node.outputs, Value::Role::Result);
        if (node.callee) {
            firstCalls_.try_emplace(node.callee, id);
        }
        const bool ownsGraphs = node.callee || !subgraphs(model, id).empty();
        Ability ability = ownsGraphs ? abilityOfOwner(id) : abilityOfOperator(id);
        if (!ownsGraphs && change.narrows() && !node.inputs.empty() &&
            (isOneOf(node, "Shape Size") || std::ranges::all_of(node.inputs, isSetting))) {
            settings.insert(node.outputs.begin(), node.outputs.end());
            ability = ability == Ability::Unconcerned ? ability : Ability::Settings;
        }
        Ability& shared = abilities_[leaderOf(id).index];
        shared = std::max(shared, ability);
    }
}

bool Ports::concerns(ValueId value) const {
    return shapes_.typeOf(value).isTensor() && shapes_.typeOf(value).dtype == change.from &&
           model[value].role != Value::Role::Undefined;
}

bool Ports::isPlainTensor(ValueId value) const {
    return !value || (shapes_.typeOf(value).isTensor() && shapes_.typeOf(value).dtype != DType::Unknown);
}

const Datum* Ports::weightIn(ValueId value) const {
    return model[value].constant ? &*model[value].constant : constantOf(model, value);
}

bool Ports::isSmallWeight(ValueId value) const {
    const Datum* weight = weightIn(value);
    return weight && (!weight->isTensor() || weight->tensor().elementCount() <= mostSmallElements);
}

NodeId Ports::leaderOf(NodeId node) const {
    const auto call = firstCalls_.find(model[node].callee);
    return call == firstCalls_.end() ? node : call->second;
}

NodeId Ports::leaderOf(GraphId graph) const {
    const auto call = firstCalls_.find(graph);
    return call == firstCalls_.end() ? model[graph].owner : call->second;
}

bool Ports::takesAny(Use use) const {
    return use.node && isOneOf(model[use.node], "Shape Size Cast");
}

Ports::Ability Ports::abilityOfOwner(NodeId id) const {
    const Node& node = model[id];
    std::vector<ValueId> ports = node.inputs;
    std::ranges::copy(node.outputs, std::back_inserter(ports));
    for (const GraphId graph : node.callee ? std::vector{node.callee} : subgraphs(model, id)) {
        std::ranges::copy(model[graph].inputs, std::back_inserter(ports));
        std::ranges::copy(model[graph].outputs, std::back_inserter(ports));
    }
    if (std::ranges::none_of(ports, [&](ValueId value) { return concerns(value); })) {
        return Ability::Unconcerned;
    }
    const OperatorSchema* schema = schemaOf(model, id);
    const bool handsOn =
        node.callee || (schema && isOneOf(node, "If Loop Scan") && allows(schema->output(0), change.to));
    return handsOn && std::ranges::all_of(ports, [&](ValueId value) { return isPlainTensor(value); })
               ? Ability::Switches
               : Ability::Unable;
}

/// The region of a Resize and the like are settings, with a type variable of their own. So is an exponent: with one in
/// float16, ONNX Runtime fails as it fuses an RMS norm, and so does not load the model.
bool Ports::followsNode(NodeId id, std::size_t slot) const {
    const Node& node = model[id];
    const OperatorSchema* schema = schemaOf(model, id);
    const bool isSetting = isOneOf(node, "OneHot") ? slot < 2 : isOneOf(node, "Resize Dropout Pow") && slot > 0;
    return !schema || !subgraphs(model, id).empty() ||
           (!(isSetting && change.narrows()) && allows(schema->input(slot), change.to));
}

Ports::Ability Ports::abilityOfOperator(NodeId id) const {
    const Node& node = model[id];
    const auto isConcerned = [&](ValueId value) { return concerns(value); };
    const bool computes = std::ranges::any_of(node.outputs, isConcerned) ||
                          (!takesAny({.node = id}) && std::ranges::any_of(node.inputs, isConcerned));
    if (!computes || (node.outputs.size() == 1 && node.outputs[0] && weightIn(node.outputs[0]))) {
        return Ability::Unconcerned;
    }
    const OperatorSchema* schema = schemaOf(model, id);
    const auto isPlain = [&](ValueId value) { return isPlainTensor(value); };
    const auto refers = [](const Attribute& attribute) { return !attribute.reference.empty(); };
    const Attribute* setter = dtypeAttribute(node);
    // For these the dtype decides which numbers they give, and not only how exactly.
    const bool isBound = isOneOf(node, "BitCast") ||
                         (change.narrows() && (drawsRandom(node) || node.op.find("uantize") != std::string::npos ||
                                               node.op.starts_with("QLinear")));
    // ONNX defines the first with constants in float32. The second cannot keep its exponent in that before opset 12.
    const bool needsFloat32 =
        schema && change.narrows() &&
        (isOneOf(node, "MeanVarianceNormalization") || (isOneOf(node, "Pow") && schema->sinceVersion < 12));
    if (!schema || isBound || needsFloat32 || (setter && refers(*setter)) ||
        !std::ranges::all_of(node.outputs, isPlain) ||
        (!takesAny({.node = id}) && !std::ranges::all_of(node.inputs, isPlain))) {
        return Ability::Unable;
    }
    std::unordered_set<std::string_view> variables;
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
        if (concerns(node.inputs[slot]) && followsNode(id, slot)) {
            variables.insert(schema->input(slot)->typeName);
        }
    }
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
        const PortSchema* port = schema->output(slot);
        if (concerns(node.outputs[slot]) &&
            !(allows(port, change.to) && (setter || variables.contains(port->typeName)))) {
            return Ability::Unable;
        }
    }
    return setter || !variables.empty() ? Ability::Switches : Ability::Unable;
}

bool Ports::switches(NodeId node, const Kept& kept) const {
    return node && !change.onlyWeights && ability(node) == Ability::Switches && !kept.nodes.contains(leaderOf(node));
}

bool Ports::storesNewDType(ValueId weight, const Kept& kept) const {
    const Datum& data = *weightIn(weight);
    const std::vector<Use>& uses = model[weight].uses;
    if (kept.values.contains(weight) ||
        (data.isTensor() && std::holds_alternative<SparseData>(data.tensor().storage))) {
        return false;
    }
    const auto isSuited = [&](Use use) {
        return change.onlyWeights ? use.node && ability(use.node) == Ability::Switches && !isSmallWeight(weight) &&
                                        !kept.nodes.contains(leaderOf(use.node))
               : takesAny(use)    ? !change.narrows() || model[use.node].op != "Cast" || switches(use.node, kept)
                                  : wanted(use, kept) == change.to;
    };
    return std::ranges::all_of(uses, isSuited);
}

DType Ports::held(ValueId value, const Kept& kept) const {
    const Value& defined = model[value];
    const bool changes = weightIn(value)                ? storesNewDType(value, kept)
                         : defined.producer             ? switches(defined.producer, kept)
                         : defined.graph == model.entry ? change.includesBoundary && !kept.values.contains(value)
                                                        : switches(leaderOf(defined.graph), kept);
    return changes ? change.to : change.from;
}

DType Ports::wanted(Use use, const Kept& kept) const {
    bool changes = false;
    if (use.node) {
        changes = switches(use.node, kept) && followsNode(use.node, use.slot);
    } else if (use.graph == model.entry) {
        const ValueId output = model[use.graph].outputs[use.slot];
        changes = change.includesBoundary && !kept.values.contains(output);
    } else {
        changes = switches(leaderOf(use.graph), kept);
    }
    return changes ? change.to : change.from;
}

} // namespace graphloupe::passes::precision
