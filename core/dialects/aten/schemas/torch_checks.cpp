#include "core/dialects/aten/schemas/torch_checks.h"

#include "core/base/text.h"
#include "core/dialects/aten/schemas/torch_names.h"
#include "core/dialects/aten/schemas/torch_schemas.h"
#include "core/ir/traversal.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace graphloupe {
namespace {

/// What is wrong with a node, to follow "it". Empty where nothing is.
using Fault = std::string;

/// Python lets a number stand for either tensor of these.
constexpr std::string_view numberTakers = "aten::add aten::add_ aten::sub aten::sub_ aten::mul aten::mul_ aten::div "
                                          "aten::div_ aten::floor_divide aten::copy_ "
                                          "aten::eq aten::ne aten::lt aten::le aten::gt aten::ge";

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

const Type& declaredType(const Model& model, ValueId value) {
    static const Type none = Type::of(Type::Kind::None);
    return value ? model[value].type : none;
}

/// MLIR may leave all results of an operation without names, and the node then has none. FX names those that are used.
bool showsResults(const Model& model, const Node& node) {
    return !spellsAsFx(model) && (!node.outputs.empty() || !spellsAsMlir(model));
}

/// Classes, enumerations, unions and the types of other dialects are known by their spelling alone.
bool fitsBySpelling(std::string_view spelling, std::string_view formal) {
    if (spelling.ends_with("Device")) {
        return formal == "Device";
    }
    const bool isNumber = spelling == "Scalar" || spelling == "!torch.number";
    const bool isModule = spelling.starts_with("__torch__") || spelling.starts_with("!torch.nn.Module");
    return (!isNumber && !isModule) || !formal.starts_with("Tensor");
}

/// `formal` is as libtorch prints a type: `Tensor?`, `int[]`, `t`.
bool fitsFormal(const Type& given, std::string_view formal) {
    using enum Type::Kind;
    const bool isOptional = formal.ends_with('?');
    formal.remove_suffix(isOptional ? 1 : 0);
    if (isAmong(formal, "Any t t1 t2 tVal tKey") || formal.starts_with("Union") || formal.starts_with("Future")) {
        return true;
    }
    const bool isList = formal.ends_with("[]");
    const auto itemsFit = [&] {
        return std::ranges::all_of(
            given.items, [&](const Type& item) { return fitsFormal(item, formal.substr(0, formal.size() - 2)); });
    };
    switch (given.kind) {
    case Optional: return given.items.empty() || fitsFormal(given.items[0], formal);
    case None: return isOptional || formal == "NoneType";
    // Until 2018 numbers were tensors.
    case Tensor:
        return formal == "Tensor" || (given.shape && given.shape->empty() && isAmong(formal, "int float Scalar"));
    case Int: return isAmong(formal, "int SymInt float Scalar bool int[] SymInt[]");
    case Float: return isAmong(formal, "float Scalar");
    case Bool: return isAmong(formal, "bool Scalar int bool[]");
    case String: return isAmong(formal, "str Device");
    // Until 2019 a device was a list of two ints.
    case List: return isList ? itemsFit() : formal == "Device" || formal == "AnyListType";
    case Tuple: return isList ? itemsFit() : formal.starts_with('(') || formal == "AnyTupleType";
    case Dict: return formal.starts_with("Dict");
    case Other: return fitsBySpelling(given.spelling, formal);
    default: return true;
    }
}

/// An old graph lacks the arguments that were added since, and a run takes None or false for them.
bool mayBeLeftOut(const PortSchema& port) {
    return port.defaultValue || port.arity == PortSchema::Arity::Variadic || port.typeName == "bool" ||
           port.typeName.ends_with('?');
}

/// How far a node agrees with an overload.
enum class Agreement : std::uint8_t { Nothing, OperandCount, OperandTypes, ResultCount, All };

class OverloadCheck {
public:
    OverloadCheck(const Model& model, const Node& node, const std::string& op)
        : model_(model), node_(node),
          takesNumbers_(isAmong(op, numberTakers) && std::ranges::any_of(node.inputs, [&](ValueId id) {
                            return declaredType(model, id).isTensor();
                        })) {}

    Fault faultAmong(const std::vector<const OperatorSchema*>& overloads) const {
        const OperatorSchema* nearest = nullptr;
        Agreement best = Agreement::Nothing;
        for (const OperatorSchema* overload : overloads) {
            const Agreement agreement = agreementWith(*overload);
            if (agreement == Agreement::All) {
                return {};
            }
            if (!nearest || agreement > best) {
                nearest = overload;
                best = agreement;
            }
        }
        return nearest ? fmt::format("{}; {} is {}", describe(best, *nearest),
                                     overloads.size() == 1 ? "its signature" : "the nearest overload", nearest->doc)
                       : Fault();
    }

private:
    Agreement agreementWith(const OperatorSchema& schema) const {
        // Old graphs give some arguments as attributes.
        std::vector<const PortSchema*> ports;
        for (const PortSchema& port : schema.inputs) {
            if (!node_.attribute(port.name)) {
                ports.push_back(&port);
            }
        }
        const bool isVariadic = !ports.empty() && ports.back()->arity == PortSchema::Arity::Variadic;
        const std::size_t given = std::min(node_.inputs.size(), ports.size());
        if ((given < node_.inputs.size() && !isVariadic) ||
            !std::ranges::all_of(std::span(ports).subspan(given),
                                 [](const auto* port) { return mayBeLeftOut(*port); })) {
            return Agreement::Nothing;
        }
        for (std::size_t slot = 0; slot < given; ++slot) {
            if (!takes(*ports[slot], declaredType(model_, node_.inputs[slot]))) {
                return Agreement::OperandCount;
            }
        }
        return resultAgreement(schema.outputs);
    }

