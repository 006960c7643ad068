#include "core/dialects/aten/schemas/torch_schemas.h"

#include "core/dialects/aten/schemas/operator_table.h"
#include "core/dialects/aten/schemas/torch_names.h"
#include "core/formats/literal.h"
#include "core/ir/lookup.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <mutex>

namespace graphloupe {
namespace {

using Arity = PortSchema::Arity;
using Kind = Type::Kind;
using nlohmann::json;

struct Overload {
    std::string name;
    /// It writes its result into an argument.
    bool isOut = false;
    bool isPointwise = false;
    OperatorSchema schema;
    TorchAliasing aliasing;
};

std::vector<PortSchema> portsOf(const json& ports, std::string_view unnamed, bool isMlir) {
    std::vector<PortSchema> described;
    for (const json& port : ports) {
        const std::string name = port["name"];
        PortSchema& added =
            described.emplace_back(PortSchema{.name = name.empty() ? std::string(unnamed) : name,
                                              .typeName = port["type"],
                                              .allowedTypes = {port.value("meaning", port["type"].get<std::string>())},
                                              .isKeyword = port.contains("keyword")});
        if (port.contains("default")) {
            added.defaultValue = datumFromJson(port["default"]);
            added.doc = "Default: " + datumText(*added.defaultValue);
            // torch-MLIR spells out every operand.
            added.arity = isMlir ? Arity::Single : Arity::Optional;
        }
    }
    return described;
}

TorchAliasing aliasingOf(const json& inputs, bool mayReturnOperand) {
    TorchAliasing aliasing;
    for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
        if (inputs[slot].contains("alias") || mayReturnOperand) {
            aliasing.shared.push_back(slot);
        }
        if (inputs[slot].value("alias", "") == "written") {
            aliasing.written.push_back(slot);
        }
    }
    return aliasing;
}

std::string spelledName(std::string op, const std::string& overload, TorchSpelling spelling) {
    if (spelling == TorchSpelling::TorchScript) {
        return op;
    }
    op.replace(op.find("::"), 2, ".");
    if (spelling == TorchSpelling::Fx) {
        return op + "." + (overload.empty() ? "default" : overload);
    }
    return "torch." + op + (overload.empty() ? "" : "." + overload);
}

std::vector<Overload> describe(const TorchOperatorEntry& entry, TorchSpelling spelling) {
    const bool isMlir = spelling == TorchSpelling::Mlir;
    std::vector<Overload> overloads;
    const json all = json::parse(entry.overloads);
    for (const auto& [name, overload] : all.items()) {
        OperatorSchema schema{.op = spelledName(entry.op, name, spelling),
                              .doc = fmt::format("`{}`", overload["signature"].get<std::string>()),
                              .inputs = portsOf(overload["inputs"], "input", isMlir),
                              .outputs = portsOf(overload["outputs"], "result", isMlir)};
        if (overload["variadic"]) {
            schema.inputs.push_back({.name = "inputs", .arity = Arity::Variadic, .typeName = "Any"});
        }
        overloads.push_back({name, overload["out"], overload["pointwise"], std::move(schema),
                             aliasingOf(overload["inputs"], overload["may_alias"])});
    }
    return overloads;
}

const std::vector<Overload>& overloadsOf(const TorchOperatorEntry& entry, TorchSpelling spelling) {
    static std::mutex mutex;
    static std::map<std::pair<const TorchOperatorEntry*, TorchSpelling>, std::vector<Overload>> described;
    const std::scoped_lock lock(mutex);
    std::vector<Overload>& overloads = described[{&entry, spelling}];
    if (overloads.empty()) {
        overloads = describe(entry, spelling);
    }
    return overloads;
}

constexpr int misfit = 1000;

/// From 0 for just the formal type, to `misfit`.
int distance(const Type& given, std::string_view formal) {
    const bool isOptional = formal.ends_with('?');
    formal.remove_suffix(isOptional ? 1 : 0);
    if (given.kind == Kind::Optional && !given.items.empty()) {
        return distance(given.items[0], formal);
    }
    const bool isList = formal.ends_with("[]");
    if (formal == "Any" || formal.size() == 1) {
        return 4;
    }
    switch (given.kind) {
    case Kind::Unknown: return formal == "Tensor" ? 0 : 4;
    case Kind::None: return isOptional ? 0 : misfit;
    case Kind::Tensor: return formal == "Tensor" ? 0 : misfit;
    case Kind::Int:
        return formal == "int"                                              ? 0
               : formal == "Scalar"                                         ? 2
               : formal == "float" || formal == "int[]" || formal == "bool" ? 8
                                                                            : misfit;
    case Kind::Float: return formal == "float" ? 0 : formal == "Scalar" ? 2 : misfit;
    case Kind::Bool: return formal == "bool" ? 0 : formal == "Scalar" ? 2 : misfit;
    case Kind::String: return formal == "str" ? 0 : formal == "Device" ? 2 : misfit;
    case Kind::List:
        return !isList               ? misfit
               : given.items.empty() ? 0
                                     : distance(given.items[0], formal.substr(0, formal.size() - 2));
    case Kind::Dict: return formal.starts_with("Dict") ? 0 : misfit;
    default: return given.spelling.ends_with(formal) ? 0 : formal == "Tensor" ? misfit : 8;
    }
}

/// Tensors first, then the fewest arguments.
int unusualness(const Overload& overload) {
    const std::vector<PortSchema>& ports = overload.schema.inputs;
    const auto others = std::ranges::count_if(
        ports, [](const PortSchema& port) { return !port.typeName.starts_with("Tensor") && !port.defaultValue; });
    return (overload.isOut ? 100 : 0) + int(others) * 4 + int(ports.size());
}

std::pair<int, int> cost(const Model& model, const Node& node, const Overload& overload) {
    const OperatorSchema& schema = overload.schema;
    int sum =
        (overload.isOut ? 8 : 0) + (node.outputs.empty() || schema.outputs.size() == node.outputs.size() ? 0 : 16);
    for (std::size_t slot = 0; slot < std::max(node.inputs.size(), schema.inputs.size()); ++slot) {
        const PortSchema* port = schema.input(slot);
        if (!port) {
            sum += misfit;
        } else if (slot < node.inputs.size() && node.inputs[slot]) {
            sum += distance(model[node.inputs[slot]].type, port->typeName);
        } else if (!node.inputs.empty()) {
            sum += port->defaultValue ? 6 : 64;
        }
    }
    return {sum, unusualness(overload)};
}

const TorchOperatorEntry* findEntry(const std::string& op) {
    const auto table = torchOperatorTable();
    const auto entry = std::ranges::lower_bound(table, op, std::less<std::string_view>(), &TorchOperatorEntry::op);
    return entry == table.end() || entry->op != op ? nullptr : &*entry;
}

/// The one that the node names, or else all of its operator's.
std::span<const Overload> candidatesFor(const Model& model, NodeId id) {
    const TorchName name = torchName(model[id].op);
    const TorchOperatorEntry* entry = findEntry(name.op);
    if (!entry) {
        return {};
    }
    const std::vector<Overload>& overloads = overloadsOf(*entry, spellingOf(model));
    const auto named =
        std::ranges::find_if(overloads, [&](const Overload& each) { return each.name == name.overload; });
    return named != overloads.end() ? std::span(&*named, 1) : std::span(overloads);
}

const Overload* overloadOf(const Model& model, NodeId id) {
    const std::span<const Overload> overloads = candidatesFor(model, id);
    const auto best =
        std::ranges::min_element(overloads, {}, [&](const Overload& each) { return cost(model, model[id], each); });
    return best == overloads.end() ? nullptr : &*best;
}

} // namespace

