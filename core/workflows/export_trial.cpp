#include "core/workflows/export_trial.h"

#include "core/analysis/effects.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/matching.h"
#include "core/compare/numeric.h"
#include "core/ir/dialect.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/lower/builder.h"
#include "core/lower/export.h"
#include "core/run/blocking_run.h"

#include <QThread>

#include <future>

namespace graphloupe {
namespace {

bool takesInput(const Model& exported, const std::string& name) {
    return std::ranges::any_of(exported[exported.entry].inputs, [&](ValueId id) {
        return exported[id].name == name || exported[id].name.starts_with(name + '.');
    });
}

/// Gives the export's input of that name its value, or those of its items theirs.
void passOn(const Datum& datum, const std::string& name, const Model& exported, RunSetup& setup) {
    const std::vector<ValueId>& inputs = exported[exported.entry].inputs;
    const auto input = std::ranges::find(inputs, name, [&](ValueId id) { return exported[id].name; });
    if (input == inputs.end()) {
        for (const auto& [itemName, item] : lower::namedItems(datum, name)) {
            passOn(item.constant(), itemName, exported, setup);
        }
    } else if (const Type& type = exported[*input].type; type.isTensor() && !datum.isTensor()) {
        setup.inputs[name] = lower::Builder().tensor(datum, type.dtype).constant();
    } else {
        setup.inputs[name] = conventionsOf(exported).enforcesInputTypes ? roundedTo(datum, type.dtype) : datum;
    }
}

bool hasValueOf(const Model& model, DType dtype) {
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (model.contains(id) && model[id].type.dtype == dtype) {
            return true;
        }
    }
    return false;
}

/// The default, or more where the model computes in floats that are coarser than that: a runtime rounds to them at
/// other places than the source's kernels do. An export declares only its inputs, weights and outputs.
Tolerance toleranceFor(const Model& source, const Model& exported) {
    const auto computesIn = [&](DType dtype) { return hasValueOf(source, dtype) || hasValueOf(exported, dtype); };
    return computesIn(DType::BFloat16)  ? Tolerance{.relative = 1e-1, .absolute = 1e-2}
           : computesIn(DType::Float16) ? Tolerance{.relative = 2e-2, .absolute = 1e-3}
                                        : Tolerance();
}

ValueSet randomValues(const Model& model) {
    ValueSet random;
    const auto isKnownRandom = [&](ValueId value) { return random.contains(value); };
    for (const NodeId node : executionOrder(model, model.entry).sorted) {
        if (isRandom(model, node) || std::ranges::any_of(dependencies(model, node), isKnownRandom)) {
            random.insert(model[node].outputs.begin(), model[node].outputs.end());
        }
    }
    return random;
}

Sizes sizesOf(const OutputPart& part) {
    return asTensor(part.value).value().sizes;
}

std::string failureText(const Model& model, const RunOutcome& outcome) {
    return stopText(model, {.node = outcome.node, .message = outcome.message});
}

} // namespace

Datum roundedTo(const Datum& datum, DType dtype) {
    const bool rounds =
        datum.isTensor() && datum.tensor().dtype != dtype && isFloat(datum.tensor().dtype) && isFloat(dtype);
    return rounds ? Datum::ofTensor(castTensor(datum.tensor(), dtype)) : datum;
}

ExportTrials::ExportTrials(const Model& source, const Model& exported, const VerificationTerms& terms,
                           Progress& progress)
    : source_(std::make_shared<const Model>(haveSameDialect(source, exported) ? source
                                                                              : withStateOutputs(source, exported))),
      exported_(exported), terms_(terms), progress_(progress), tolerance_(toleranceFor(source, exported)),
      random_(randomValues(exported)) {}

std::vector<OutputPart> ExportTrials::runSource(const RunSetup& setup) const {
    if (!terms_.onlyOn) {
        return outputParts(*source_, runModel(source_, setup, progress_));
    }
    const BackEndOutputs run = runOn(*terms_.onlyOn, *source_, setup, progress_);
    if (!run.outcome.finished) {
        throw Error(failureText(*source_, run.outcome));
    }
    return outputParts(*source_, run.outputs);
}

ExportTrial ExportTrials::prepare(RunSetup setup) const {
    const Model& source = *source_;
    if (terms_.onlyOn && setup.threads == 0) {
        // The two run side by side, and threads that wait for a core slow both.
        setup.threads = std::max(1, QThread::idealThreadCount() / 2);
    }
    RunSetup ofExport{.seed = setup.seed, .widen = setup.widen, .memory = setup.memory, .threads = setup.threads};
    // A format of the same dialect leaves out the weights that the source does.
    if (haveSameDialect(exported_, source)) {
        ofExport.weights = setup.weights;
    }
    const RunSetup given = setup;
    for (const ValueId id : source[source.entry].inputs) {
        const Value& input = source[id];
        if (const Datum* datum = givenInput(source, id, given)) {
            passOn(*datum, input.name, exported_, ofExport);
        } else if (!input.constant && input.type.kind != Type::Kind::Other && takesInput(exported_, input.name)) {
            passOn(setup.inputs[input.name] = generateInput(source, id, given), input.name, exported_, ofExport);
        }
    }
    std::future<std::optional<BackEndOutputs>> actual = std::async(std::launch::async, [&] {
        return terms_.onlyOn ? std::optional(runOrCrashOn(*terms_.onlyOn, exported_, ofExport, progress_))
                             : std::nullopt;
    });
    std::vector<OutputPart> expected = runSource(setup);
    return {std::move(setup), ofExport, std::move(expected), actual.get()};
}

