#include "core/formats/torch_export/archive/schema.h"

#include "core/base/text.h"
#include "core/formats/torch_export/enumerators.h"
#include "core/formats/torch_export/sympy.h"

#include <nlohmann/json.hpp>

namespace graphloupe::fx {
namespace {

const Json::object_t::value_type& onlyMember(const Json& object) {
    const auto& members = object.get_ref<const Json::object_t&>();
    if (members.size() != 1) {
        fail("its program has a union with {} members", members.size());
    }
    return *members.begin();
}

Datum floatIn(const Json& number) {
    if (!number.is_string()) {
        return Datum::ofFloat(number.get<double>());
    }
    return Datum::ofFloat(number == "Infinity" ? INFINITY : number == "-Infinity" ? -INFINITY : NAN);
}

Datum enumeratorIn(std::string_view type, const Json& code) {
    const Enumerator* enumerator = enumeratorOfStoredCode(type, code.get<std::int64_t>());
    return Datum::ofSymbol(enumerator ? std::string(enumerator->name) : fmt::format("{}({})", type, code.dump()));
}

Datum deviceIn(const Json& device) {
    const Json index = device.value("index", Json());
    return Datum::ofString(device.at("type").get<std::string>() + (index.is_null() ? "" : ":" + index.dump()));
}

Datum listIn(const Json& items, const std::function<Datum(const Json&)>& readItem, Type::Kind kind) {
    std::vector<Datum> data;
    std::ranges::transform(items.get_ref<const Json::array_t&>(), std::back_inserter(data), readItem);
    return Datum::ofList(std::move(data), Type::of(kind));
}

Datum intIn(const Json& number) {
    return Datum::ofInt(number.get<std::int64_t>());
}

Datum boolIn(const Json& flag) {
    return Datum::ofBool(flag.get<bool>());
}

Datum stringIn(const Json& text) {
    return Datum::ofString(text.get<std::string>());
}

Datum intsIn(const Json& items) {
    return listIn(items, intIn, Type::Kind::Int);
}

Datum floatsIn(const Json& items) {
    return listIn(items, floatIn, Type::Kind::Float);
}

Datum complexIn(const Json& number) {
    return Datum::ofObject("complex", {Datum::ofString("real"), Datum::ofString("imag")},
                           {floatIn(number.at("real")), floatIn(number.at("imag"))});
}

} // namespace

Choice::Choice(const Json& object) : kind(onlyMember(object).first), value(onlyMember(object).second) {}

const Json& optionalMember(const Json& object, const char* name) {
    static const Json empty = Json::object();
    const auto found = object.find(name);
    return found == object.end() || found->is_null() ? empty : *found;
}

std::string nameInArgument(const Json& argument) {
    const Choice choice(argument);
    if (choice.kind == "as_tensor" && choice.value.is_string()) {
        return choice.value;
    }
    if (choice.kind == "as_tensor" || choice.kind == "as_custom_obj") {
        return choice.value.at("name");
    }
    if (choice.kind == "as_name") {
        return choice.value;
    }
    const bool wraps = choice.kind == "as_optional_tensor" || choice.kind.starts_with("as_sym_");
    return wraps && choice.value.is_object() ? nameInArgument(choice.value) : "";
}

std::optional<Datum> literalInArgument(const Json& argument) {
    static const std::unordered_map<std::string, Datum (*)(const Json&)> readers{
        {"as_none", [](const Json&) { return Datum(); }},
        {"as_int", intIn},
        {"as_float", floatIn},
        {"as_bool", boolIn},
        {"as_string", stringIn},
        {"as_ints", intsIn},
        {"as_floats", floatsIn},
        {"as_bools", [](const Json& items) { return listIn(items, boolIn, Type::Kind::Bool); }},
        {"as_strings", [](const Json& items) { return listIn(items, stringIn, Type::Kind::String); }},
        {"as_int_lists", [](const Json& items) { return listIn(items, intsIn, Type::Kind::Unknown); }},
        {"as_float_lists", [](const Json& items) { return listIn(items, floatsIn, Type::Kind::Unknown); }},
        {"as_complex", complexIn},
        {"as_device", deviceIn},
        {"as_scalar_type", [](const Json& code) { return enumeratorIn(dtypeEnumeration, code); }},
        {"as_layout", [](const Json& code) { return enumeratorIn("Layout", code); }},
        {"as_memory_format", [](const Json& code) { return enumeratorIn("MemoryFormat", code); }},
        {"as_operator", [](const Json& name) { return Datum::ofSymbol(name.get<std::string>()); }},
    };
    const Choice choice(argument);
    if (const auto reader = readers.find(choice.kind); reader != readers.end()) {
        return reader->second(choice.value);
    }
    const bool wraps = choice.kind == "as_optional_tensor" || choice.kind.starts_with("as_sym_");
    return wraps && choice.value.is_object() ? literalInArgument(choice.value) : std::nullopt;
}

void forEachGraph(const Json& graph, const std::function<void(const Json&)>& visit) {
    visit(graph);
    for (const Json& node : graph.at("nodes")) {
        for (const Json& input : node.at("inputs")) {
            if (const Choice argument(input.at("arg")); argument.kind == "as_graph") {
                forEachGraph(argument.value.at("graph"), visit);
            }
        }
    }
}

Type TypeReader::typeOf(const Json& graph, const std::string& name) {
    if (const Json& tensors = graph.at("tensor_values"); tensors.contains(name)) {
        // Until PyTorch 2.2 it was wrapped once more.
        const Json& meta = tensors[name];
        return tensorType(meta.contains("meta") ? meta["meta"] : meta);
    }
    for (const auto& [table, kind] : {std::pair("sym_int_values", Type::Kind::Int),
                                      {"sym_bool_values", Type::Kind::Bool},
                                      {"sym_float_values", Type::Kind::Float}}) {
        if (const Json& numbers = optionalMember(graph, table); numbers.contains(name)) {
            return symbolicNumber(kind, formulaIn(numbers[name]));
        }
    }
    const Json& objects = optionalMember(graph, "custom_obj_values");
    return objects.contains(name) ? Type{.kind = Type::Kind::Other, .spelling = objects[name].at("class_fqn")} : Type();
}

Type TypeReader::tensorType(const Json& meta) {
    Shape shape;
    for (const Json& size : meta.at("sizes")) {
        const Choice choice(size);
        shape.push_back(choice.kind == "as_int" ? Dim{choice.value.get<std::int64_t>()}
                                                : dimOfFormula(formulaIn(size)));
    }
    const Enumerator* dtype = enumeratorOfStoredCode(dtypeEnumeration, meta.at("dtype").get<std::int64_t>());
    return Type::tensor(dtype ? dtype->dtype : DType::Unknown, std::move(shape));
}

std::vector<std::string> TypeReader::stridesOf(const Json& graph, const std::string& name) {
    std::vector<std::string> strides;
    for (const Json& stride : optionalMember(optionalMember(graph.at("tensor_values"), name.c_str()), "strides")) {
        strides.push_back(stride.is_object() ? formulaIn(stride) : stride.dump());
    }
    return strides;
}

std::string TypeReader::formulaIn(const Json& symbolic) {
    const Choice choice(symbolic);
    if (choice.kind != "as_expr") {
        return pythonRepr(literalInArgument(symbolic).value_or(Datum()));
    }
    const Json& sympy = choice.value.is_string() ? choice.value : choice.value.at("expr_str");
    const auto [entry, isNew] = formulas_.try_emplace(sympy.get_ref<const std::string&>());
    if (isNew) {
        entry->second = formulaOfSympy(entry->first);
        expressions_.try_emplace(entry->second, &symbolic);
    }
    return entry->second;
}

SymbolSizes TypeReader::hints() const {
    SymbolSizes sizes;
    // A symbol's own hint goes before what follows from a formula.
    for (const bool takesFormulas : {false, true}) {
        for (const auto& [formula, symbolic] : expressions_) {
            const Json& hint = optionalMember(optionalMember(Choice(*symbolic).value, "hint"), "as_int");
            if (hint.is_number_integer() && (takesFormulas || std::ranges::all_of(formula, isWordChar))) {
                solveForSymbol(formula, hint.get<std::int64_t>(), sizes);
            }
        }
    }
    return sizes;
}

} // namespace graphloupe::fx