std::size_t torchOperandsTaken(const Model& model, NodeId node) {
    const std::vector<ValueId>& inputs = model[node].inputs;
    std::optional<std::size_t> most;
    for (const Overload& overload : candidatesFor(model, node)) {
        std::size_t count = 0;
        while (count < inputs.size() && overload.schema.input(count) &&
               (count == 0 || !inputs[count] ||
                distance(model[inputs[count]].type, overload.schema.input(count)->typeName) < misfit)) {
            ++count;
        }
        most = overload.isOut ? most : std::max(most.value_or(0), count);
    }
    return most.value_or(inputs.size());
}

std::optional<std::size_t> torchArgumentSlot(const Model& model, NodeId node, std::string_view name) {
    std::map<std::pair<int, int>, std::size_t> slotsByCost;
    for (const Overload& overload : candidatesFor(model, node)) {
        const std::vector<PortSchema>& ports = overload.schema.inputs;
        if (const auto port = std::ranges::find(ports, name, &PortSchema::name);
            !overload.isOut && port != ports.end()) {
            slotsByCost.emplace(cost(model, model[node], overload), port - ports.begin());
        }
    }
    return slotsByCost.empty() ? std::nullopt : std::optional(slotsByCost.begin()->second);
}

const OperatorSchema* torchSchemaOf(const Model& model, NodeId node) {
    const Overload* overload = overloadOf(model, node);
    return overload ? &overload->schema : nullptr;
}

