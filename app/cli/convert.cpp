#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/model_target.h"
#include "app/cli/run_options.h"
#include "core/base/error.h"
#include "core/edit/edits.h"
#include "core/formats/save.h"
#include "core/workflows/conversion.h"
#include "core/workflows/opened_axes.h"
#include "core/workflows/rewrite/pass_verification.h"

namespace graphloupe {
namespace {

void printNotes(const std::vector<std::string>& notes) {
    for (const std::string& note : notes) {
        fmt::print(stderr, "note: {}\n", note);
    }
}

/// A model that needs no export is held against its source as after any other pass.
ConversionOutcome saveInOpset(const Model& model, ConversionRequest request, std::int64_t opset) {
    const EditResult converted = applyEditsWithEffects(model, std::array{edits::convertOpset(opset)});
    printNotes(converted.effects.notes);
    std::optional<Verification> verification;
    if (std::exchange(request.verifies, false)) {
        verification = verifyPass(converted.passes.at(0), {&request.setup, 1}, Progress::unwatched());
        if (verification->verdict == Verification::Verdict::Differs) {
            return {.refusal = verification->text + " Nothing was written."};
        }
    }
    ConversionOutcome outcome = convertModel(converted.model, request);
    outcome.verification = std::move(verification);
    return outcome;
}

std::vector<std::string> dimensionNames(const Arguments& arguments) {
    std::vector<std::string> names = arguments.all("dim");
    for (std::string& name : names) {
        name = name.substr(0, name.rfind('='));
    }
    return names;
}

} // namespace

ExitStatus convertCommand(Arguments& arguments) {
    declareModelSource(arguments);
    declareModelTarget(arguments);
    arguments.addFlag("verify",
                      "Fail unless FILE and OUT are shown to give the same results, even if OUT is not an export.");
    arguments.addFlag("no-verify", "Write an export without comparing it with FILE.");
    arguments.addFlag("make-up-weights", "Export random numbers for the weights that FILE does not contain.");
    arguments.addOption({"opset"}, "N", "Write ONNX of this opset, from 7 on. It is verified as an export is.");
    declareRunInputs(arguments);
    arguments.parse();
    if (arguments.has("verify") && arguments.has("no-verify")) {
        fail("--verify and --no-verify cannot be used together");
    }
    const Model source = openModelSource(arguments);
    const Format format = targetFormat(arguments, source);
    const Model model = needsExport(source, format) ? withOpenedAxes(source, dimensionNames(arguments)) : source;
    requireSourceSurvives(model, arguments.required("output"));
    printDiagnostics(model, model.diagnostics);
    const bool isRewritten = needsExport(model, format) || arguments.has("opset");
    const bool verifies = arguments.has("verify") || (isRewritten && !arguments.has("no-verify"));
    ConversionRequest request{arguments.required("output"), format, {}, arguments.has("make-up-weights"), verifies};
    request.opset = arguments.integer("opset", 7);
    if (needsExport(model, format) || request.verifies || arguments.has("weights")) {
        request.setup = readRunSetup(arguments, model);
    }
    if (!needsExport(model, format)) {
        requireSavable(model, format);
    } else if (const std::string objection = objectionToOpening(source, model, request.setup); !objection.empty()) {
        fmt::print(stderr, "error: {}\n", objection);
        return ExitStatus::ModelAtFault;
    }
    const ConversionOutcome outcome = request.opset && !needsExport(model, format)
                                          ? saveInOpset(model, request, *request.opset)
                                          : convertModel(model, request);
    printNotes(outcome.notes);
    printNotes(outcome.verification.value_or(Verification()).notes);
    printLosses(outcome.losses);
    reportUnusedData(arguments, model, outcome.unusedData);
    if (!outcome.refusal.empty()) {
        fmt::print(stderr, "error: {}\n", outcome.refusal);
        return ExitStatus::ModelAtFault;
    }
    if (!outcome.verification) {
        return ExitStatus::Fine;
    }
    const Verification::Verdict verdict = outcome.verification->verdict;
    if (verdict == Verification::Verdict::Matches) {
        fmt::print("{}\n", outcome.verification->text);
        return ExitStatus::Fine;
    }
    fmt::print(stderr, "{}: {}\n", arguments.has("verify") ? "error" : "warning", outcome.verification->text);
    return arguments.has("verify") ? ExitStatus::ModelAtFault : ExitStatus::Fine;
}

} // namespace graphloupe
