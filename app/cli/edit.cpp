#include "core/edit/edit.h"

#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/model_target.h"
#include "core/base/error.h"
#include "core/base/text_file.h"
#include "core/edit/pass.h"
#include "core/formats/save.h"
#include "core/run/blocking_run.h"
#include "core/workflows/save_review.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

EditResult applyScript(const Model& model, const std::filesystem::path& script) {
    const std::string text = script == "-" ? decodeText(readStandardInput()) : readTextFile(script);
    try {
        return applyEditsWithEffects(model, parseEditScript(text),
                                     {script.parent_path(), [](const Snapshot& constants, Progress& progress) {
                                          return runModel(constants, {}, progress);
                                      }});
    } catch (const Error& error) {
        fail("{}: {}; nothing was written", script.string(), error.what());
    }
}

std::string passesHelp() {
    std::string help = "Passes, as the \"op\" of an edit, with their keys:\n";
    for (const Pass& pass : allPasses()) {
        help += fmt::format("  {:<19} {}\n", pass.name, pass.summary);
        for (const PassOption& option : pass.options) {
            const std::string choices =
                option.choices.empty() ? "" : fmt::format(" One of {}.", fmt::join(option.choices, ", "));
            const std::string fallback =
                option.fallback.isNone() ? "" : fmt::format(" Default: {}.", datumText(option.fallback));
            help += fmt::format("    {:<17} {}{}{}\n", option.key, option.help, choices, fallback);
        }
    }
    return help;
}

} // namespace

ExitStatus editCommand(Arguments& arguments) {
    declareModelSource(arguments);
    arguments.addOption({"script"}, "EDITS.json", "The edits, applied whole or not at all; - for standard input.");
    declareModelTarget(arguments);
    arguments.addFlag("force", "Write OUT even if the edits have made a valid model invalid.");
    arguments.addHelp(passesHelp());
    arguments.parse();
    const std::string script = arguments.required("script");
    const Model model = openModelSource(arguments);
    const Format format = targetFormat(arguments, model);
    requireSavable(model, format);
    const EditResult result = applyScript(model, script);
    const Model& edited = result.model;
    requireSourceSurvives(model, arguments.required("output"));
    SaveReview review = reviewSave(model, edited, !result.effects.renumbers, format);
    if (review.breaksModel && !arguments.has("force")) {
        printDiagnostics(edited, review.newProblems);
        fmt::print(stderr, "graphloupe: the edits make the model invalid, so nothing was written; --force writes it\n");
        return ExitStatus::ModelAtFault;
    }
    printDiagnostics(edited, edited.diagnostics);
    for (Diagnostic& problem : review.newProblems) {
        problem.severity = std::min(problem.severity, Severity::Warning);
    }
    std::erase_if(review.newProblems,
                  [&](const Diagnostic& problem) { return std::ranges::count(edited.diagnostics, problem) > 0; });
    printDiagnostics(edited, review.newProblems);
    printLosses(review.losses);
    reportUnusedData(arguments, edited, saveModel(edited, arguments.required("output"), format));
    return ExitStatus::Fine;
}

} // namespace graphloupe
