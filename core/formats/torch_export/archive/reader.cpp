#include "core/base/text.h"
#include "core/formats/python_expression.h"
#include "core/formats/python_trace.h"
#include "core/formats/spool.h"
#include "core/formats/torch_export/archive/archive.h"
#include "core/formats/torch_export/archive/input_rules.h"
#include "core/formats/torch_export/archive/stored_weights.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <ranges>

namespace graphloupe::fx {
namespace {

/// Each entry is `key,path,class`. The paths `layers.0` and `layers.0.mlp` give `layers.0/mlp`.
std::string scopeOfModuleStack(std::string_view stack) {
    std::string scope;
    std::string_view outer;
    for (const auto piece : std::views::split(stack, ';')) {
        Scanner entry(std::string_view(piece.begin(), piece.end()));
        const auto takeField = [&] {
            int depth = 0;
            const std::string_view field = entry.takeWhile([&](char c) {
                depth += int(c == '(' || c == '[') - int(c == ')' || c == ']');
                return c != ',' || depth != 0;
            });
            entry.advance();
            return field;
        };
        takeField();
        const std::string_view path = takeField();
        if (isPlaceholderScope(path)) {
            return {};
        }
        const bool extends = path.size() > outer.size() && path.starts_with(outer) && path[outer.size()] == '.';
        if (!path.empty() && path != outer) {
            scope.append(scope.empty() ? "" : "/").append(path.substr(extends ? outer.size() + 1 : 0));
        }
        outer = path;
    }
    // Without any scope, the picture would put the root module's own nodes into the groups around them.
    return scope.empty() && !stack.empty() ? "/" : scope;
}

Node placeOfNode(const Json& node) {
    Node place;
    for (const auto& [key, value] : optionalMember(node, "metadata").items()) {
        const std::string& text = place.metadata.emplace_back(key, value).second;
        if (key == "stack_trace") {
            place.origin = usersLine(text);
        } else if (key == "nn_module_stack") {
            place.scope = scopeOfModuleStack(text);
        }
    }
    return place;
}

/// The items of a list argument, each as an argument of its own.
std::vector<Json> itemsOfArgument(const Choice& list) {
    std::vector<Json> items;
    for (const Json& item : list.value.get_ref<const Json::array_t&>()) {
        const char* kind = list.kind == "as_tensors"          ? "as_tensor"
                           : list.kind == "as_nested_tensors" ? "as_tensors"
                                                              : nullptr;
        items.push_back(kind ? Json::object({{kind, item}}) : item);
    }
    return items;
}

/// PyTorch 2.1 listed the names of each kind.
Json specsOfOldSignature(const Json& signature, const Json& graph) {
    Json specs{{"input_specs", Json::array()}, {"output_specs", Json::array()}};
    for (const Json& input : graph.at("inputs")) {
        const std::string name = nameInArgument(input);
        Json spec = Json::object({{"user_input", {{"arg", input}}}});
        for (const std::string kind : {"parameter", "buffer"}) {
            if (const Json& targets = signature.at("inputs_to_" + kind + "s"); targets.contains(name)) {
                spec = Json::object({{kind, {{"arg", {{"name", name}}}, {kind + "_name", targets[name]}}}});
            }
        }
        specs["input_specs"].push_back(spec);
    }
    for (const Json& output : graph.at("outputs")) {
        const std::string buffer = signature.at("buffers_to_mutate").value(nameInArgument(output), "");
        specs["output_specs"].push_back(Json::object({{"buffer_mutation", {{"buffer_name", buffer}}}}));
    }
    return specs;
}

InputSpec inputSpecIn(const Json& stored) {
    static const std::map<std::string, InputKind> kinds{{"parameter", InputKind::Parameter},
                                                        {"buffer", InputKind::Buffer},
                                                        {"tensor_constant", InputKind::TensorConstant},
                                                        {"custom_obj", InputKind::Object},
                                                        {"token", InputKind::Token}};
    const Choice spec(stored);
    if (spec.kind == "constant_input") {
        return {{spec.value.at("name")}, true};
    }
    if (spec.kind == "user_input") {
        const std::string name = nameInArgument(spec.value.at("arg"));
        return {{name}, name.empty()};
    }
    if (!kinds.contains(spec.kind)) {
        fail("its program has an input of the unknown kind '{}'", printable(spec.kind));
    }
    const InputKind kind = spec.value.value("persistent", true) ? kinds.at(spec.kind) : InputKind::TransientBuffer;
    return {{spec.value.at("arg").at("name"), kind, spec.value.value(spec.kind + "_name", "")}};
}

std::string mutatedBy(const Json& outputSpec) {
    constexpr std::string_view ending = "_mutation";
    const Choice spec(outputSpec);
    return spec.kind.ends_with(ending)
               ? spec.value.at(spec.kind.substr(0, spec.kind.size() - ending.size()) + "_name").get<std::string>()
               : "";
}

class ProgramReader {
public:
    ProgramReader(Model& model, Progress& progress) : model_(model), progress_(progress) {}

