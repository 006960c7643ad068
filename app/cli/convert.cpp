#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/model_target.h"
#include "app/cli/run_options.h"
#include "core/compare/verification.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/ir/error.h"
#include "core/lower/export.h"
#include "core/lower/weights.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

/// What stops an export is the model's fault, and not that of the arguments.
template <typename Work>
auto orReport(const Work& work) -> std::optional<decltype(work())> {
    try {
        return work();
    } catch (const Error& error) {
        fmt::print(stderr, "error: {}\n", error.what());
        return std::nullopt;
    }
}

Model withStoredWeights(const Model& model, const RunSetup& setup) {
    std::vector<std::string> taken;
    Model result = withGivenWeights(model, setup, taken);
    if (taken.size() < setup.weights.size()) {
        fmt::print(stderr, "note: OUT holds {} of the {} given weights; the model has no gap for the others\n",
                   taken.size(), setup.weights.size());
    }
    return result;
}

/// Of the file as it was written.
ExitStatus verify(const Arguments& arguments, const Model& source, const RunSetup& setup) {
    const Verification verification = verifyExport(source, readModel(arguments.required("output")), setup);
    if (!verification.generatedInputs.empty()) {
        fmt::print(stderr, "note: inputs generated from seed {}: {}\n", setup.seed,
                   fmt::join(verification.generatedInputs, ", "));
    }
    fmt::print("{}\n", verificationText(verification));
    return verification.matches ? ExitStatus::Fine : ExitStatus::ModelAtFault;
}

} // namespace

ExitStatus convertCommand(Arguments& arguments) {
    declareModelSource(arguments);
    declareModelTarget(arguments);
    arguments.addFlag("verify", "Run FILE and OUT on the same inputs, and report the largest difference.");
    arguments.addFlag("make-up-weights", "Export made-up numbers for the weights that FILE leaves out.");
    declareRunInputs(arguments);
    arguments.parse();
    const Model model = openModelSource(arguments);
    const Format format = targetFormat(arguments, model);
    printDiagnostics(model, model.diagnostics);
    const bool isExport = formatInfo(format).family == Family::Onnx && model.family() != Family::Onnx;
    const RunSetup setup =
        isExport || arguments.has("verify") || arguments.has("weights") ? readRunSetup(arguments, model) : RunSetup();
    const std::optional<Model> result =
        isExport ? orReport([&] { return exportToOnnx(model, {setup, arguments.has("make-up-weights")}); })
                 : withStoredWeights(model, setup);
    if (!result) {
        return ExitStatus::ModelAtFault;
    }
    requireSavable(*result, format);
    printLosses(lossesOnSave(*result, format));
    saveToTarget(arguments, *result, format);
    if (!arguments.has("verify")) {
        return ExitStatus::Fine;
    }
    return orReport([&] { return verify(arguments, model, setup); }).value_or(ExitStatus::ModelAtFault);
}

} // namespace graphloupe
