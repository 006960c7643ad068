#include "app/cli/run_options.h"

#include "core/formats/literal.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"
#include "core/ir/error.h"
#include "core/ir/lookup.h"
#include "core/ir/text.h"
#include "widgets/debugger/image_input.h"

#include <QRegularExpression>

namespace graphloupe {
namespace {

std::string namesText(const std::vector<std::string>& names) {
    constexpr std::size_t mostShown = 8;
    std::vector<std::string> shown;
    for (const std::string& name : std::span(names).first(std::min(names.size(), mostShown))) {
        shown.push_back(name.empty() ? "one without a name" : fmt::format("'{}'", printable(name)));
    }
    const std::string rest = names.size() > mostShown ? fmt::format(" and {} more", names.size() - mostShown) : "";
    return names.empty() ? "none" : fmt::format("{}{}", fmt::join(shown, ", "), rest);
}

ValueId findInput(const Model& model, std::string_view name) {
    const std::vector<ValueId>& inputs = model[model.entry].inputs;
    auto found = std::ranges::find(inputs, name, [&](ValueId input) { return model[input].name; });
    if (found == inputs.end()) {
        found = std::ranges::find(inputs, name, [&](ValueId input) { return sourceName(model, input); });
    }
    return found == inputs.end() ? ValueId() : *found;
}

[[noreturn]] void failForInput(const Model& model, std::string_view name) {
    std::vector<std::string> names;
    for (const ValueId input : model[model.entry].inputs) {
        names.push_back(model[input].name);
    }
    fail("the model has no input named '{}'; it has {}", printable(name), namesText(names));
}

void give(RunSetup& setup, const Model& model, ValueId input, Datum value) {
    value = narrowedTo(model[input].type, value);
    checkInput(model, input, value);
    setup.inputs[model[input].name] = std::move(value);
}

Datum readGiven(const Value& input, const std::string& source, const RunSetup& setup, const ImageOptions& image) {
    if (std::error_code ignored; std::filesystem::exists(source, ignored)) {
        return isImageFile(source) ? Datum::ofTensor(readImageInput(source, withDims(input.type, setup.dims), image))
                                   : readTensorValue(source, input.name, input.type);
    }
    static const QRegularExpression literal(R"(^\s*([-\[{"\d]|(true|false|null|nan|inf)\s*$))");
    static const QRegularExpression fileName(R"(\.[A-Za-z]\w+$)");
    const QString text = QString::fromStdString(source);
    if (!text.contains(literal) || text.contains(fileName)) {
        fail("'{}' is neither a file nor a JSON literal", source);
    }
    // Where nothing is declared, numbers are meant as a tensor.
    return parseLiteral(source, input.type.isKnown() ? input.type : Type::tensor(DType::Unknown));
}

/// A name may itself hold `=`, so each one is tried as the divider.
void readInputOption(RunSetup& setup, const Model& model, const std::string& option, const ImageOptions& image) {
    const std::size_t first = option.find('=');
    if (first == std::string::npos) {
        fail("--input takes NAME=FILE or NAME=LITERAL, not '{}'", option);
    }
    for (std::size_t divider = first; divider != std::string::npos; divider = option.find('=', divider + 1)) {
        if (const ValueId input = findInput(model, option.substr(0, divider))) {
            Datum value;
            try {
                value = readGiven(model[input], option.substr(divider + 1), setup, image);
            } catch (const Error& error) {
                fail("--input {}: {}", printable(model[input].name), error.what());
            }
            return give(setup, model, input, std::move(value));
        }
    }
    failForInput(model, option.substr(0, first));
}

/// As in ONNX's tests, the files follow the inputs that have no default.
void readInputFolder(RunSetup& setup, const Model& model, const std::filesystem::path& folder) {
    std::vector<ValueId> inputs = model[model.entry].inputs;
    std::ranges::stable_partition(inputs, [&](ValueId input) { return !model[input].constant; });
    std::size_t index = 0;
    for (std::filesystem::path file; exists(file = folder / fmt::format("input_{}.pb", index)); ++index) {
        if (index == inputs.size()) {
            fail("{} has no input to go to: the model has {}", file.string(), inputs.size());
        }
        const std::vector<NamedDatum> values = readTensorFile(file, model[inputs[index]].type);
        const ValueId named = findInput(model, values.at(0).name);
        give(setup, model, named ? named : inputs[index], values[0].value);
    }
    if (index == 0 && !inputs.empty()) {
        fail("{} holds no input_0.pb", folder.string());
    }
}

void readInputArchive(RunSetup& setup, const Model& model, const std::filesystem::path& path) {
    std::map<ValueId, std::string> inputs;
    const std::vector<NamedDatum> values = readTensorFile(path);
    for (const NamedDatum& entry : values) {
        // The items of a sequence are NAME.0, NAME.1.
        const std::string key = findInput(model, entry.name) ? entry.name : entry.name.substr(0, entry.name.rfind('.'));
        if (const ValueId input = findInput(model, key)) {
            inputs[input] = key;
        } else {
            fmt::print(stderr, "note: '{}' in {} is no input of the model\n", printable(entry.name), path.string());
        }
    }
    if (inputs.empty() && !values.empty()) {
        failForInput(model, values[0].name);
    }
    for (const auto& [input, key] : inputs) {
        give(setup, model, input, readTensorValue(path, key, model[input].type));
    }
}

