#include "core/formats/torch_export/archive/input_rules.h"

#include "core/formats/literal.h"
#include "core/formats/python_expression.h"
#include "core/formats/tensor_files/torch_save.h"
#include "core/formats/torch_export/signature.h"
#include "core/formats/torch_export/sympy.h"

#include <nlohmann/json.hpp>

namespace graphloupe::fx {
namespace {

std::int64_t boundIn(const Json& range, const char* name) {
    const Json bound = range.value(name, Json());
    return bound.is_number_integer() ? bound.get<std::int64_t>() : -1;
}

std::string keyed(const std::string& path, const Json& key) {
    return fmt::format("{}[{}]", path, key.is_string() ? pythonRepr(Datum::ofString(key)) : key.dump());
}

/// As guards write them: `L['batch']['ids']`. Those within a class of the user's come out as no guard has them.
void addLeafPaths(const Json& tree, const std::string& path, const Json& keys, std::vector<std::string>& paths) {
    if (tree.at("type").is_null()) {
        paths.push_back(path);
    }
    for (std::size_t index = 0; const Json& child : tree.at("children_spec")) {
        const bool isDict = child.at("type") == "builtins.dict" || child.at("type") == "collections.OrderedDict";
        addLeafPaths(child, keyed(path, index < keys.size() ? keys.at(index) : Json(index)),
                     isDict ? parseJson(child.at("context").get<std::string>()) : Json(), paths);
        ++index;
    }
}

std::vector<std::string> leafPaths(const Json& program) {
    const Json& signature = program.at("graph_module").at("module_call_graph").at(0).at("signature");
    const Json spec = parseJson(signature.at("in_spec").get<std::string>());
    const Json& positional = spec.at(1).at("children_spec").at(0);
    const Json& keywords = spec.at(1).at("children_spec").at(1);
    std::vector<std::string> paths;
    addLeafPaths(positional, "L", optionalMember(signature, "forward_arg_names"), paths);
    addLeafPaths(keywords, "L", parseJson(keywords.at("context").get<std::string>()), paths);
    return paths;
}

void substituteSizes(PythonExpression& guard, const std::map<std::string, std::string>& formulas) {
    const auto found =
        guard.kind == PythonExpression::Kind::Subscript ? formulas.find(pythonText(guard)) : formulas.end();
    if (found != formulas.end()) {
        guard = parsePythonExpression(found->second);
        return;
    }
    for (PythonExpression& part : guard.parts) {
        substituteSizes(part, formulas);
    }
}

/// Only guards on sizes are kept. The others are about strides and devices, which our inputs do not have.
void readGuards(Model& model, const Json& program, const std::vector<ValueId>& leaves, const SymbolSizes& hints) {
    const Json& guards = optionalMember(program, "guards_code");
    const std::vector<std::string> paths = guards.empty() ? std::vector<std::string>() : leafPaths(program);
    std::map<std::string, std::string> formulas;
    for (std::size_t leaf = 0; leaf < std::min(paths.size(), leaves.size()); ++leaf) {
        const Type type = leaves[leaf] ? model[leaves[leaf]].type : Type();
        for (std::size_t axis = 0; const Dim& dim : type.shape.value_or(Shape())) {
            formulas[fmt::format("{}.size()[{}]", paths[leaf], axis++)] =
                dim.isFixed() ? std::to_string(dim.size) : dim.symbol;
        }
        if (!formulaOf(type).empty()) {
            formulas[paths[leaf]] = formulaOf(type);
        }
    }
    for (const Json& text : guards) {
        try {
            PythonExpression guard = parsePythonExpression(text.get<std::string>());
            substituteSizes(guard, formulas);
            const std::string condition = pythonText(guard);
            // Two sizes that must be equal have one symbol already.
            const bool isTrivial = guard.text == "==" && pythonText(guard.parts[0]) == pythonText(guard.parts[1]);
            if (!isTrivial && !symbolsIn(condition).empty() && evaluateSize(condition, hints)) {
                model.inputRules.conditions.push_back(condition);
            }
        } catch (const SyntaxError&) {
            continue;
        }
    }
}

void addTensorsIn(const Datum& saved, std::vector<Datum>& tensors) {
    if (saved.isTensor()) {
        tensors.push_back(saved);
    }
    for (const Datum& item : saved.hasItems() ? saved.items() : std::vector<Datum>()) {
        addTensorsIn(item, tensors);
    }
}

void readSamples(Model& model, const ByteRange& saved, const SymbolSizes& hints) {
    std::vector<Datum> tensors;
    addTensorsIn(readTorchSave(saved), tensors);
    std::vector<ValueId> inputs = model[model.entry].inputs;
    std::erase_if(inputs, [&](ValueId input) { return !model[input].type.isTensor(); });
    const auto isSize = [&](const Dim& dim, std::int64_t size) {
        return (dim.isFixed() ? dim.size : evaluateSize(dim.symbol, hints).value_or(size)) == size;
    };
    const auto fits = [&](ValueId input, const Datum& sample) {
        const Type& type = model[input].type;
        return type.dtype == sample.tensor().dtype && std::ranges::equal(*type.shape, sample.tensor().sizes, isSize);
    };
    if (!tensors.empty() && !std::ranges::equal(inputs, tensors, fits)) {
        fail("they do not fit the program's inputs");
    }
    for (std::size_t index = 0; index < tensors.size(); ++index) {
        if (!tensors[index].tensor().isMissing()) {
            model.inputRules.samples.emplace_back(inputs[index], tensors[index]);
        }
    }
}

} // namespace

void readInputRules(Model& model, const Json& program, const std::optional<ByteRange>& samples,
                    const std::vector<ValueId>& leaves, const SymbolSizes& hints) {
    for (const auto& [sympy, range] : optionalMember(program, "range_constraints").items()) {
        addRange(model, formulaOfSympy(sympy), boundIn(range, "min_val"), boundIn(range, "max_val"));
    }
    completeRanges(model, hints);
    readGuards(model, program, leaves, hints);
    try {
        if (samples && samples->size() > 0) {
            readSamples(model, *samples, hints);
        }
    } catch (const Error& error) {
        model.diagnostics.push_back({Severity::Note, fmt::format("its sample inputs are not used: {}", error.what())});
    }
}

} // namespace graphloupe::fx