    bool takes(const PortSchema& port, const Type& operand) const {
        return fitsFormal(operand, port.typeName) || (operand.kind == Type::Kind::None && port.defaultValue) ||
               (takesNumbers_ && port.typeName == "Tensor" && port.name != "out" && fitsFormal(operand, "Scalar"));
    }

    /// Over the years, operators have gone from several results to a list or a tuple and back.
    Agreement resultAgreement(const std::vector<PortSchema>& ports) const {
        const std::vector<ValueId>& results = node_.outputs;
        const Type::Kind first = results.empty() ? Type::Kind::Unknown : declaredType(model_, results[0]).kind;
        const bool spreadsList = ports.size() == 1 && ports[0].typeName == "Tensor[]" && !results.empty() &&
                                 (results.size() > 1 || first == Type::Kind::Tensor);
        const bool isPacked = results.size() == 1 && ((ports.size() > 1 && first == Type::Kind::Tuple) ||
                                                      (ports.empty() && first == Type::Kind::None));
        if (spreadsList || isPacked || !showsResults(model_, node_)) {
            return Agreement::All;
        }
        if (results.size() != ports.size()) {
            return Agreement::OperandTypes;
        }
        const auto isGiven = [&](ValueId result, const PortSchema& port) {
            return !result || fitsFormal(model_[result].type, port.typeName) ||
                   // Whether a number is an int or a float depends on rules that have changed.
                   (model_[result].type.kind == Type::Kind::Float && port.typeName == "int");
        };
        return std::ranges::equal(results, ports, isGiven) ? Agreement::All : Agreement::ResultCount;
    }

    std::string typesOf(const std::vector<ValueId>& values) const {
        std::vector<std::string> types;
        for (const ValueId value : values) {
            types.push_back(typeText(declaredType(model_, value)));
        }
        return fmt::format("({})", fmt::join(types, ", "));
    }

    std::string describe(Agreement agreement, const OperatorSchema& nearest) const {
        switch (agreement) {
        case Agreement::Nothing:
            return fmt::format("has {}, which {} does not take", counted(node_.inputs.size(), "operand"), node_.op);
        case Agreement::OperandCount:
            return fmt::format("has operands of the types {}, which {} does not take", typesOf(node_.inputs), node_.op);
        case Agreement::OperandTypes:
            return fmt::format("has {}, but {} gives {}", counted(node_.outputs.size(), "result"), node_.op,
                               nearest.outputs.size());
        default:
            return fmt::format("declares results of the types {}, which {} does not give", typesOf(node_.outputs),
                               node_.op);
        }
    }