    void read(const Package& package, const std::string& name) {
        const Json program = package.program(name);
        const Json& graph = program.at("graph_module").at("graph");
        const Json& stated = program.at("graph_module").at("signature");
        const Json signature = stated.contains("input_specs") ? stated : specsOfOldSignature(stated, graph);
        const StoredWeights weights = readStoredWeights(package, name);

        GraphBuilder builder = beginGraph(graph, name);
        std::vector<InputSpec> specs;
        std::ranges::transform(signature.at("input_specs"), std::back_inserter(specs), inputSpecIn);
        applyInputSpecs(model_, builder, specs, [&](const InputSpec& spec, const Type& declared) {
            return weightFor(spec, declared, weights);
        });
        std::vector<ValueId> leaves;
        for (const InputSpec& spec : specs) {
            if (spec.kind == InputKind::User) {
                leaves.push_back(spec.isFixed ? ValueId() : builder.find(spec.name));
            }
        }
        std::vector<std::string> mutated;
        std::ranges::transform(signature.at("output_specs"), std::back_inserter(mutated), mutatedBy);
        finishGraph(builder, graph, mutated);

        noteWeightMemory(model_, package, weights);
        readInputRules(model_, program, package.sampleInputs(name), leaves, types_.hints());
        readProperties(program, signature);
    }

private:
    static Datum weightFor(const InputSpec& spec, const Type& declared, const StoredWeights& weights) {
        const auto stored = weights.find(spec.target);
        if (spec.kind == InputKind::Token) {
            return {};
        }
        if (stored != weights.end() && (stored->second.datum.isTensor() || !declared.isTensor())) {
            return stored->second.datum;
        }
        return missingWeight(declared, stored == weights.end() ? "the archive does not hold it"
                                                               : "it is a tensor that only Python can compute with");
    }

    GraphBuilder beginGraph(const Json& graph, const std::string& name) {
        GraphBuilder builder(model_, name);
        setNote(model_.edit(builder.graph()), GraphNote{graphCount_++, graph.value("is_single_tensor_return", false)});
        for (const Json& input : graph.at("inputs")) {
            if (const std::string inputName = nameInArgument(input); !inputName.empty()) {
                builder.addInput(inputName, types_.typeOf(graph, inputName), types_.stridesOf(graph, inputName));
            } else if (builder.graph() != model_.entry) {
                // A nested graph is handed even the values that are built into it.
                builder.addInput(fmt::format("arg{}", model_[builder.graph()].inputs.size()),
                                 literalInArgument(input).value_or(Datum()).type());
            }
        }
        return builder;
    }

    void finishGraph(GraphBuilder& builder, const Json& graph, const std::vector<std::string>& mutated) {
        for (const Json& node : graph.at("nodes")) {
            progress_.throwIfCancelled();
            readNode(builder, graph, node);
        }
        std::vector<Operand> outputs;
        for (const Json& output : graph.at("outputs")) {
            outputs.push_back(operandOf(builder, output, {}));
        }
        addOutputs(model_, builder, outputs, mutated);
    }

    void readNode(GraphBuilder& builder, const Json& graph, const Json& node) {
        const Json& outputs = node.at("outputs");
        const Json name = node.value("name", Json());
        const bool returnsList = outputs.size() == 1 && Choice(outputs[0]).kind == "as_tensors";
        Call call{.place = placeOfNode(node),
                  .note = {.target = node.at("target"),
                           .name = name.is_string() ? name.get<std::string>() : "",
                           .spreadsResult = returnsList || outputs.size() > 1 ||
                                            node.value("is_hop_single_tensor_return", Json()) == false,
                           .returnsList = returnsList}};
        for (const Json& input : node.at("inputs")) {
            const bool isKeyword = input.value("kind", Json()) == keywordArgumentKind;
            call.arguments.push_back({{input.at("name"), isKeyword}, argumentOf(builder, input.at("arg"), call.place)});
        }
        const NodeId added = builder.addCall(std::move(call));
        if (outputs.size() == 1 && Choice(outputs[0]).kind == "as_none") {
            return;
        }
        for (const Json& output :
             returnsList ? itemsOfArgument(Choice(outputs[0])) : outputs.get<std::vector<Json>>()) {
            addResult(builder, graph, added, output);
        }
    }