std::vector<const OperatorSchema*> torchOverloadsOf(const Model& model, NodeId node) {
    std::multimap<std::pair<int, int>, const OperatorSchema*> byCost;
    for (const Overload& overload : candidatesFor(model, node)) {
        byCost.emplace(cost(model, model[node], overload), &overload.schema);
    }
    const auto schemas = std::views::values(byCost);
    return {schemas.begin(), schemas.end()};
}

const TorchAliasing* torchAliasingOf(const Model& model, NodeId node) {
    const Overload* overload = overloadOf(model, node);
    return overload ? &overload->aliasing : nullptr;
}

bool isRoutineTorchArgument(const Model& model, NodeId node, std::size_t slot) {
    const Datum* literal = constantOf(model, model[node].inputs[slot]);
    const OperatorSchema* schema = literal && !literal->isTensor() ? torchSchemaOf(model, node) : nullptr;
    const PortSchema* port = schema ? schema->input(slot) : nullptr;
    if (!port) {
        return false;
    }
    // Export spells these out for every new tensor.
    if (port->name == "pin_memory" || *literal == Datum::ofSymbol("torch.strided") ||
        (port->name == "device" && *literal == Datum::ofString("cpu"))) {
        return true;
    }
    constexpr std::array hints{"allow_tf32", "benchmark", "cudnn_enable", "cudnn_enabled", "deterministic"};
    if (std::ranges::count(hints, port->name) > 0) {
        return true;
    }
    // The general convolutions have no defaults, so those of conv2d stand in.
    static const std::map<std::string, std::int64_t> neutral{{"dilation", 1}, {"groups", 1}, {"output_padding", 0},
                                                             {"padding", 0},  {"stride", 1}, {"transposed", 0}};
    const auto usual = neutral.find(port->name);
    if (usual == neutral.end() || schema->op.find("convolution") == std::string::npos) {
        return port->defaultValue == *literal;
    }
    const auto isUsual = [&](const Datum& item) { return item.isNumber() && item.asFloat() == double(usual->second); };
    return literal->hasItems() ? std::ranges::all_of(literal->items(), isUsual) : isUsual(*literal);
}

std::vector<const OperatorSchema*> availableTorchOperators(TorchSpelling spelling) {
    std::vector<const OperatorSchema*> operators;
    for (const TorchOperatorEntry& entry : torchOperatorTable()) {
        const std::string_view op = entry.op;
        if (!op.starts_with("aten::") || op.starts_with("aten::_") || op.find("backward") != std::string_view::npos) {
            continue;
        }
        const std::vector<Overload>& overloads = overloadsOf(entry, spelling);
        const Overload& usual = *std::ranges::min_element(overloads, {}, unusualness);
        for (const Overload& overload : overloads) {
            if (spelling == TorchSpelling::TorchScript ? &overload == &usual : !overload.isOut) {
                operators.push_back(&overload.schema);
            }
        }
    }
    return operators;
}

bool isPointwiseTorchOperator(const Model& model, NodeId node) {
    const Overload* overload = overloadOf(model, node);
    return overload && overload->isPointwise;
}

bool isSeededTorchOperator(const Node& node) {
    const TorchOperatorEntry* entry = findEntry(torchName(node.op).op);
    return entry && entry->isSeeded;
}

} // namespace graphloupe
