#include "app/cli/run_options.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/numeric.h"
#include "core/run/input_sizes.h"
#include "core/workflows/input_binding.h"
#include "core/workflows/suspect_inputs.h"
#include "widgets/debugger/image_input.h"

#include <QRegularExpression>

namespace graphloupe {
namespace {

ValueChoice choiceFor(const std::string& name, const std::string& source, const ImageOptions& image) {
    using Source = ValueChoice::Source;
    if (std::error_code ignored; std::filesystem::exists(source, ignored)) {
        return {.source = isImageFile(source) ? Source::Image : Source::File, .file = source, .image = image};
    }
    static const QRegularExpression literal(
        R"(^\s*([-+\[({"'\d\x{2212}\x{201C}]|\.\d|[\w.]+\(|Parameter containing|(true|false|null|none|nan|inf|infinity)\b))",
        QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression fileName(R"(\.(?![eE][-+]?\d+$)[A-Za-z]\w+$)");
    const QString text = QString::fromStdString(source);
    if (!text.contains(literal) || text.contains(fileName)) {
        fail("--input {}: '{}' is neither a file nor a literal such as [1, 2]", printable(name), source);
    }
    return {.source = Source::Literal, .literal = source};
}

/// A name may itself hold `=`, so each one is tried as the divider.
std::pair<std::string, ValueChoice> parseInputOption(const std::string& option, std::span<const Model* const> models,
                                                     const ImageOptions& image) {
    const std::size_t first = option.find('=');
    if (first == std::string::npos) {
        fail("--input takes NAME=FILE or NAME=LITERAL, not '{}'", option);
    }
    for (std::size_t divider = first; divider != std::string::npos; divider = option.find('=', divider + 1)) {
        const std::string name = option.substr(0, divider);
        if (std::ranges::any_of(models, [&](const Model* model) { return bool(findInput(*model, name)); })) {
            return {name, choiceFor(name, option.substr(divider + 1), image)};
        }
    }
    // Binding refuses the name, and lists those that there are.
    return {option.substr(0, first), {}};
}

std::pair<std::string, std::int64_t> parseDimension(const std::string& option) {
    const std::size_t divider = option.rfind('=');
    const auto size = divider == std::string::npos ? std::nullopt : parseInt(option.substr(divider + 1));
    if (!size || *size < 0) {
        fail("--dim takes NAME=SIZE, with a whole number from 0, not '{}'", option);
    }
    return {option.substr(0, divider), *size};
}

ImageOptions imageOptions(const Arguments& arguments) {
    ImageOptions image{.resize =
                           arguments.has("image-crop") ? ImageOptions::Resize::Crop : ImageOptions::Resize::Stretch};
    image.preset = arguments.text("image-preset").value_or(image.preset);
    return image;
}

} // namespace

void declareTolerances(Arguments& arguments) {
    arguments.addOption({"rtol"}, "R",
                        "Relative tolerance (default: 1e-3, and without --atol what rounding explains).");
    arguments.addOption({"atol"}, "A", "Absolute tolerance (default: 1e-5).");
}

void readTolerances(const Arguments& arguments, NumericOptions& options) {
    options.tolerance = givenTolerance(arguments.number("rtol"), arguments.number("atol"));
}

QString backEndNames() {
    QStringList names;
    for (const BackEnd& backEnd : allBackEnds()) {
        if (!backEnd.isRecording) {
            names << QString::fromUtf8(backEnd.name);
        }
    }
    return names.join(", ");
}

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
    arguments.addOption({"input"}, "NAME=X", "An input: a tensor file, an image or a literal. May be repeated.");
    arguments.addOption({"image-preset"}, "NAME",
                        "Levels of images: unit (0 to 1, the default), signed, bytes, imagenet, clip or caffe.");
    arguments.addFlag("image-crop", "Crop images to the input's proportions instead of stretching them.");
    arguments.addOption({"inputs"}, "PATH",
                        "Inputs by name or in order from a tensor file, or a folder of ONNX's input_N.pb.");
    arguments.addOption({"weights"}, "FILE", "Weights that the model leaves out: .pt, .npz, .safetensors or .ckpt.");
    arguments.addOption({"dim"}, "NAME=SIZE", "The size of a symbolic dimension in generated inputs. May be repeated.");
    arguments.addOption({"seed"}, "N", "For generated inputs, random weights and random operators (default: 0).");
    arguments.addFlag("widen", "Keep float16 as float32 between nodes, as ONNX Runtime does in a whole model.");
    arguments.addOption({"memory"}, "SIZE", "How much of the values to keep, such as 2G (default: a quarter of RAM).");
    arguments.addOption({"threads"}, "N", "Threads for kernels (default: one per core).");
}

std::vector<RunSetup> readRunSetups(const Arguments& arguments, std::span<const Model* const> models) {
    GivenInputs given;
    RunSetup& settings = given.settings;
    settings.seed = arguments.integer("seed", 0).value_or(0);
    settings.widen = arguments.has("widen");
    settings.threads = static_cast<int>(std::min<std::int64_t>(arguments.integer("threads", 1).value_or(0), 1024));
    settings.memory = arguments.has("memory") ? parseByteCount(*arguments.text("memory")) : 0;
    for (const std::string& option : arguments.all("dim")) {
        const auto [name, size] = parseDimension(option);
        settings.dims[name] = size;
    }
    std::ranges::copy(arguments.all("weights"), std::back_inserter(given.weights));
    for (const std::string& path : arguments.all("inputs")) {
        if (samplesIn(path, isImageFile).empty()) {
            given.collections.emplace_back(path);
        } else if (models.size() == 1) {
            fail("{} is a folder of samples, which only compare and edit take; give one of them", path);
        }
    }
    for (const std::string& option : arguments.all("input")) {
        given.single.push_back(parseInputOption(option, models, imageOptions(arguments)));
    }
    BoundInputs bound = bindInputs(models, given, readImageInput);
    for (const std::string& note : bound.notes) {
        fmt::print(stderr, "note: {}\n", note);
    }
    return std::move(bound.setups);
}

Samples readSamples(const Arguments& arguments) {
    Samples samples{.isImage = isImageFile, .readImage = readImageInput, .image = imageOptions(arguments)};
    for (const std::string& path : arguments.all("inputs")) {
        std::ranges::move(samplesIn(path, isImageFile), std::back_inserter(samples.files));
    }
    const std::int64_t usual = std::max<std::int64_t>(std::ssize(samples.files), 1);
    samples.count = std::min<std::int64_t>(arguments.integer("samples", 1).value_or(usual), UINT32_MAX);
    return samples;
}

RunSetup readRunSetup(const Arguments& arguments, const Model& model) {
    return readRunSetups(arguments, std::array{&model}).front();
}

void printInventedData(const Model& model, const RunSetup& setup, const RunState& state) {
    std::vector<std::string> generated;
    std::vector<std::string> sampled;
    for (const ValueId input : state.generatedInputs) {
        (takesSample(model, input, setup) ? sampled : generated).push_back(model[input].name);
    }
    if (!sampled.empty()) {
        fmt::print(stderr, "note: inputs taken from the model's own samples: {}\n", namesText(sampled));
    }
    if (!generated.empty()) {
        fmt::print(stderr, "note: inputs generated from seed {}: {}\n", setup.seed, namesText(generated));
    }
    if (const std::string suspects = generated.empty() ? "" : suspectInputsText(model, state); !suspects.empty()) {
        fmt::print(stderr, "note: {}; give real data with --input{}\n", suspects,
                   symbolicDimensions(model).empty() ? "" : ", or other sizes with --dim");
    }
    for (const ValueId input : state.generatedInputs) {
        if (state.status == RunStatus::Failed && model[input].type.isTensor() && !model[input].type.shape) {
            fmt::print(stderr, "note: the shape of '{}' was guessed, since the file has none; give it with --input\n",
                       printable(model[input].name));
        }
    }
    if (!state.madeUpWeights.empty()) {
        fmt::print(stderr,
                   "note: the file has no data for these weights, so random weights were used and the results mean "
                   "nothing: {}\n",
                   namesText(state.madeUpWeights));
    }
}

} // namespace graphloupe
