#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/run_options.h"
#include "app/cli/run_report.h"
#include "app/cli/value_output.h"
#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/back_end.h"
#include "core/ir/lookup.h"
#include "core/run/blocking_run.h"
#include "core/workflows/profile/chrome_trace.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

void declareArguments(Arguments& arguments) {
    declareModelSource(arguments);
    declareRunInputs(arguments);
    arguments.addOption({"backend"}, "NAME", "What runs it: " + backEndNames() + ". The first is the default.");
    arguments.addOption({"disable-optimizer"}, "NAME", "One of the back end's optimisers. May be repeated.");
    arguments.addOption({"until"}, "VALUE", "Stop once this value, or the node of this name, is computed.");
    arguments.addOption({"graph"}, "NAME", "The graph in which to look for --until (default: the entry first).");
    arguments.addOption({"break-on"}, "nan|inf", "Stop at the first node that makes one. May be repeated.");
    arguments.addFlag("all", "Report and save every value that the entry graph computed.");
    arguments.addOption({"save"}, "OUT.npz|FOLDER/", "Write the outputs: by name, or as ONNX's output_N.pb.");
    arguments.addFlag("profile", "Report the time by operator, group and node, and the peak memory.");
    arguments.addOption({"trace"}, "OUT.json",
                        "Write the profile as a Chrome trace, for Perfetto or chrome://tracing.");
    arguments.addFlag("json", "Print the result as JSON.");
}

std::vector<Breakpoint> readBreakpoints(const Arguments& arguments) {
    std::vector<Breakpoint> breakpoints;
    for (const std::string& word : arguments.all("break-on")) {
        if (word != "nan" && word != "inf") {
            fail("--break-on takes nan or inf, not '{}'", word);
        }
        breakpoints.push_back({word == "nan" ? Breakpoint::Kind::Nan : Breakpoint::Kind::Inf});
    }
    return breakpoints;
}

/// An input or a weight has no node, and is there from the start.
struct Target {
    NodeId node;
    std::vector<ValueId> values;
};

Target findTarget(const Model& model, const std::string& name, const std::optional<std::string>& graph) {
    const GraphId within = graph ? findGraph(model, *graph) : GraphId();
    try {
        const ValueId value = findValue(model, name, within);
        return {model[value].producer, {value}};
    } catch (const Error&) {
        const NodeId node = findNode(model, name, within);
        return {node, model[node].outputs};
    }
}

/// Those of `values` that the run has got to.
std::vector<ReportedValue> existing(BlockingRun& run, const std::vector<ValueId>& values, bool asOutputs = false) {
    std::vector<ReportedValue> found;
    std::vector<ValueSummary> summaries = run.summarize(values, asOutputs);
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (summaries[index].exists) {
            found.push_back({values[index], index, std::move(summaries[index])});
        }
    }
    return found;
}

std::vector<ValueId> results(const Model& model, GraphId graph) {
    std::vector<ValueId> values = definedValues(model, graph);
    std::erase_if(values, [&](ValueId value) { return !model[value].producer; });
    return values;
}

/// One by one, since a weight that cannot be read may be the very reason that the node failed.
std::vector<ReportedValue> operandsOf(BlockingRun& run, const Node& node) {
    std::vector<ReportedValue> operands;
    for (const ValueId input : node.inputs) {
        try {
            std::ranges::move(existing(run, {input}, true), std::back_inserter(operands));
        } catch (const Error&) {
            continue;
        }
    }
    return operands;
}

void collectValues(BlockingRun& run, const Model& model, const Target& target, bool all, RunReport& report) {
    const RunState& state = report.state;
    report.inputs = existing(run, state.generatedInputs);
    report.outputs = existing(run, model[model.entry].outputs, true);
    std::vector<ValueId> wanted = all ? results(model, model.entry) : std::vector<ValueId>();
    if (state.status == RunStatus::Paused) {
        for (const ValueId value :
             state.reason == RunState::Reason::Target ? target.values : std::vector{state.value}) {
            if (std::ranges::find(wanted, value) == wanted.end()) {
                wanted.push_back(value);
            }
        }
    }
    report.values = existing(run, wanted);
    if (state.node) {
        report.operands = operandsOf(run, model[state.node]);
    }
}

RunReport stepThrough(const Arguments& arguments, const Snapshot& model, const RunSetup& setup,
                      std::optional<ValueOutput>& destination) {
    const std::vector<Breakpoint> breakpoints = readBreakpoints(arguments);
    const std::optional<std::string> until = arguments.text("until");
    const Target target = until ? findTarget(*model, *until, arguments.text("graph")) : Target();

    BlockingRun run(model, setup);
    RunReport report{.seed = setup.seed};
    report.state = target.node ? run.runThrough(target.node, breakpoints)
                   : until     ? run.start()
                               : run.resume(breakpoints);
    // Without marks, the run never began, or the model has no nodes.
    if (!report.state.marks.empty() || report.state.status == RunStatus::Finished) {
        collectValues(run, *model, target, arguments.has("all"), report);
        if (arguments.has("profile") || arguments.has("trace")) {
            report.profile = run.measure({.withSteps = arguments.has("trace")});
        }
    }
    if (until && report.state.status == RunStatus::Finished && target.node) {
        fmt::print(stderr, "note: the run never got to '{}'\n", printable(*until));
    }
    if (destination) {
        destination->write(std::bind_front(&BlockingRun::fetch, &run), *model, report);
    }
    return report;
}