    const Model& model_;
    const Node& node_;
    bool takesNumbers_;
};

Fault countFault(std::size_t count, std::size_t wanted, std::string_view noun) {
    return count == wanted ? Fault() : fmt::format("has {}, but needs {}", counted(count, noun), wanted);
}

Fault resultFault(const Model& model, const Node& node, std::size_t wanted) {
    return showsResults(model, node) ? countFault(node.outputs.size(), wanted, "result") : Fault();
}

Fault firstOf(std::initializer_list<Fault> faults) {
    const auto* found = std::ranges::find_if(faults, [](const Fault& fault) { return !fault.empty(); });
    return found == faults.end() ? Fault() : *found;
}

/// Old graphs have a tensor for a condition or a count.
Fault kindFault(const Model& model, const Node& node, std::size_t slot, std::string_view formal) {
    if (slot >= node.inputs.size()) {
        return {};
    }
    const Type& type = declaredType(model, node.inputs[slot]);
    return fitsFormal(type, formal) || (type.isTensor() && isAmong(formal, "bool int"))
               ? Fault()
               : fmt::format("has an operand of the type {}, which {} does not take", typeText(type), node.op);
}

Fault branchFault(const Model& model, const Node& node, const std::vector<GraphId>& blocks) {
    Fault fault = firstOf({countFault(node.inputs.size(), 1, "operand"), kindFault(model, node, 0, "bool"),
                           countFault(blocks.size(), 2, "block")});
    for (const GraphId block : blocks) {
        if (fault.empty() && showsResults(model, node) && model[block].outputs.size() != node.outputs.size()) {
            fault = fmt::format("has {}, but a block of it gives {}", counted(node.outputs.size(), "result"),
                                model[block].outputs.size());
        }
    }
    return fault;
}

/// The operands begin with the most trips and the first condition, the body's with the counter and the next condition.
Fault loopFault(const Model& model, const Node& node, const std::vector<GraphId>& blocks) {
    const std::size_t carried =
        showsResults(model, node) ? node.outputs.size() : std::max<std::size_t>(node.inputs.size(), 2) - 2;
    if (blocks.size() != 1) {
        return countFault(blocks.size(), 1, "block");
    }
    return firstOf({countFault(node.inputs.size(), carried + 2, "operand"), kindFault(model, node, 0, "int"),
                    kindFault(model, node, 1, "bool"),
                    countFault(model[blocks[0]].inputs.size(), carried + 1, "block input"),
                    countFault(model[blocks[0]].outputs.size(), carried + 1, "block output")});
}

Fault unpackingFault(const Model& model, const Node& node, std::string_view formal) {
    if (node.inputs.size() != 1) {
        return countFault(node.inputs.size(), 1, "operand");
    }
    const Type& type = declaredType(model, node.inputs[0]);
    const bool tellsCount = type.kind == Type::Kind::Tuple && !type.items.empty();
    return firstOf(
        {kindFault(model, node, 0, formal), tellsCount ? resultFault(model, node, type.items.size()) : Fault()});
}

Fault listFault(const Model& model, const Node& node) {
    if (node.outputs.size() != 1) {
        return resultFault(model, node, 1);
    }
    const Type& list = declaredType(model, node.outputs[0]);
    const bool holdsTensors = !list.items.empty() && list.items[0].isTensor();
    const bool holdsInts = !list.items.empty() && list.items[0].kind == Type::Kind::Int;
    Fault fault;
    for (std::size_t slot = 0; (holdsTensors || holdsInts) && fault.empty() && slot < node.inputs.size(); ++slot) {
        fault = kindFault(model, node, slot, holdsTensors ? "Tensor?" : "int");
    }
    return fault;
}

/// Of what TorchScript's interpreter does by itself. The registry has loose signatures for these, or none.
Fault primitiveFault(const Model& model, NodeId id, std::string_view op) {
    static const std::map<std::string_view, std::pair<std::size_t, std::size_t>> operandsAndResults{
        {"prim::Constant", {0, 1}},       {"prim::GetAttr", {1, 1}}, {"prim::SetAttr", {2, 0}},
        {"prim::NumToTensor", {1, 1}},    {"prim::device", {1, 1}},  {"prim::dtype", {1, 1}},
        {"prim::unchecked_cast", {1, 1}},
    };
    const Node& node = model[id];
    if (const auto counts = operandsAndResults.find(op); counts != operandsAndResults.end()) {
        return firstOf({countFault(node.inputs.size(), counts->second.first, "operand"),
                        resultFault(model, node, counts->second.second)});
    }
    if (op == "prim::If") {
        return branchFault(model, node, subgraphs(model, id));
    }
    if (op == "prim::Loop") {
        return loopFault(model, node, subgraphs(model, id));
    }
    if (op == "prim::ListUnpack" || op == "prim::TupleUnpack") {
        return unpackingFault(model, node, op == "prim::ListUnpack" ? "t[]" : "AnyTupleType");
    }
    if (op == "prim::ListConstruct") {
        return listFault(model, node);
    }
    return isAmong(op, "prim::TupleConstruct prim::DictConstruct") ? resultFault(model, node, 1) : Fault();
}

Fault faultOf(const Model& model, NodeId id) {
    const Node& node = model[id];
    if (model.contains(node.callee) && !model[node.callee].nodes.empty()) {
        // A method's `self` may be an operand of the call and no input of the graph.
        const Graph& callee = model[node.callee];
        return firstOf({countFault(std::min(node.inputs.size(), callee.inputs.size()), callee.inputs.size(), "operand"),
                        resultFault(model, node, callee.outputs.size())});
    }
    if (isPythonOperator(node.op)) {
        return {};
    }
    const std::string op = torchName(node.op).op;
    if (op.starts_with("prim::")) {
        return primitiveFault(model, id, op);
    }
    // The last two have had other signatures, and a run does not call libtorch for them.
    if ((!op.starts_with("aten::") && !op.starts_with("quantized::")) || isAmong(op, "aten::warn aten::wait")) {
        return {};
    }
    return OverloadCheck(model, node, op).faultAmong(torchOverloadsOf(model, id));
}

} // namespace

void checkTorchOperands(const Model& model, std::vector<Diagnostic>& problems, Progress& progress) {
    // A statement that could not be read leaves its block incomplete, and has been reported.
    const bool isWhole = std::ranges::count(model.diagnostics, Severity::Error, &Diagnostic::severity) == 0;
    for (const GraphId graph : model.graphs()) {
        progress.throwIfCancelled();
        for (const NodeId node : model[graph].nodes) {
            const bool dependsOnGraph = model[node].callee || !subgraphs(model, node).empty();
            if (const Fault fault = isWhole || !dependsOnGraph ? faultOf(model, node) : Fault(); !fault.empty()) {
                problems.push_back({.message = printable("it " + fault), .node = node});
            }
        }
    }
}

} // namespace graphloupe
