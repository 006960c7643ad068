#include "core/formats/torch_export/archive/program_writer.h"

#include "core/formats/torch_export/archive/graph_writer.h"
#include "core/formats/torch_export/sympy.h"

#include <nlohmann/json.hpp>

namespace graphloupe::fx {
namespace {

/// That of PyTorch 2.9, which later versions read too.
const Json& writtenSchemaVersion() {
    static const Json version{{"major", 8}, {"minor", 14}};
    return version;
}

Json treeOf(const char* type, Json children) {
    const char* context = std::string_view(type) == "builtins.dict" ? "[]" : "null";
    return {{"type", type}, {"context", context}, {"children_spec", std::move(children)}};
}

Json leafTree() {
    return {{"type", nullptr}, {"context", nullptr}, {"children_spec", Json::array()}};
}

Json tupleOfLeaves(std::size_t count) {
    return treeOf("builtins.tuple", Json::array_t(count, leafTree()));
}

std::string treeText(const Json& tree) {
    constexpr int treeVersion = 1;
    return Json::array({treeVersion, tree}).dump();
}

Json inputSpecJson(const ValueNote& note, const Json& argument) {
    const auto lifted = [&](const std::string& kind) {
        return Json::object({{kind, {{"arg", Choice(argument).value}, {kind + "_name", note.target}}}});
    };
    switch (note.kind) {
    case InputKind::User: return Json::object({{"user_input", {{"arg", argument}}}});
    case InputKind::Parameter: return lifted("parameter");
    case InputKind::TensorConstant: return lifted("tensor_constant");
    case InputKind::Object: return lifted("custom_obj");
    case InputKind::Token: fail("a program with effect tokens can only be saved unedited");
    default: break;
    }
    Json spec = lifted("buffer");
    spec["buffer"]["persistent"] = note.kind == InputKind::Buffer;
    return spec;
}

bool isFixedInput(const Json& spec) {
    const Choice input(spec);
    return input.kind == "constant_input" ||
           (input.kind == "user_input" && nameInArgument(input.value.at("arg")).empty());
}

class ProgramWriter {
public:
    ProgramWriter(const Model& model, const Signature& signature, const Model& original, const Json& source)
        : model_(model), signature_(signature), original_(original), source_(source), types_(model, source),
          graph_(model, model.entry, types_, &signature),
          keepsInputs_(!source.is_null() && sourcePart("signature").contains("input_specs") &&
                       takesSameInputs(model, original)) {}

    Json write() {
        Json program = source_.is_null() ? Json{{"opset_version", {{"aten", 10}}}} : source_;
        program.erase("dialect");
        program.erase("equality_constraints");
        if (optionalMember(program, "schema_version") < writtenSchemaVersion()) {
            program["schema_version"] = writtenSchemaVersion();
        }
        addInputs();
        addOutputs();
        Json& module = program["graph_module"];
        module["graph"] = graph_.write(inputs_, outputs_, signature_.mutations);
        module["signature"] = {{"input_specs", inputSpecs_}, {"output_specs", outputSpecs_}};
        module["module_call_graph"] = moduleCalls(module["graph"]);
        program["range_constraints"] = ranges();
        // The stricter one refuses operators that write in place, which an edit may have added.
        if (!program.contains("verifiers") || program["verifiers"] == Json::array({"ATEN"})) {
            program["verifiers"] = Json::array({"TRAINING"});
        }
        if (!keepsInputs_ || !takesSameInputTypes(model_, original_)) {
            program.erase("guards_code");
        }
        return program;
    }

private:
    const Json& sourcePart(const char* name) const {
        return optionalMember(optionalMember(source_, "graph_module"), name);
    }

    void addInputs() {
        for (const auto& [id, note] : signature_.inputs) {
            inputs_.push_back(graph_.argument(id));
            inputSpecs_.push_back(inputSpecJson(note, inputs_.back()));
        }
        if (!keepsInputs_) {
            return;
        }
        // The caller's come last, so the fixed ones keep their distance from the end.
        const Json& specs = sourcePart("signature").at("input_specs");
        for (std::int64_t fromEnd = 0; fromEnd < std::ssize(specs); ++fromEnd) {
            const std::size_t index = specs.size() - 1 - fromEnd;
            if (isFixedInput(specs[index]) && fromEnd <= std::ssize(inputs_)) {
                inputSpecs_.insert(inputSpecs_.end() - fromEnd, specs[index]);
                inputs_.insert(inputs_.end() - fromEnd, sourcePart("graph").at("inputs").at(index));
            }
        }
    }

