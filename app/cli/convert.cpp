#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/model_target.h"
#include "app/cli/run_options.h"
#include "core/workflows/conversion.h"

#include <fmt/ranges.h>

namespace graphloupe {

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
    ConversionRequest request{
        arguments.required("output"), format, {}, arguments.has("make-up-weights"), arguments.has("verify")};
    if (needsExport(model, format) || request.verifies || arguments.has("weights")) {
        request.setup = readRunSetup(arguments, model);
    }
    if (!needsExport(model, format)) {
        requireSavable(model, format);
    }
    const ConversionOutcome outcome = convertModel(model, request);
    for (const std::string& note : outcome.notes) {
        fmt::print(stderr, "note: {}\n", note);
    }
    printLosses(outcome.losses);
    reportUnusedData(arguments, model, outcome.unusedData);
    if (const std::string error = outcome.refusal + outcome.whyUnverified; !error.empty()) {
        fmt::print(stderr, "error: {}\n", error);
        return ExitStatus::ModelAtFault;
    }
    if (!outcome.verification) {
        return ExitStatus::Fine;
    }
    if (const std::vector<std::string>& generated = outcome.verification->generatedInputs; !generated.empty()) {
        fmt::print(stderr, "note: inputs generated from seed {}: {}\n", request.setup.seed, fmt::join(generated, ", "));
    }
    fmt::print("{}\n", verificationText(*outcome.verification));
    return outcome.verification->matches ? ExitStatus::Fine : ExitStatus::ModelAtFault;
}

} // namespace graphloupe