/// As those of the places where random numbers exceed a threshold.
bool ExportTrials::hasRandomSizes(const ExportTrial& trial, std::size_t output) const {
    constexpr int draws = 16;
    RunSetup setup = trial.ofSource;
    for (int draw = 0; draw < draws; ++draw) {
        ++setup.seed;
        if (sizesOf(runSource(setup).at(output)) != sizesOf(trial.expected[output])) {
            return true;
        }
    }
    return false;
}

void ExportTrials::measure(const ExportTrial& trial, std::vector<OutputPart> actual, TrialResult& result) const {
    if (trial.expected.size() != actual.size()) {
        fail("the source gives {} tensors and numbers, but the export {}", trial.expected.size(), actual.size());
    }
    const PartsAgree isWithinAllowance = [&](const OutputPart& a, const OutputPart& b) {
        return terms_.allowedError > 0 && a.value.isTensor() && isFloat(a.value.tensor().dtype) &&
               measureError(a.value, b.value, tolerance_).maxRelative <= terms_.allowedError;
    };
    result.findings.clear();
    result.randomOutputs.clear();
    for (std::size_t index = 0; index < actual.size(); ++index) {
        // An export keeps the order of the outputs, whatever their names.
        OutputPart expected = trial.expected[index];
        expected.name = actual[index].name;
        if (random_.contains(actual[index].output) &&
            (sizesOf(expected) == sizesOf(actual[index]) || hasRandomSizes(trial, index))) {
            result.randomOutputs.push_back(expected.name);
        } else if (const double difference =
                       judgeOutput(expected, actual[index], tolerance_, isWithinAllowance, result.findings);
                   difference > result.largestDifference) {
            result.largestDifference = difference;
            result.output = expected.name;
        }
    }
    if (std::ranges::all_of(trial.expected, &OutputPart::isAlwaysEmpty)) {
        result.findings.push_back({OutputFinding::Kind::NothingShown, {}, "no output holds a number"});
    }
    const auto isFault = [&](const OutputFinding& finding) {
        const bool keepsDTypes = terms_.isRewrite && terms_.allowedError == 0;
        return finding.isDifference() || (keepsDTypes && finding.kind == OutputFinding::Kind::OtherDType);
    };
    if (const auto found = std::ranges::find_if(result.findings, isFault); found != result.findings.end()) {
        if (found->kind != OutputFinding::Kind::OtherValues) {
            throw Error(found->text);
        }
        fail("the largest difference is {:.3g}, in '{}'", result.largestDifference, printable(result.output));
    }
}

/// `; the first node that differs is 'n' (op)`, where the values within the two can be paired.
std::string ExportTrials::firstDifference(const ExportTrial& trial) const {
    const Model& source = *source_;
    const NumericComparison comparison =
        compareRuns({source_, trial.ofSource}, {std::make_shared<const Model>(exported_), trial.ofExport},
                    matchModels(source, exported_, progress_),
                    {terms_.allowedError > 0 ? std::nullopt : std::optional(tolerance_)}, progress_);
    const ValuePair* pair = comparison.firstDivergence();
    const NodeId node = pair ? source[pair->a].producer : NodeId();
    return node ? fmt::format("; the first node that differs is '{}' ({})", printable(nodeLabel(source, node)),
                              printable(source[node].op))
                : "";
}

bool ExportTrials::takesPart(const BackEnd& backEnd) const {
    if (terms_.onlyOn || terms_.stepsOnly) {
        return &backEnd == (terms_.onlyOn ? terms_.onlyOn : allBackEnds().data());
    }
    return !backEnd.isLowerLevel && backEnd.appliesTo(exported_);
}

/// Whether the back end refuses the source as well, or gives other results for it than stepping does.
bool ExportTrials::failsSourceToo(const BackEnd& backEnd, const ExportTrial& trial) const {
    const BackEndOutputs run = runOrCrashOn(backEnd, *source_, trial.ofSource, progress_);
    std::vector<OutputPart> expected = trial.expected;
    std::vector<OutputPart> actual = outputParts(*source_, run.outputs);
    const ValueSet random = randomValues(*source_);
    for (std::vector<OutputPart>* parts : {&expected, &actual}) {
        std::erase_if(*parts, [&](const OutputPart& part) { return random.contains(part.output); });
    }
    return !run.outcome.finished ||
           std::ranges::any_of(compareOutputs(expected, actual, tolerance_), &OutputFinding::isDifference);
}

TrialResult ExportTrials::run(const ExportTrial& trial) const {
    TrialResult result;
    for (const BackEnd& backEnd : allBackEnds()) {
        if (!takesPart(backEnd)) {
            continue;
        }
        const TrialResult earlier = result;
        bool hasRun = false;
        try {
            const BackEndOutputs run =
                trial.actual ? *trial.actual : runOn(backEnd, exported_, trial.ofExport, progress_);
            if (run.outcome.lacksKernel && !terms_.onlyOn) {
                result.notes.push_back(fmt::format("{} cannot run it: {}", backEnd.title, run.outcome.message));
                continue;
            }
            if (!run.outcome.finished) {
                fail("it does not run: {}", failureText(exported_, run.outcome));
            }
            hasRun = true;
            measure(trial, outputParts(exported_, run.outputs), result);
            result.backEnds.emplace_back(backEnd.name);
        } catch (const Error& error) {
            if (terms_.isRewrite && !earlier.backEnds.empty() && failsSourceToo(backEnd, trial)) {
                result = earlier;
                result.notes.push_back(
                    fmt::format("{} fails on the source too, so it was not used for the check", backEnd.title));
                continue;
            }
            // Only the first back end shows the values within a model.
            result.fault = &backEnd != allBackEnds().data() ? fmt::format("in {}, {}", backEnd.title, error.what())
                           : hasRun                         ? error.what() + firstDifference(trial)
                                                            : error.what();
            break;
        }
    }
    return result;
}

} // namespace graphloupe
