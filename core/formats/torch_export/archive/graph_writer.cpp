#include "core/formats/torch_export/archive/graph_writer.h"

#include "core/base/text.h"
#include "core/formats/torch_export/archive/stored_weights.h"
#include "core/formats/torch_export/enumerators.h"
#include "core/formats/torch_export/sympy.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <nlohmann/json.hpp>

namespace graphloupe::fx {
namespace {

Json choice(const std::string& kind, Json value) {
    return Json::object({{kind, std::move(value)}});
}

Json storedFloat(const Datum& number) {
    const double real = number.asFloat();
    return std::isfinite(real) ? Json(real) : Json(std::isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity");
}

std::int64_t storedCodeOf(const Enumerator* enumerator, std::string_view what) {
    if (!enumerator) {
        fail("an exported program cannot hold {}", printable(what));
    }
    return enumerator->storedCode;
}

Json storedDevice(const std::string& device) {
    const std::size_t colon = device.find(':');
    const auto index = colon == std::string::npos ? std::nullopt : parseInt(device.substr(colon + 1));
    return {{"type", device.substr(0, colon)}, {"index", index ? Json(*index) : Json()}};
}

Json storedSymbol(const std::string& symbol) {
    if (symbol.starts_with("torch.ops.")) {
        return choice("as_operator", symbol);
    }
    const Enumerator* enumerator = enumeratorNamed(symbol);
    const std::int64_t code = storedCodeOf(enumerator, symbol);
    return choice(enumerator->type == dtypeEnumeration ? "as_scalar_type"
                  : enumerator->type == "Layout"       ? "as_layout"
                                                       : "as_memory_format",
                  code);
}

Json storedLiteral(const Datum& literal, std::string_view formal);

Json storedList(const Datum& list, std::string_view formal) {
    if (list.items().empty()) {
        return choice(formal.empty() || formal.starts_with("Tensor") ? "as_tensors" : "as_ints", Json::array());
    }
    std::set<std::string> kinds;
    Json items = Json::array();
    for (const Datum& item : list.items()) {
        const Json stored = storedLiteral(item, "int");
        kinds.insert(Choice(stored).kind);
        items.push_back(item.isNone() ? stored : Choice(stored).value);
    }
    static const std::map<std::set<std::string>, std::string> listKinds{
        {{"as_int"}, "as_ints"},           {{"as_float"}, "as_floats"},         {{"as_float", "as_int"}, "as_floats"},
        {{"as_bool"}, "as_bools"},         {{"as_string"}, "as_strings"},       {{"as_ints"}, "as_int_lists"},
        {{"as_floats"}, "as_float_lists"}, {{"as_none"}, "as_optional_tensors"}};
    if (!listKinds.contains(kinds)) {
        fail("an exported program cannot hold {}", datumText(list, 60));
    }
    return choice(listKinds.at(kinds), std::move(items));
}

Json storedLiteral(const Datum& literal, std::string_view formal) {
    switch (literal.kind()) {
    case Datum::Kind::None: return choice("as_none", true);
    case Datum::Kind::Bool: return choice("as_bool", literal.asBool());
    case Datum::Kind::Int: return choice("as_int", literal.asInt());
    case Datum::Kind::Float: return choice("as_float", storedFloat(literal));
    case Datum::Kind::String:
        return formal.starts_with("Device") ? choice("as_device", storedDevice(literal.text()))
                                            : choice("as_string", literal.text());
    case Datum::Kind::Symbol: return storedSymbol(literal.text());
    case Datum::Kind::List:
    case Datum::Kind::Tuple: return storedList(literal, formal);
    default: break;
    }
    if (!literal.is(Datum::Kind::Object) || literal.text() != "complex") {
        fail("an exported program cannot hold {} as an argument", datumText(literal, 60));
    }
    return choice("as_complex",
                  {{"real", storedFloat(literal.items().at(0))}, {"imag", storedFloat(literal.items().at(1))}});
}

/// `int`, `float` or `bool`, as in `as_sym_int`. Empty for any other type.
std::string numberKindOf(const Type& type) {
    const bool isNumber =
        type.kind == Type::Kind::Int || type.kind == Type::Kind::Float || type.kind == Type::Kind::Bool;
    return isNumber ? typeText(type) : "";
}

/// PyTorch's archives have no such node: a list's items are results of the node that made it.
bool takesItemOfList(const Model& model, const Node& node) {
    return node.op == getItemOperator && node.inputs.size() == 2 && node.inputs[0] && node.outputs.size() == 1 &&
           model[node.inputs[0]].type.kind == Type::Kind::List;
}

Json fixedSizesJson(const Sizes& sizes) {
    Json list = Json::array();
    for (const std::int64_t size : sizes) {
        list.push_back(choice("as_int", size));
    }
    return list;
}

} // namespace

Json plainTensorMeta(DType dtype, const Sizes& sizes, const Sizes& strides) {
    return {{"dtype", storedCodeOf(enumeratorOf(dtype), "tensors of " + dtypeName(dtype))},
            {"sizes", fixedSizesJson(sizes)},
            {"requires_grad", false},
            {"device", storedDevice("cpu")},
            {"strides", fixedSizesJson(strides)},
            {"storage_offset", choice("as_int", 0)},
            {"layout", enumeratorNamed("strided")->storedCode}};
}

StoredTypes::StoredTypes(const Model& model, const Json& program) : model_(model) {
    if (!program.is_null()) {
        forEachGraph(program.at("graph_module").at("graph"), [&](const Json& graph) {
            graphs_.push_back(&graph);
            for (const char* table : {"tensor_values", "sym_int_values", "sym_bool_values", "sym_float_values"}) {
                for (const auto& entry : optionalMember(graph, table).items()) {
                    reader_.typeOf(graph, entry.key());
                }
            }
        });
    }
    hints_ = reader_.hints();
}

Json StoredTypes::tensorMeta(const Value& value) {
    const Type type = value.role == Value::Role::Constant ? value.constant->type() : value.type;
    const std::int64_t ordinal = noteOf<GraphNote>(model_[value.graph]).ordinal;
    const std::string name = valueNoteOf(value).name;
    const auto isUnknown = [](const Dim& dim) { return !dim.isFixed() && dim.symbol.empty(); };
    if (!type.isTensor() || !type.shape || std::ranges::any_of(*type.shape, isUnknown)) {
        fail("an exported program must declare the dtype and shape of '{}', which is {}; give them with set-dtype and "
             "set-shape",
             printable(value.name), typeText(type));
    }
    Json sizes = Json::array();
    Json strides = Json::array();
    std::int64_t fixedStride = 1;
    std::string symbolicStride;
    for (const Dim& dim : *type.shape | std::views::reverse) {
        sizes.insert(sizes.begin(), symbolic(dim.isFixed() ? std::to_string(dim.size) : dim.symbol, Type::Kind::Int));
        strides.insert(strides.begin(), symbolic(std::to_string(fixedStride) + symbolicStride, Type::Kind::Int));
        fixedStride = elementCount(std::array{fixedStride, std::max<std::int64_t>(dim.size, 1)});
        symbolicStride += dim.isFixed() ? "" : "*(" + dim.symbol + ")";
    }
    if (ordinal >= 0 && ordinal < std::ssize(graphs_) && reader_.typeOf(*graphs_[ordinal], name) == type) {
        if (const Json& stored = graphs_[ordinal]->at("tensor_values").at(name); stored.contains("layout")) {
            return stored;
        }
    }
    Json meta = plainTensorMeta(type.dtype, {}, {});
    meta["sizes"] = std::move(sizes);
    meta["strides"] = std::move(strides);
    return meta;
}

Json StoredTypes::symbolic(const std::string& formula, Type::Kind kind) {
    if (const std::optional<std::int64_t> size = parseInt(formula); size && kind == Type::Kind::Int) {
        return choice("as_int", *size);
    }
    if (formula == "True" || formula == "False") {
        return choice("as_bool", formula == "True");
    }
    if (const std::optional<double> number = parseDouble(formula); number && kind == Type::Kind::Float) {
        return choice("as_float", storedFloat(Datum::ofFloat(*number)));
    }
    for (const std::string& symbol : symbolsIn(formula)) {
        // PyTorch takes a size of 0 or 1 for a fixed one.
        hints_.try_emplace(symbol, 2);
        symbolsWritten_.insert(symbol);
    }
    if (const auto stored = reader_.expressions().find(formula); stored != reader_.expressions().end()) {
        return *stored->second;
    }
    const auto hint = kind == Type::Kind::Int ? evaluateSize(formula, hints_) : std::nullopt;
    return choice("as_expr",
                  {{"expr_str", sympyOfFormula(formula)}, {"hint", hint ? choice("as_int", *hint) : Json()}});
}

GraphWriter::GraphWriter(const Model& model, GraphId graph, StoredTypes& types, const Signature* signature)
    : model_(model), graph_(graph), types_(types), names_(model, graph, signature), signature_(signature) {}

Json GraphWriter::argument(const Operand& operand, const PortSchema* port) {
    if (const std::optional<Datum> literal = inlineLiteral(model_, operand, port)) {
        return literal->is(Datum::Kind::Graph) ? nestedGraph(literal->graph())
                                               : storedLiteral(*literal, port ? port->typeName : "");
    }
    const ValueId id = std::get<ValueId>(operand);
    if (id && model_[id].producer && isInlineArgument(model_[model_[id].producer])) {
        return listArgument(model_[model_[id].producer]);
    }
    const std::string& name = names_[id];
    const Type& type = model_[id].type;
    if (const std::string number = numberKindOf(type); !number.empty()) {
        return choice("as_sym_" + number, choice("as_name", name));
    }
    return type.kind == Type::Kind::Other ? choice("as_custom_obj", {{"name", name}, {"class_fqn", type.spelling}})
                                          : choice("as_tensor", {{"name", name}});
}

Json GraphWriter::nestedGraph(GraphId graph) {
    GraphWriter nested(model_, graph, types_);
    const auto arguments = [&](const std::vector<ValueId>& values) {
        Json list = Json::array();
        std::ranges::transform(values, std::back_inserter(list), [&](ValueId id) { return nested.argument(id); });
        return list;
    };
    return choice("as_graph",
                  {{"name", names_.fresh(model_[graph].name)},
                   {"graph", nested.write(arguments(model_[graph].inputs), arguments(model_[graph].outputs))}});
}

Json GraphWriter::listArgument(const Node& list) {
    Json items = Json::array();
    std::set<std::string> kinds;
    for (const ValueId input : list.inputs) {
        items.push_back(argument(input));
        kinds.insert(Choice(items.back()).kind);
    }
    const auto holdsOnly = [&](const std::set<std::string>& allowed) { return std::ranges::includes(allowed, kinds); };
    const auto each = [&](const std::string& kind, const auto& convert) {
        std::ranges::transform(items, items.begin(), convert);
        return choice(kind, items);
    };
    if (list.op == dictOperator) {
        Json entries = Json::object();
        for (std::size_t index = 0; index + 1 < items.size(); index += 2) {
            entries[items[index].at("as_string").get<std::string>()] = items[index + 1];
        }
        return choice("as_string_to_argument", std::move(entries));
    }
    for (const std::string number : {"int", "float", "bool"}) {
        if (holdsOnly({"as_" + number, "as_sym_" + number})) {
            return each("as_sym_" + number + "s",
                        [&](const Json& item) { return item.value("as_sym_" + number, item); });
        }
    }
    // The operands of a branch or loop go by their names alone, whatever they are.
    if (holdsOnly({"as_tensor", "as_sym_int", "as_sym_float", "as_sym_bool"})) {
        return each("as_tensors", [](const Json& item) { return choice("name", nameInArgument(item)); });
    }
    if (holdsOnly({"as_tensors"})) {
        return each("as_nested_tensors", [](const Json& item) { return item.at("as_tensors"); });
    }
    if (!holdsOnly({"as_tensor", "as_none"})) {
        fail("an exported program cannot hold a list that mixes tensors and literals");
    }
    return choice("as_optional_tensors", std::move(items));
}

Json GraphWriter::resultArgument(ValueId result) {
    if (!result || model_[result].type.kind == Type::Kind::None) {
        return choice("as_none", true);
    }
    if (model_[result].type.kind != Type::Kind::List) {
        return argument(result);
    }
    Json items = Json::array();
    for (const Use use : model_[result].uses) {
        const Node* user = use.node && takesItemOfList(model_, model_[use.node]) ? &model_[use.node] : nullptr;
        if (!user || inlineLiteral(model_, user->inputs[1]) != Datum::ofInt(std::ssize(items))) {
            fail("an exported program can use the list that '{}' gives only item by item",
                 printable(nodeLabel(model_, model_[result].producer)));
        }
        items.push_back(choice("name", names_[user->outputs[0]]));
    }
    return choice("as_tensors", std::move(items));
}

Json GraphWriter::nodeOutputs(NodeId id) {
    const Node& node = model_[id];
    const OperatorSchema* schema = isHigherOrder(node) ? nullptr : model_.dialect().schemaOf(model_, id);
    if (schema && schema->outputs.empty()) {
        return Json::array();
    }
    const bool givesList = schema ? schema->outputs.size() == 1 && schema->outputs[0].typeName == "Tensor[]"
                                  : noteOf<CallNote>(node).returnsList;
    if (givesList && spreadsResult(model_, id)) {
        return Json::array({listArgument({.inputs = node.outputs})});
    }
    Json outputs = Json::array();
    const std::size_t count = std::max({node.outputs.size(), schema ? schema->outputs.size() : 0, std::size_t{1}});
    for (std::size_t slot = 0; slot < count; ++slot) {
        outputs.push_back(resultArgument(slot < node.outputs.size() ? node.outputs[slot] : ValueId()));
    }
    return outputs;
}

Json GraphWriter::writeNode(NodeId id) {
    const Node& node = model_[id];
    Json inputs = Json::array();
    for (const WrittenArgument& given : argumentsOf(model_, id)) {
        if (given.name.empty() && isRegisteredOperator(node) && !isHigherOrder(node)) {
            fail("an archive names each argument, and those of {} are not known", printable(node.op));
        }
        Json& input = inputs.emplace_back(Json{{"name", given.name}, {"arg", argument(given.operand, given.port)}});
        // Without a kind, PyTorch goes by the schema of an operator that only it knows.
        if (given.port || given.isKeyword || given.name.empty() || !isRegisteredOperator(node)) {
            input["kind"] = given.isKeyword ? keywordArgumentKind : positionalArgumentKind;
        }
    }
    Json metadata = Json::object();
    for (const auto& [key, value] : node.metadata) {
        metadata[key] = value;
    }
    Json stored{{"target", targetOf(node)},
                {"inputs", std::move(inputs)},
                {"outputs", nodeOutputs(id)},
                {"metadata", std::move(metadata)},
                {"is_hop_single_tensor_return", isHigherOrder(node) ? Json(!spreadsResult(model_, id)) : Json()}};
    // Older versions of PyTorch do not take this field.
    if (const std::string name = noteOf<CallNote>(node).name; !name.empty()) {
        const bool isItsResult = node.outputs.size() == 1 && node.outputs[0] && !spreadsResult(model_, id);
        stored["name"] = isItsResult ? names_[node.outputs[0]] : names_.fresh(name);
    }
    return stored;
}

void GraphWriter::declare(Json& graph, ValueId id) {
    const Value& value = model_[id];
    const std::string number = numberKindOf(value.type);
    if (!number.empty() && formulaOf(value.type).empty()) {
        fail("an exported program cannot hold the number '{}', which is no size", printable(value.name));
    }
    if (!number.empty()) {
        graph["sym_" + number + "_values"][names_[id]] =
            types_.symbolic(std::string(formulaOf(value.type)), value.type.kind);
    } else if (value.type.kind == Type::Kind::Other) {
        graph["custom_obj_values"][names_[id]] = argument(id).at("as_custom_obj");
    } else if (value.type.kind != Type::Kind::List && value.type.kind != Type::Kind::None) {
        graph["tensor_values"][names_[id]] = types_.tensorMeta(value);
    }
}

Json GraphWriter::write(Json inputs, Json outputs, const std::vector<NodeId>& skipped) {
    const bool isSingle = noteOf<GraphNote>(model_[graph_]).returnsSingle && outputs.size() == 1;
    Json graph{{"inputs", std::move(inputs)},
               {"outputs", std::move(outputs)},
               {"nodes", Json::array()},
               {"is_single_tensor_return", isSingle}};
    for (const char* table :
         {"tensor_values", "sym_int_values", "sym_bool_values", "sym_float_values", "custom_obj_values"}) {
        graph[table] = Json::object();
    }
    if (signature_) {
        std::ranges::for_each(signature_->inputs | std::views::keys, [&](ValueId input) { declare(graph, input); });
    } else {
        std::ranges::for_each(model_[graph_].inputs, [&](ValueId input) { declare(graph, input); });
    }
    const NodeOrder order = executionOrder(model_, graph_);
    if (!order.cyclic.empty()) {
        fail("an exported program cannot hold a cycle, as at '{}'", printable(nodeLabel(model_, order.cyclic[0])));
    }
    const std::set<NodeId> left(skipped.begin(), skipped.end());
    for (const NodeId node : order.sorted) {
        if (isInlineArgument(model_[node]) || left.contains(node)) {
            continue;
        }
        if (!takesItemOfList(model_, model_[node])) {
            graph["nodes"].push_back(writeNode(node));
        }
        for (const ValueId result : model_[node].outputs) {
            if (result) {
                declare(graph, result);
            }
        }
    }
    return graph;
}

} // namespace graphloupe::fx
