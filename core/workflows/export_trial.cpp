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
#include "core/run/blocking_run.h"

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
        setup.inputs[name] = datum;
    }
}

/// The default, or more where the model computes in floats that are coarser than that: a runtime rounds to them at
/// other places than the source's kernels do.
Tolerance toleranceFor(const Model& exported) {
    Tolerance tolerance;
    for (ValueId id{0}; id.index < exported.valueLimit(); ++id.index) {
        const DType dtype = exported.contains(id) ? exported[id].type.dtype : DType::Unknown;
        if (dtype == DType::BFloat16) {
            return {.relative = 1e-1, .absolute = 1e-2};
        }
        if (dtype == DType::Float16) {
            tolerance = {.relative = 2e-2, .absolute = 1e-3};
        }
    }
    return tolerance;
}

/// The values of the entry graph that depend on random numbers.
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

/// Unlike a comparison, an export may not add or drop a dimension of size 1.
double differenceOf(const Datum& expected, const Datum& actual, Progress& progress) {
    return asTensor(expected)->sizes == asTensor(actual)->sizes
               ? measureError(expected, actual, {}, progress).maxAbsolute
               : std::numeric_limits<double>::infinity();
}

void measureOutputs(const Model& exported, std::vector<OutputPart> expected, std::vector<OutputPart> actual,
                    TrialResult& result, Progress& progress) {
    if (expected.size() != actual.size()) {
        fail("the source gives {} tensors and numbers, but the export {}", expected.size(), actual.size());
    }
    const ValueSet random = randomValues(exported);
    result.randomOutputs.clear();
    for (std::size_t index = 0; index < expected.size(); ++index) {
        // An export keeps the order of the outputs, whatever their names.
        expected[index].name = actual[index].name;
        if (random.contains(actual[index].output)) {
            result.randomOutputs.push_back(actual[index].name);
            actual[index].value = expected[index].value;
        }
        if (const double difference = differenceOf(expected[index].value, actual[index].value, progress);
            difference > result.largestDifference) {
            result.largestDifference = difference;
            result.output = actual[index].name;
        }
    }
    result.findings = compareOutputs(expected, actual, toleranceFor(exported));
    if (const auto found = std::ranges::find_if(result.findings, &OutputFinding::isDifference);
        found != result.findings.end()) {
        if (found->kind != OutputFinding::Kind::OtherValues) {
            throw Error(found->text);
        }
        fail("the largest difference is {:.3g}, in '{}'", result.largestDifference, printable(result.output));
    }
}

/// `; the first node that differs is 'n' (op)`, where the values within the two can be paired.
std::string firstDifference(const Model& source, const Model& exported, const ExportTrial& trial, Progress& progress) {
    const NumericComparison comparison =
        compareRuns({std::make_shared<const Model>(source), trial.ofSource},
                    {std::make_shared<const Model>(exported), trial.ofExport}, matchModels(source, exported, progress),
                    {toleranceFor(exported)}, progress);
    const ValuePair* pair = comparison.firstDivergence();
    const NodeId node = pair ? source[pair->a].producer : NodeId();
    return node ? fmt::format("; the first node that differs is '{}' ({})", printable(nodeLabel(source, node)),
                              printable(source[node].op))
                : "";
}

std::string failureText(const Model& model, const RunOutcome& outcome) {
    return stopText(model, {.node = outcome.node, .message = outcome.message});
}

} // namespace

ExportTrial prepareTrial(const Model& source, const Model& exported, RunSetup setup, Progress& progress) {
    RunSetup ofExport{.seed = setup.seed, .widen = setup.widen, .memory = setup.memory, .threads = setup.threads};
    // A format of the same dialect leaves out the weights that the source does.
    if (haveSameDialect(exported, source)) {
        ofExport.weights = setup.weights;
    }
    const RunSetup given = setup;
    for (const ValueId id : source[source.entry].inputs) {
        const Value& input = source[id];
        if (const Datum* datum = givenInput(source, id, given)) {
            passOn(*datum, input.name, exported, ofExport);
        } else if (!input.constant && input.type.kind != Type::Kind::Other && takesInput(exported, input.name)) {
            passOn(setup.inputs[input.name] = generateInput(source, id, given), input.name, exported, ofExport);
        }
    }
    std::vector<OutputPart> expected =
        outputParts(source, runModel(std::make_shared<const Model>(source), setup, progress));
    return {std::move(setup), std::move(ofExport), std::move(expected)};
}

TrialResult runTrial(const Model& source, const Model& exported, const ExportTrial& trial, Progress& progress) {
    TrialResult result;
    for (const BackEnd& backEnd : allBackEnds()) {
        if (backEnd.isLowerLevel || !backEnd.appliesTo(exported)) {
            continue;
        }
        bool hasRun = false;
        try {
            const BackEndOutputs run = runOn(backEnd, exported, trial.ofExport, progress);
            if (run.outcome.lacksKernel) {
                result.notes.push_back(fmt::format("{} cannot run it: {}", backEnd.title, run.outcome.message));
                continue;
            }
            if (!run.outcome.finished) {
                fail("it does not run: {}", failureText(exported, run.outcome));
            }
            hasRun = true;
            measureOutputs(exported, trial.expected, outputParts(exported, run.outputs), result, progress);
            result.backEnds.emplace_back(backEnd.name);
        } catch (const Error& error) {
            // Only the first back end shows the values within a model.
            result.fault = &backEnd != allBackEnds().data() ? fmt::format("in {}, {}", backEnd.title, error.what())
                           : hasRun ? error.what() + firstDifference(source, exported, trial, progress)
                                    : error.what();
            break;
        }
    }
    return result;
}

} // namespace graphloupe
