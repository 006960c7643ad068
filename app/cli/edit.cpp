#include "core/edit/edit.h"

#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/model_target.h"
#include "app/cli/run_options.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/edit/command_text.h"
#include "core/edit/pass.h"
#include "core/formats/save.h"
#include "core/workflows/rewrite/rewrite.h"
#include "core/workflows/save_review.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

std::vector<Edit> commandedEdits(const Arguments& arguments) {
    std::vector<Edit> edits;
    for (const std::string& command : arguments.all("do")) {
        try {
            edits.push_back(parseEditCommand(command));
        } catch (const Error& error) {
            fail("--do '{}': {}", printable(command), error.what());
        }
    }
    return edits;
}

/// `script` is empty where the edits come from `--do`.
EditResult applyGivenEdits(const Model& model, const Arguments& arguments, const std::filesystem::path& script,
                           const EditContext& context) {
    const std::string text = script.empty()  ? ""
                             : script == "-" ? decodeText(readStandardInput())
                                             : readTextFile(script);
    try {
        return applyEditsWithEffects(model, script.empty() ? commandedEdits(arguments) : parseEditScript(text),
                                     context);
    } catch (const Error& error) {
        fail("{}{}; nothing was written", script.empty() ? "" : script.string() + ": ", error.what());
    }
}

std::vector<RunSetup> samplesFor(const Model& model, const Arguments& arguments) {
    constexpr std::uint32_t mostSamples = 10'000;
    const Samples samples = readSamples(arguments);
    if (samples.count > mostSamples) {
        fail("edit takes at most {} samples; choose fewer with --samples", mostSamples);
    }
    // The model stands for both of its versions.
    const RunSetup base = readRunSetups(arguments, std::array{&model, &model}).front();
    return sampleSetups(std::make_shared<const Model>(model), base, samples);
}

/// False where the pass has broken its promise.
bool printPassReport(const PassReport& report) {
    const std::string name = fmt::format("edit {} ({})", report.position + 1, report.pass->name);
    if (!report.breaksPromise()) {
        fmt::print("{}: {}.\n", name,
                   report.changes.empty() ? "Nothing changed" : fmt::to_string(fmt::join(report.changes, ". ")));
    }
    if (!report.verification) {
        return true;
    }
    const Verification& verification = *report.verification;
    if (verification.verdict == Verification::Verdict::Matches) {
        fmt::print("  {}\n", verification.text);
        for (const std::string& note : verification.notes) {
            fmt::print("  Note: {}.\n", note);
        }
    } else if (report.breaksPromise()) {
        fmt::print(stderr, "error: {}: {} Nothing was written; --no-verify writes it.\n", name, verification.text);
    } else {
        fmt::print(stderr, "warning: {}: {}\n", name, verification.text);
    }
    return !report.breaksPromise();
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
    arguments.addOption({"do"}, "'OP KEY=VALUE ...'", "One edit, in place of a script. May be repeated.");
    declareModelTarget(arguments);
    arguments.addFlag("no-verify", "Write the result of a pass without comparing it with the model before.");
    arguments.addFlag("force", "Write OUT even if the edits have made a valid model invalid.");
    declareRunInputs(arguments);
    arguments.addOption({"samples"}, "N", "How many samples to run: of the folder in --inputs, or generated.");
    arguments.addHelp(passesHelp());
    arguments.parse();
    const std::filesystem::path script = arguments.text("script").value_or("");
    if (script.empty() != arguments.has("do")) {
        fail("give the edits with either --script or --do");
    }
    const Model model = openModelSource(arguments);
    const Format format = targetFormat(arguments, model);
    requireSavable(model, format);
    const EditContext context = runningContext(script.parent_path(), samplesFor(model, arguments));
    const EditResult result = applyGivenEdits(model, arguments, script, context);
    const Model& edited = result.model;
    requireSourceSurvives(model, arguments.required("output"));
    SaveReview review = reviewSave(model, edited, !result.effects.renumbers, format);
    if (review.breaksModel && !arguments.has("force")) {
        printDiagnostics(edited, review.newProblems);
        fmt::print(stderr, "graphloupe: the edits make the model invalid, so nothing was written; --force writes it\n");
        return ExitStatus::ModelAtFault;
    }
    if (!std::ranges::all_of(reportPasses(result.passes, context, !arguments.has("no-verify")), printPassReport)) {
        return ExitStatus::ModelAtFault;
    }
    for (const std::string& note : result.effects.notes) {
        fmt::print(stderr, "note: {}\n", note);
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