/// A weight that the file holds is never replaced, which someone who gives a whole checkpoint may not expect.
void noteHeldWeights(const RunSetup& setup, const Model& model) {
    std::set<std::string> held;
    for (ValueId id{0}; !setup.weights.empty() && id.index < model.valueLimit(); ++id.index) {
        const Datum* stored = model.contains(id) ? constantOf(model, id) : nullptr;
        if (stored && stored->isTensor() && !stored->tensor().isMissing()) {
            const std::string name = weightName(model, id, setup);
            held.insert(name.starts_with("self.") ? name.substr(name.find('.') + 1) : name);
        }
    }
    std::erase_if(held, [&](const std::string& name) { return !setup.weights.contains(name); });
    if (!held.empty()) {
        fmt::print(stderr,
                   "note: --weights only fills gaps, so the model keeps its own {}; the edit set-weight replaces one\n",
                   namesText({held.begin(), held.end()}));
    }
}

void readDimension(RunSetup& setup, const Model& model, const std::string& option) {
    const std::size_t divider = option.rfind('=');
    const auto size = divider == std::string::npos ? std::nullopt : parseInt(option.substr(divider + 1));
    if (!size || *size < 0) {
        fail("--dim takes NAME=SIZE, with a whole number from 0, not '{}'", option);
    }
    const std::string name = option.substr(0, divider);
    if (const auto symbols = symbolicDimensions(model); std::ranges::find(symbols, name) == symbols.end()) {
        fail("the model's inputs have no symbolic dimension '{}'; they have {}", name, namesText(symbols));
    }
    setup.dims[name] = *size;
}

} // namespace

std::uint64_t parseByteCount(const std::string& text) {
    static const QRegularExpression size(R"(^(\d+(?:\.\d+)?) ?(?:([KMGT])(?:i?B)?|B)?$)",
                                         QRegularExpression::CaseInsensitiveOption);
    const QRegularExpressionMatch match = size.match(QString::fromStdString(text));
    if (!match.hasMatch()) {
        fail("--memory takes a size such as 512M or 2G, not '{}'", text);
    }
    const qsizetype power = match.hasCaptured(2) ? QString("KMGT").indexOf(match.captured(2).toUpper()) + 1 : 0;
    return static_cast<std::uint64_t>(std::clamp(match.captured(1).toDouble() * std::pow(1024.0, power), 1.0, 0x1p62));
}

void declareRunInputs(Arguments& arguments) {
    arguments.addOption({"input"}, "NAME=X", "An input: a tensor file, an image or a JSON literal. May be repeated.");
    arguments.addOption({"image-preset"}, "NAME",
                        "Levels of images: unit (0 to 1, the default), signed, bytes, imagenet, clip or caffe.");
    arguments.addFlag("image-crop", "Crop images to the input's proportions instead of stretching them.");
    arguments.addOption({"inputs"}, "PATH", "Inputs by name from an .npz, or a folder of ONNX's input_N.pb.");
    arguments.addOption({"weights"}, "FILE", "Weights that the model leaves out: .npz, .safetensors or .ckpt.");
    arguments.addOption({"dim"}, "NAME=SIZE", "The size of a symbolic dimension in generated inputs. May be repeated.");
    arguments.addOption({"seed"}, "N", "For generated inputs, made-up weights and random operators (default: 0).");
    arguments.addFlag("widen", "Keep float16 as float32 between nodes, as ONNX Runtime does in a whole model.");
    arguments.addOption({"memory"}, "SIZE", "How much of the values to keep, such as 2G (default: a quarter of RAM).");
    arguments.addOption({"threads"}, "N", "Threads for kernels (default: one per core).");
}

RunSetup readRunSetup(const Arguments& arguments, const Model& model) {
    if (!model.contains(model.entry)) {
        fail("the model has no graph to run");
    }
    RunSetup setup;
    setup.seed = arguments.integer("seed", 0).value_or(0);
    setup.widen = arguments.has("widen");
    setup.threads = static_cast<int>(std::min<std::int64_t>(arguments.integer("threads", 1).value_or(0), 1024));
    setup.memory = arguments.has("memory") ? parseByteCount(*arguments.text("memory")) : 0;
    for (const std::string& path : arguments.all("weights")) {
        for (NamedDatum& weight : readTensorFile(path)) {
            setup.weights[weight.name] = std::move(weight.value);
        }
    }
    noteHeldWeights(setup, model);
    for (const std::string& path : arguments.all("inputs")) {
        std::filesystem::is_directory(path) ? readInputFolder(setup, model, path)
                                            : readInputArchive(setup, model, path);
    }
    for (const std::string& option : arguments.all("dim")) {
        readDimension(setup, model, option);
    }
    ImageOptions image{.resize =
                           arguments.has("image-crop") ? ImageOptions::Resize::Crop : ImageOptions::Resize::Stretch};
    image.preset = arguments.text("image-preset").value_or(image.preset);
    for (const std::string& option : arguments.all("input")) {
        readInputOption(setup, model, option, image);
    }
    return setup;
}

void printInventedData(const Model& model, const RunSetup& setup, const RunState& state) {
    std::vector<std::string> generated;
    for (const ValueId input : state.generatedInputs) {
        generated.push_back(model[input].name);
    }
    if (!generated.empty()) {
        fmt::print(stderr, "note: inputs generated from seed {}: {}\n", setup.seed, namesText(generated));
    }
    for (const ValueId input : state.generatedInputs) {
        if (state.status == RunStatus::Failed && model[input].type.isTensor() && !model[input].type.shape) {
            fmt::print(stderr, "note: the shape of '{}' was guessed, since the file has none; give it with --input\n",
                       printable(model[input].name));
        }
    }
    if (!state.madeUpWeights.empty()) {
        fmt::print(stderr, "note: weights that the file leaves out were made up, so the results are too: {}\n",
                   namesText(state.madeUpWeights));
    }
}

} // namespace graphloupe
