#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/recorded_sides.h"
#include "app/cli/run_options.h"
#include "app/cli/value_output.h"
#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/diagnose.h"
#include "core/compare/recorded_side.h"
#include "core/compare/report.h"
#include "core/compare/shared_inputs.h"
#include "core/ir/lookup.h"

#include <fmt/ranges.h>

#include <cmath>
#include <future>
#include <ranges>
#include <set>

namespace graphloupe {
namespace {

void declareCompareOptions(Arguments& arguments) {
    declareModelSource(arguments, "A", "-a");
    declareModelSource(arguments, "B", "-b");
    arguments.makeLastPositionalOptional();
    arguments.addFlag("run", "Run both on the same inputs; then only the numbers decide.");
    arguments.addFlag("isolate", "Feed each node with the other model's values, so that errors are not inherited.");
    arguments.addFlag("outputs-only", "Run both, and let only their outputs decide.");
    arguments.addFlag("rank", "Run both, and list the layers by what each one's error costs at the outputs.");
    arguments.addOption({"samples"}, "N", "Run both on N generated inputs, or on the first N of a folder in --inputs.");
    arguments.addOption({"backend-a"}, "NAME", "What runs A: " + backEndNames() + ". The first is the default.");
    arguments.addOption({"backend-b"}, "NAME", "The same for B. Either implies --run.");
    declareTolerances(arguments);
    arguments.addOption({"map-input"}, "A=B", "An input of A and the matching input of B. May be repeated.");
    arguments.addOption({"pair"}, "A=B", "Values that should be equal; =B leaves B's unpaired. May be repeated.");
    declareRunInputs(arguments);
    arguments.addFlag("json", "Print JSON.");
    arguments.addOption({"csv"}, "OUT.csv", "Write the pairs of values, or without --run the changes.");
}

InputMapping namePairs(const Arguments& arguments, const QString& option) {
    InputMapping pairs;
    for (const std::string& text : arguments.all(option)) {
        const std::size_t divider = text.find('=');
        if (divider == std::string::npos) {
            fail("--{} takes NAME_IN_A=NAME_IN_B, not '{}'", option.toStdString(), text);
        }
        pairs.emplace_back(text.substr(0, divider), text.substr(divider + 1));
    }
    return pairs;
}

SharedRun runOrAdvise(const Arguments& arguments, const ComparedModel& a, const ComparedModel& b,
                      const Matching& matching, const NumericOptions& options) {
    try {
        return compareOnSamples(a, b, namePairs(arguments, "map-input"), matching, options, readSamples(arguments));
    } catch (const InputMismatch& error) {
        fail("{}\nPair inputs with --map-input A=B, and give values with --input.", error.what());
    }
}

ComparedSides withSetups(const Arguments& arguments, const Snapshot& a, const Snapshot& b) {
    const std::vector<RunSetup> setups = readRunSetups(arguments, std::array{a.get(), b.get()});
    return {{a, setups[0], arguments.text("backend-a").value_or("")},
            {b, setups[1], arguments.text("backend-b").value_or("")}};
}

NumericComparison runBoth(const Arguments& arguments, const ComparedSides& sides, const Matching& matching) {
    const Snapshot& a = sides.first.model;
    const Snapshot& b = sides.second.model;
    NumericOptions options{.isolated = arguments.has("isolate"),
                           .outputsOnly = arguments.has("outputs-only"),
                           .ranks = arguments.has("rank")};
    readTolerances(arguments, options);
    for (const auto& [inA, inB] : namePairs(arguments, "pair")) {
        options.corrections.emplace_back(inA.empty() ? ValueId() : findValue(*a, inA), findValue(*b, inB));
    }
    SharedRun run = runOrAdvise(arguments, sides.first, sides.second, matching, options);
    diagnoseBackEnd(run.a, run.b, matching, options, run.numbers);
    RunState invented;
    const std::set<std::string> generated(run.generatedInputs.begin(), run.generatedInputs.end());
    std::ranges::copy_if((*a)[a->entry].inputs, std::back_inserter(invented.generatedInputs),
                         [&](ValueId input) { return generated.contains((*a)[input].name); });
    invented.madeUpWeights =
        run.numbers.a.madeUpWeights.empty() ? run.numbers.b.madeUpWeights : run.numbers.a.madeUpWeights;
    // Where only one side fails, the inputs are fit for the other.
    if (!run.numbers.a.finished && !run.numbers.b.finished) {
        invented.status = RunStatus::Failed;
        invented.node = run.numbers.a.node;
        invented.message = run.numbers.a.message;
    }
    printInventedData(*a, run.a.setup, invented);
    if (!run.trial.empty()) {
        fmt::print(stderr, "note: the usual inputs gave only NaNs or empty outputs, so these are {}\n", run.trial);
    }
    return run.numbers;
}

void printChanges(const std::vector<Change>& changes, std::size_t limit) {
    for (const Change& change : std::span(changes).first(std::min(limit, changes.size()))) {
        fmt::print("{:<8} {} ({}){}\n", changeKindName(change.kind), printable(change.label), printable(change.op),
                   change.kind == Change::Kind::Changed ? ": " + change.what : "");
    }
    const auto count = [&](Change::Kind kind) { return std::ranges::count(changes, kind, &Change::kind); };
    fmt::print("{} added, {} removed, {} changed\n", count(Change::Kind::Added), count(Change::Kind::Removed),
               count(Change::Kind::Changed));
}

void printPair(std::string_view title, const ComparisonReport& report, const ValuePair& pair) {
    fmt::print("{}: {} / {} (paired by {})\n  {}\n", title, printable(report.a[pair.a].name),
               printable(report.b[pair.b].name), evidenceName(pair.evidence), errorText(pair.error));
    if (!report.numbers->samples.empty() && !pair.diverges() && !pair.error.isExact()) {
        fmt::print("  {}; SNR {:.1f} dB over all\n", report.occasionOf(pair), pair.meanSnr);
    }
}

void printRanking(const ComparisonReport& report, const Ranking& ranking) {
    constexpr std::size_t mostShown = 20;
    constexpr double longestBar = 30;
    fmt::print("layers by the output error that each causes:{}\n", ranking.layers.empty() ? " none makes any" : "");
    for (const LayerCost& layer : ranking.layers | std::views::take(mostShown)) {
        const double share = std::isinf(layer.cost) ? 1 : layer.cost > 0 ? layer.cost / ranking.layers[0].cost : 0;
        const NodeId node = report.b[layer.pair.b].producer;
        fmt::print("  {:>8.3g}%  {:<30}  {}{}\n", 100 * layer.cost, std::string(std::lround(share * longestBar), '#'),
                   printable(report.a[layer.pair.a].name),
                   node ? printable(fmt::format(", at {} ({})", nodeLabel(report.b, node), report.b[node].op)) : "");
    }
    if (ranking.layers.size() > mostShown) {
        fmt::print("  and {} more, which --json and --csv list\n", ranking.layers.size() - mostShown);
    }
    if (ranking.unranked > 0) {
        fmt::print("  {} layers with smaller errors of their own were not ranked\n", ranking.unranked);
    }
}

void printNumbers(const ComparisonReport& report) {
    const NumericComparison& numbers = *report.numbers;
    fmt::print("pairs of values: {} ({} diverging, {} doubtful); unpaired: {} in A, {} in B\n", numbers.pairs.size(),
               std::ranges::count_if(numbers.pairs, &ValuePair::diverges),
               std::ranges::count_if(numbers.pairs, &ValuePair::isDoubtful), numbers.a.unpairedValues,
               numbers.b.unpairedValues);
    const std::vector<ValueId>& outputs = report.b[report.b.entry].outputs;
    for (const ValuePair& pair : numbers.pairs) {
        if (std::ranges::find(outputs, pair.b) != outputs.end()) {
            printPair("output", report, pair);
        }
    }
    for (const std::string& note : report.outputNotes()) {
        fmt::print("{}\n", note);
    }
    for (const std::string& failure : report.failures()) {
        fmt::print(stderr, "{}\n", failure);
    }
    if (numbers.ranking) {
        printRanking(report, *numbers.ranking);
    }
    if (const ValuePair* first = numbers.firstDivergence()) {
        printPair("first divergence, " + report.placeOf(*first), report, *first);
        if (const std::string fault = faultText(first->fault); !fault.empty()) {
            fmt::print("  {}\n", fault);
        }
    } else if (!report.failures().empty()) {
        fmt::print("no divergence as far as both ran\n");
    } else if (numbers.showsDifference()) {
        fmt::print("the outputs differ\n");
    } else if (!report.differs()) {
        fmt::print("no divergence{}\n", numbers.isByPrecision ? " beyond what rounding explains" : "");
    }
    for (const std::string& note : report.backEndNotes()) {
        fmt::print("{}\n", note);
    }
}

/// One model serves as both where B is the same file, or left out.
std::pair<Snapshot, Snapshot> openBothSides(const Arguments& arguments) {
    const bool hasB = arguments.positionalCount() > 1;
    const bool picksAlike =
        arguments.text("dump-a") == arguments.text("dump-b") && arguments.text("entry-a") == arguments.text("entry-b");
    if (!hasB && picksAlike && !arguments.has("backend-a") && !arguments.has("backend-b")) {
        fail("B is missing. Give a second file, or compare this one with itself on a back end with --backend-b.");
    }
    const auto open = [&](int position, const QString& suffix) {
        return std::make_shared<const Model>(openModelSource(arguments, position, suffix));
    };
    const bool isOneModel = picksAlike && (!hasB || arguments.positional(0) == arguments.positional(1));
    auto openingB = std::async(std::launch::async, [&] { return isOneModel ? nullptr : open(hasB ? 1 : 0, "-b"); });
    const Snapshot a = open(0, "-a");
    const Snapshot b = openingB.get();
    printDiagnostics(*a, a->diagnostics);
    if (b) {
        printDiagnostics(*b, b->diagnostics);
    }
    return {a, b ? b : a};
}

} // namespace

ExitStatus compareCommand(Arguments& arguments) {
    declareCompareOptions(arguments);
    arguments.parse();
    const bool runs =
        std::ranges::any_of(std::array{"run", "isolate", "outputs-only", "rank", "samples", "backend-a", "backend-b"},
                            [&](const char* option) { return arguments.has(option); });
    const std::optional<ComparedSides> recorded = openRecordedSides(arguments, namePairs(arguments, "pair"));
    Snapshot a;
    Snapshot b;
    std::tie(a, b) = recorded ? std::pair(recorded->first.model, recorded->second.model) : openBothSides(arguments);
    const Matching matching = recorded ? matchSides(recorded->first, recorded->second) : matchModels(*a, *b);
    auto findingChanges = std::async(std::launch::async,
                                     [&] { return recorded ? std::vector<Change>() : findChanges(*a, *b, matching); });
    const auto numbers =
        recorded || runs
            ? std::optional(runBoth(arguments, recorded ? *recorded : withSetups(arguments, a, b), matching))
            : std::nullopt;
    const std::vector<Change> changes = findingChanges.get();
    const ComparisonReport report{*a, *b, changes, numbers ? &*numbers : nullptr};
    if (arguments.has("csv") && (report.failures().empty() || mayWriteAfterFailure(arguments.required("csv")))) {
        writeFileAtomically(arguments.required("csv"), report.csv());
    }
    if (arguments.has("json")) {
        fmt::print("{}\n", report.json());
    } else if (numbers) {
        // Across formats nearly every node is a change, which would bury the numbers.
        if (!recorded) {
            printChanges(changes, changes.size() <= 20 ? changes.size() : 0);
        }
        printNumbers(report);
    } else {
        printChanges(changes, changes.size());
    }
    if (report.verdict() == ComparisonReport::Verdict::NothingShown) {
        fmt::print(arguments.has("json") ? stderr : stdout, "nothing could be compared: {}\n",
                   fmt::join(report.doubts(), "; "));
    }
    return report.differs() ? ExitStatus::ModelAtFault : ExitStatus::Fine;
}

} // namespace graphloupe