    void addResult(GraphBuilder& builder, const Json& graph, NodeId node, const Json& output) {
        if (const std::string name = nameInArgument(output); !name.empty()) {
            builder.addResult(node, name, types_.typeOf(graph, name));
        } else if (literalInArgument(output)) {
            model_.defineAsResult({}, node);
        } else {
            const ValueId list = model_.addResult(node, "", Type::of(Type::Kind::List, {Type()}));
            for (std::int64_t index = 0; const Json& item : itemsOfArgument(Choice(output))) {
                addResult(builder, graph,
                          builder.addCall({.place = {.scope = model_[node].scope, .origin = model_[node].origin},
                                           .note = {.target = std::string(getItemOperator)},
                                           .arguments = {{.operand = list}, {.operand = Datum::ofInt(index++)}}}),
                          item);
            }
        }
    }

    Operand argumentOf(GraphBuilder& builder, const Json& argument, const Node& place) {
        const Choice choice(argument);
        if (choice.kind != "as_graph") {
            return operandOf(builder, argument, place);
        }
        GraphBuilder nested = beginGraph(choice.value.at("graph"), choice.value.at("name"));
        finishGraph(nested, choice.value.at("graph"), {});
        return Datum::ofGraph(nested.graph());
    }

    Operand operandOf(GraphBuilder& builder, const Json& argument, const Node& place) {
        const Choice choice(argument);
        if (const std::string name = nameInArgument(argument); !name.empty()) {
            const bool isLooseObject = choice.kind == "as_custom_obj" && !builder.find(name);
            return isLooseObject ? Operand(Datum::ofObject(choice.value.at("class_fqn"), {}, {})) : builder.use(name);
        }
        if (std::optional<Datum> literal = literalInArgument(argument)) {
            return *literal;
        }
        std::vector<Operand> items;
        if (choice.kind == "as_string_to_argument") {
            for (const auto& [key, item] : choice.value.items()) {
                items.insert(items.end(), {Datum::ofString(key), operandOf(builder, item, place)});
            }
            return builder.collect(dictOperator, items, place);
        }
        if (!choice.value.is_array()) {
            fail("its program has an argument of the unknown kind '{}'", printable(choice.kind));
        }
        for (const Json& item : itemsOfArgument(choice)) {
            items.push_back(operandOf(builder, item, place));
        }
        return builder.collect(listOperator, items, place);
    }

    void readProperties(const Json& program, const Json& signature) {
        Metadata& properties = model_.properties;
        if (program.contains("torch_version")) {
            properties.emplace_back("torch_version", program["torch_version"]);
        }
        if (const Json& version = optionalMember(program, "schema_version"); version.contains("minor")) {
            properties.emplace_back("schema_version", version.at("major").dump() + "." + version["minor"].dump());
        }
        for (const Json& verifier : optionalMember(program, "verifiers")) {
            properties.emplace_back("verifier", verifier);
        }
        std::vector<std::string> fixed;
        for (const Json& spec : signature.at("input_specs")) {
            if (const Choice input(spec); input.kind == "constant_input") {
                fixed.push_back(fmt::format("{}={}", input.value.at("name").get<std::string>(),
                                            pythonRepr(literalInArgument(input.value.at("value")).value_or(Datum()))));
            }
        }
        if (!fixed.empty()) {
            properties.emplace_back("fixed_inputs", fmt::to_string(fmt::join(fixed, ", ")));
        }
        describeRanges(model_);
    }

    Model& model_;
    Progress& progress_;
    TypeReader types_;
    std::int64_t graphCount_ = 0;
};

} // namespace

std::optional<Model> readArchive(const ByteSource& source, const ReadOptions& options, Progress& progress) {
    std::optional<Package> package = Package::open(source);
    if (!package) {
        return std::nullopt;
    }
    Model model;
    model.format = formatNamed(archiveFormatName);
    // The weights and later saves need a file.
    model.file = source.file ? source.file : spoolToFile(source.memory);
    if (!source.file) {
        package = Package::open({model.file});
    }
    const std::vector<std::string> names = package->programNames();
    const auto entry = std::ranges::find(names, options.entry);
    model.dumpIndex = entry == names.end() ? options.dumpIndex : entry - names.begin();
    if (model.dumpIndex >= names.size()) {
        fail("there is no program {}: the archive holds {}", model.dumpIndex + 1, names.size());
    }
    if (names.size() > 1) {
        model.dumps = names;
    }
    try {
        ProgramReader(model, progress).read(*package, names[model.dumpIndex]);
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        fail("its program does not fit PyTorch's schema: {}", printable(message.substr(message.find("] ") + 2, 300)));
    }
    return model;
}

} // namespace graphloupe::fx