std::vector<std::string> readDisabledOptimizers(const Arguments& arguments, const BackEnd& backEnd) {
    std::vector<std::string> names = arguments.all("disable-optimizer");
    for (const std::string& name : names) {
        if (std::ranges::count(backEnd.optimizers, name) == 0) {
            fail("the back end {} has no optimiser '{}'{}{}", backEnd.name, printable(name),
                 backEnd.optimizers.empty() ? "" : ", only ", fmt::join(backEnd.optimizers, ", "));
        }
    }
    return names;
}

ValueSummary summaryOf(const Datum& datum, bool isMadeUp, std::string_view kernel) {
    return {.exists = true,
            .madeUp = isMadeUp,
            .type = datum.type(),
            .text = datumText(datum),
            .statistics = computeStatistics(datum),
            .kernel = std::string(kernel)};
}

RunReport runWhole(const Arguments& arguments, const BackEnd& backEnd, const Model& model, RunSetup setup,
                   std::optional<ValueOutput>& destination) {
    for (const char* option : {"until", "break-on", "all", "profile", "trace"}) {
        if (arguments.has(option)) {
            fail("--{} needs the values within the model, and the back end {} gives only the outputs", option,
                 backEnd.name);
        }
    }
    RunReport report{.seed = setup.seed};
    const RunSetup given = setup;
    for (const ValueId input : dataInputs(model)) {
        if (!givenInput(model, input, given)) {
            const Datum& datum = setup.inputs[model[input].name] = generateInput(model, input, given);
            report.inputs.push_back({input, report.inputs.size(), summaryOf(datum, false, {})});
            report.state.generatedInputs.push_back(input);
        }
    }
    const BackEndOutputs run = runOrCrashOn(backEnd, model, setup);
    report.state.status = run.outcome.finished ? RunStatus::Finished : RunStatus::Failed;
    report.state.node = run.outcome.node;
    report.state.message = run.outcome.message;
    report.state.madeUpWeights = run.outcome.madeUpWeights;
    std::map<ValueId, Datum> outputs;
    for (std::size_t index = 0; index < run.outputs.size(); ++index) {
        const ValueId output = model[model.entry].outputs.at(index);
        outputs[output] = run.outputs[index];
        report.outputs.push_back(
            {output, index, summaryOf(run.outputs[index], !run.outcome.madeUpWeights.empty(), backEnd.name)});
    }
    if (destination) {
        destination->write([&](ValueId value, bool) { return outputs.at(value); }, model, report);
    }
    return report;
}

std::filesystem::path checkedTracePath(const std::string& path, const Model& model) {
    if (!QString::fromStdString(path).endsWith(".json", Qt::CaseInsensitive)) {
        fail("--trace takes a file that ends in .json, not '{}'", path);
    }
    if (std::error_code missing; std::filesystem::equivalent(path, model.path, missing)) {
        fail("--trace would replace the model {}; choose another name", path);
    }
    return path;
}

} // namespace

ExitStatus runCommand(Arguments& arguments) {
    declareArguments(arguments);
    arguments.parse();
    const auto model = std::make_shared<const Model>(openModelSource(arguments));
    RunSetup setup = readRunSetup(arguments, *model);
    const BackEnd& backEnd = backEndFor(*model, arguments.text("backend").value_or(""));
    setup.disabledOptimizers = readDisabledOptimizers(arguments, backEnd);
    std::optional<ValueOutput> destination;
    if (const auto path = arguments.text("save")) {
        destination.emplace(*path);
    }
    const std::optional<std::string> tracePath = arguments.text("trace");
    std::optional<AtomicFile> trace;
    if (tracePath) {
        trace.emplace(checkedTracePath(*tracePath, *model));
    }
    RunReport report = &backEnd == allBackEnds().data() ? stepThrough(arguments, model, setup, destination)
                                                        : runWhole(arguments, backEnd, *model, setup, destination);
    if (trace && report.profile && (report.state.status != RunStatus::Failed || mayWriteAfterFailure(*tracePath))) {
        writeChromeTrace(*trace, *model, *report.profile);
        trace->commit();
    }
    if (!arguments.has("profile")) {
        report.profile.reset();
    }
    for (const Diagnostic& diagnostic : model->diagnostics) {
        if (diagnostic.kind == Diagnostic::Kind::CutOff) {
            printDiagnostics(*model, {&diagnostic, 1});
        }
    }
    printInventedData(*model, setup, report.state);
    if (arguments.has("json")) {
        printRunJson(*model, report);
    } else {
        printRunText(*model, report);
    }

    const RunState& state = report.state;
    if (state.status == RunStatus::Failed || (state.status == RunStatus::Paused && state.breakpoint >= 0)) {
        fmt::print(stderr, "graphloupe: {}{}{}\n", statusWord(state), state.node ? " at " : ": ",
                   stopText(*model, state));
        return ExitStatus::ModelAtFault;
    }
    return ExitStatus::Fine;
}

} // namespace graphloupe
