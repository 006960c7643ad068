#include "core/edit/edit.h"

#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/model_target.h"
#include "core/analysis/check.h"
#include "core/formats/text_file.h"
#include "core/ir/error.h"
#include "core/run/blocking_run.h"

#include <set>

namespace graphloupe {
namespace {

Model applyScript(const Model& model, const std::filesystem::path& script) {
    const std::string text = script == "-" ? decodeText(readStandardInput()) : readTextFile(script);
    try {
        return applyEdits(model, parseEditScript(text),
                          {script.parent_path(), [](const Snapshot& constants, Progress& progress) {
                               return runModel(constants, {}, progress);
                           }});
    } catch (const Error& error) {
        fail("{}: {}; nothing was written", script.string(), error.what());
    }
}

/// An unfinished graph is saved all the same, but not in silence.
void warnOfNewProblems(const Model& before, const Model& after) {
    const InferredShapes shapes = inferShapes(after);
    std::vector<Diagnostic> problems = checkModel(after, shapes);
    if (problems.empty()) {
        return;
    }
    std::set<std::string> known;
    for (const Diagnostic& problem : checkModel(before, inferShapes(before))) {
        known.insert(problem.message);
    }
    std::erase_if(problems, [&](const Diagnostic& problem) { return known.contains(problem.message); });
    for (Diagnostic& problem : problems) {
        problem.severity = std::min(problem.severity, Severity::Warning);
    }
    printDiagnostics(after, problems);
    if (std::ranges::any_of(shapes.conflicts, [](const Diagnostic& conflict) { return bool(conflict.value); })) {
        fmt::print(stderr, "note: end the script with {{\"op\": \"update-shapes\"}} to mend the declared shapes\n");
    }
}

} // namespace

ExitStatus editCommand(Arguments& arguments) {
    declareModelSource(arguments);
    arguments.addOption({"script"}, "EDITS.json", "The edits, applied whole or not at all; - for standard input.");
    declareModelTarget(arguments);
    arguments.parse();
    const std::string script = arguments.required("script");
    const Model model = openModelSource(arguments);
    const Format format = targetFormat(arguments, model);
    const Model edited = applyScript(model, script);
    printDiagnostics(edited, edited.diagnostics);
    warnOfNewProblems(model, edited);
    saveToTarget(arguments, edited, format);
    return ExitStatus::Fine;
}

} // namespace graphloupe
