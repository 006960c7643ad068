#include "core/formats/torch_export/writing.h"

#include "core/base/text.h"
#include "core/formats/paste/scanner.h"
#include "core/formats/torch_export/enumerators.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <ranges>

namespace graphloupe::fx {
namespace {

/// Python's keywords, and what FX's own code needs.
constexpr std::string_view reservedNames[] = {
    "False", "None",  "True",   "and",      "as",     "assert",  "async", "await", "break",    "class",  "continue",
    "def",   "del",   "elif",   "else",     "except", "finally", "for",   "from",  "global",   "if",     "import",
    "in",    "is",    "lambda", "nonlocal", "not",    "or",      "pass",  "raise", "return",   "try",    "while",
    "with",  "yield", "device", "inf",      "nan",    "self",    "torch", "math",  "operator", "pytree", "fx_pytree"};

void passIn(Model& model, NodeId owner, ValueId outer) {
    for (const GraphId body : subgraphs(model, owner)) {
        const ValueId input = model.addInput(body, model[outer].name, model[outer].type);
        for (const Use use : std::vector(model[outer].uses)) {
            if ((use.node ? model[use.node].graph : use.graph) == body) {
                model.redirect(use, input);
            }
        }
    }
    // Branches and loops take a list of what their graphs need last, and wrappers take those values themselves.
    const std::vector<ValueId> operands = model[owner].inputs;
    const ValueId last = operands.empty() ? ValueId() : operands.back();
    const NodeId list = last ? model[last].producer : NodeId();
    const bool isEmptyList =
        last && model[last].constant && model[last].constant->hasItems() && model[last].constant->items().empty();
    if (!isEmptyList && !(list && isInlineArgument(model[list]))) {
        return model.setInput(owner, operands.size(), outer);
    }
    Node longer{.op = std::string(listOperator), .inputs = list ? model[list].inputs : std::vector<ValueId>()};
    longer.inputs.push_back(outer);
    model.setInput(owner, operands.size() - 1, model.addResult(model.addNode(model[owner].graph, longer), ""));
}

void closeGraphsOf(Model& model, GraphId graph) {
    for (const NodeId owner : std::vector(model[graph].nodes)) {
        std::vector<ValueId> needed;
        for (const GraphId body : subgraphs(model, owner)) {
            closeGraphsOf(model, body);
            for (const ValueId constant : std::vector(model[body].constants)) {
                if (const Datum datum = *model[constant].constant; !inlineLiteral(model, constant)) {
                    model.undefine(constant);
                    model.defineAsConstant(constant, graph, datum);
                }
            }
            for (const ValueId outer : freeValues(model, body)) {
                if (!inlineLiteral(model, outer) && std::ranges::count(needed, outer) == 0) {
                    needed.push_back(outer);
                }
            }
        }
        std::ranges::for_each(needed, [&](ValueId outer) { passIn(model, owner, outer); });
    }
}

std::vector<WrittenArgument> argumentsBySchema(const Model& model, NodeId id, const OperatorSchema& schema) {
    const Node& node = model[id];
    if (node.inputs.size() > schema.inputs.size() || !node.attributes.empty()) {
        fail("node '{}' has operands or attributes that {} does not take", printable(nodeLabel(model, id)), node.op);
    }
    const std::vector<ArgumentNote> given = noteOf<CallNote>(node).arguments;
    std::vector<WrittenArgument> arguments;
    // From the last, since one that is positional keeps all before it so.
    bool isPositional = false;
    for (std::size_t slot = node.inputs.size(); slot-- > 0;) {
        const PortSchema& port = schema.inputs[slot];
        const Operand operand = node.inputs[slot] ? Operand(node.inputs[slot]) : port.defaultValue.value_or(Datum());
        const auto noted = std::ranges::find(given, port.name, &ArgumentNote::name);
        const bool isDefault = port.defaultValue && inlineLiteral(model, operand) == port.defaultValue;
        if (isPositional || noted != given.end() || !isDefault) {
            isPositional = isPositional || !(port.isKeyword || (noted != given.end() && noted->isKeyword));
            arguments.insert(arguments.begin(), {{port.name, !isPositional}, operand, &port});
        }
    }
    return arguments;
}

/// For a node that an edit has made or pasted, and that so has no note.
CallNote usualCall(const Model& model, NodeId id) {
    static const std::map<std::string_view, std::vector<std::uint32_t>> graphPositions{
        {"higher_order.cond", {1, 2}},
        {"higher_order.while_loop", {0, 1}},
        {"higher_order.map_impl", {0}},
        {"higher_order.scan", {0}},
        {"higher_order.wrap_with_set_grad_enabled", {1}},
        {"higher_order.wrap_with_autocast", {4}}};
    const auto found = graphPositions.find(model[id].op);
    if (found == graphPositions.end() && isHigherOrder(model[id])) {
        fail("it is not known where {} takes the graphs of node '{}'", model[id].op, printable(nodeLabel(model, id)));
    }
    return found == graphPositions.end() ? CallNote() : CallNote{.graphPositions = found->second};
}

} // namespace

Model withClosedGraphs(Model model) {
    closeGraphsOf(model, model.entry);
    return model;
}

PythonNames::PythonNames(const Model& model, GraphId graph, const Signature* signature) : model_(model) {
    for (const std::string_view name : reservedNames) {
        taken_.claim(std::string(name));
    }
    // The caller's inputs choose first.
    for (const ValueId input : model[graph].inputs) {
        names_[input] = fresh(model[input].name);
    }
    for (const auto& [id, note] : signature ? signature->inputs : decltype(signature->inputs)()) {
        if (!names_.contains(id)) {
            const char* prefix = note.kind == InputKind::Parameter        ? "p_"
                                 : note.kind == InputKind::TensorConstant ? "c_"
                                                                          : "b_";
            const ValueNote original = valueNoteOf(model[id]);
            names_[id] = fresh(original.target == note.target && !note.name.empty() ? note.name : prefix + note.target);
        }
    }
    for (const NodeId node : model[graph].nodes) {
        for (const ValueId result : model[node].outputs) {
            if (result && !isInlineArgument(model[node])) {
                names_[result] = fresh(model[result].name);
            }
        }
    }
}

const std::string& PythonNames::operator[](ValueId value) const {
    const auto found = names_.find(value);
    if (found == names_.end()) {
        fail("FX cannot hold the use of '{}', which nothing defines", value ? printable(model_[value].name) : "");
    }
    return found->second;
}

std::string PythonNames::fresh(std::string_view wish) {
    std::string name(wish.empty() ? "value" : wish);
    std::ranges::replace_if(name, [](char c) { return !isWordChar(c) || static_cast<signed char>(c) < 0; }, '_');
    return taken_.claim(isDigit(name[0]) ? "_" + name : name);
}

std::string targetOf(const Node& node) {
    if (!node.residue.empty()) {
        return noteOf<CallNote>(node).target;
    }
    return (isRegisteredOperator(node) ? "torch.ops." : node.op.starts_with("operator.") ? "_" : "") + node.op;
}

std::vector<WrittenArgument> argumentsOf(const Model& model, NodeId id) {
    const Node& node = model[id];
    const OperatorSchema* schema = model.dialect().schemaOf(model, id);
    if (schema && schema->op == node.op) {
        return argumentsBySchema(model, id, *schema);
    }
    const CallNote note = node.residue.empty() ? usualCall(model, id) : noteOf<CallNote>(node);
    std::vector<WrittenArgument> arguments;
    for (const ValueId input : node.inputs) {
        const std::size_t slot = arguments.size();
        arguments.push_back(
            {slot < note.arguments.size() ? note.arguments[slot] : ArgumentNote(), input ? Operand(input) : Datum()});
    }
    for (std::size_t graphs = 0; const Attribute& attribute : node.attributes) {
        const bool isPlaced = attribute.value.is(Datum::Kind::Graph) && graphs < note.graphPositions.size();
        const auto position =
            std::min<std::int64_t>(isPlaced ? note.graphPositions[graphs++] : UINT32_MAX, std::ssize(arguments));
        arguments.insert(arguments.begin() + position, {{isPlaced ? "" : attribute.name, !isPlaced}, attribute.value});
    }
    std::ranges::stable_sort(arguments, {}, &WrittenArgument::isKeyword);
    return arguments;
}

std::optional<Datum> inlineLiteral(const Model& model, const Operand& operand, const PortSchema* port) {
    const Datum* literal = std::get_if<Datum>(&operand);
    if (const ValueId* id = std::get_if<ValueId>(&operand); id && *id && model[*id].role == Value::Role::Constant) {
        const bool isWeight = model[*id].constant->isTensor() || valueNoteOf(model[*id]).kind != InputKind::User;
        literal = isWeight ? nullptr : &*model[*id].constant;
    }
    if (literal && port && literal->is(Datum::Kind::Int)) {
        const std::string_view type = port->allowedTypes.at(0);
        if (const Enumerator* enumerator = enumeratorOfCode(type.substr(0, type.find('?')), literal->asInt())) {
            return Datum::ofSymbol(std::string(enumerator->name));
        }
    }
    return literal ? std::optional(*literal) : std::nullopt;
}

bool spreadsResult(const Model& model, NodeId id) {
    const Node& node = model[id];
    if (node.outputs.size() != 1 || !node.outputs[0]) {
        return !node.outputs.empty();
    }
    const Type::Kind kind = model[node.outputs[0]].type.kind;
    if (const std::vector<GraphId> graphs = subgraphs(model, id); !graphs.empty()) {
        return kind != Type::Kind::Tuple && !noteOf<GraphNote>(model[graphs.back()]).returnsSingle;
    }
    return kind != Type::Kind::List && kind != Type::Kind::Tuple &&
           (noteOf<CallNote>(node).spreadsResult || (isRegisteredOperator(node) && givesSeveral(model, id)));
}

void addCommonLosses(const Model& model, Losses& losses) {
    losses.addMetadata(model);
    for (const GraphId graph : graphTree(model, model.entry)) {
        const Signature signature = graph == model.entry ? signatureOf(model) : Signature();
        const PythonNames names(model, graph, &signature);
        for (const NodeId node : model[graph].nodes) {
            losses.addNodeLabels(model, node, false, true);
        }
        for (const ValueId id : definedValues(model, graph)) {
            const Value& value = model[id];
            if (value.role == Value::Role::Input && value.constant) {
                losses.add("The format has no defaults for inputs", value.name);
            }
            const bool isNamed =
                value.role == Value::Role::Input || (value.producer && !isInlineArgument(model[value.producer]));
            if (isNamed && !value.name.empty() && names[id] != value.name) {
                losses.add("Names that Python does not take are changed",
                           fmt::format("{} to {}", value.name, names[id]));
            }
        }
    }
}

} // namespace graphloupe::fx