    void addOutputs() {
        for (const NodeId mutation : signature_.mutations) {
            const ValueId target = model_[mutation].inputs[0];
            const ValueNote& note =
                std::ranges::find(signature_.inputs, target, [](const auto& input) { return input.first; })->second;
            const std::string kind = note.kind == InputKind::User        ? "user_input"
                                     : note.kind == InputKind::Parameter ? "parameter"
                                                                         : "buffer";
            outputs_.push_back(graph_.argument(model_[mutation].inputs[1]));
            outputSpecs_.push_back(Json::object(
                {{kind + "_mutation",
                  {{"arg", outputs_.back().at("as_tensor")},
                   {kind + "_name", note.kind == InputKind::User ? graph_.names()[target] : note.target}}}}));
        }
        for (const Json& spec : optionalMember(sourcePart("signature"), "output_specs")) {
            if (const std::string& kind = Choice(spec).kind; kind != "user_output" && !kind.ends_with("_mutation")) {
                fail("a program with a loss or gradients among its outputs can only be saved unedited");
            }
        }
        for (const ValueId output : model_[model_.entry].outputs) {
            outputs_.push_back(graph_.argument(output));
            outputSpecs_.push_back(Json::object({{"user_output", {{"arg", outputs_.back()}}}}));
        }
    }

    Json moduleCalls(const Json& graph) const {
        Json calls = sourcePart("module_call_graph");
        if (calls.empty()) {
            calls = Json::array({{{"fqn", ""}}});
        }
        const auto isGone = [&](const Json& argument) {
            const std::string name = nameInArgument(argument);
            return !name.empty() && !graph.at("tensor_values").contains(name) &&
                   !graph.at("sym_int_values").contains(name);
        };
        for (Json& call : calls) {
            const Json& stated = optionalMember(call, "signature");
            if (std::ranges::any_of(optionalMember(stated, "inputs"), isGone) ||
                std::ranges::any_of(optionalMember(stated, "outputs"), isGone)) {
                call["signature"] = nullptr;
            }
        }
        const Graph& entry = model_[model_.entry];
        Json& root = calls[0]["signature"];
        root["inputs"] = root["outputs"] = Json::array();
        if (!keepsInputs_ || !root.contains("in_spec")) {
            root["in_spec"] = treeText(treeOf("builtins.tuple", Json::array({tupleOfLeaves(entry.inputs.size()),
                                                                             treeOf("builtins.dict", Json::array())})));
            root["forward_arg_names"] = Json::array();
            for (const ValueId input : entry.inputs) {
                root["forward_arg_names"].push_back(graph_.names()[input]);
            }
        }
        if (!root.contains("out_spec") || !givesAsManyOutputs(model_, original_)) {
            root["out_spec"] = treeText(entry.outputs.size() == 1 ? leafTree() : tupleOfLeaves(entry.outputs.size()));
        }
        return calls;
    }

    Json ranges() const {
        std::set<std::string> open = types_.symbolsWritten();
        Json ranges = Json::object();
        for (const auto& [sympy, range] : optionalMember(source_, "range_constraints").items()) {
            const std::string formula = formulaOfSympy(sympy);
            const auto isWritten = [&](const std::string& symbol) { return types_.symbolsWritten().contains(symbol); };
            if (std::ranges::all_of(symbolsIn(formula), isWritten)) {
                ranges[sympy] = range;
                open.erase(formula);
            }
        }
        for (const std::string& symbol : open) {
            const auto& stated = model_.inputRules.ranges;
            const auto found = std::ranges::find(stated, symbol, &DimensionRange::symbol);
            const DimensionRange range = found == stated.end() ? DimensionRange() : *found;
            ranges[symbol] = {{"min_val", std::max<std::int64_t>(range.lowest, 2)},
                              {"max_val", range.highest < 0 ? Json() : Json(range.highest)}};
        }
        return ranges;
    }

    const Model& model_;
    const Signature& signature_;
    const Model& original_;
    const Json& source_;
    StoredTypes types_;
    GraphWriter graph_;
    bool keepsInputs_;
    Json inputs_ = Json::array();
    Json inputSpecs_ = Json::array();
    Json outputs_ = Json::array();
    Json outputSpecs_ = Json::array();
};

bool inputsAgree(const Model& model, const Model& original, const auto& agree) {
    return original.entry &&
           std::ranges::equal(model[model.entry].inputs, original[original.entry].inputs,
                              [&](ValueId now, ValueId then) { return agree(model[now], original[then]); });
}

} // namespace

bool takesSameInputs(const Model& model, const Model& original) {
    return inputsAgree(model, original,
                       [](const Value& now, const Value& then) { return valueNoteOf(now).name == then.name; });
}

bool takesSameInputTypes(const Model& model, const Model& original) {
    return inputsAgree(model, original, [](const Value& now, const Value& then) { return now.type == then.type; });
}

bool givesAsManyOutputs(const Model& model, const Model& original) {
    return original.entry && model[model.entry].outputs.size() == original[original.entry].outputs.size();
}

Json writeProgram(const Model& model, const Signature& signature, const Model& original, const Json& source) {
    return ProgramWriter(model, signature, original, source).write();
}

} // namespace graphloupe::fx
