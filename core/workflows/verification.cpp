#include "core/workflows/verification.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/error_measures.h"
#include "core/compare/other_inputs.h"
#include "core/ir/dialect.h"
#include "core/ir/elements.h"
#include "core/lower/builder.h"
#include "core/run/blocking_run.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

std::vector<OutputPart> partsOfRun(const Model& model, const RunSetup& setup, Progress& progress) {
    return outputParts(model, runModel(std::make_shared<const Model>(model), setup, progress));
}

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

/// Unlike a comparison, an export may not add or drop a dimension of size 1.
ErrorMeasures measureStrictly(const Datum& expected, const Datum& actual, Progress& progress) {
    if (asTensor(expected)->sizes != asTensor(actual)->sizes) {
        return {.withinTolerance = false, .maxAbsolute = std::numeric_limits<double>::infinity()};
    }
    return measureError(expected, actual, {}, progress);
}

struct Attempt {
    Verification verification;
    std::vector<OutputFinding> findings;
};

/// `expected` is what the source gives with that setup.
Attempt holdAgainst(const Model& source, std::vector<OutputPart> expected, const Model& exported, const RunSetup& setup,
                    Progress& progress) {
    Verification result;
    RunSetup exportSetup{.seed = setup.seed, .widen = setup.widen, .memory = setup.memory, .threads = setup.threads};
    // A format of the same dialect leaves out the weights that the source does.
    exportSetup.weights = haveSameDialect(exported, source) ? setup.weights : exportSetup.weights;
    for (const ValueId id : source[source.entry].inputs) {
        if (const Datum* given = givenInput(source, id, setup)) {
            passOn(*given, source[id].name, exported, exportSetup);
        } else if (!source[id].constant && source[id].type.kind != Type::Kind::Other &&
                   takesInput(exported, source[id].name)) {
            result.generatedInputs.push_back(source[id].name);
            passOn(generateInput(source, id, setup), source[id].name, exported, exportSetup);
        }
    }
    std::vector<OutputPart> actual;
    try {
        actual = partsOfRun(exported, exportSetup, progress);
    } catch (const Error& error) {
        fail("cannot verify, since the export does not run: {}", error.what());
    }
    if (expected.size() != actual.size()) {
        fail("the source gives {} tensors and numbers, but the export {}", expected.size(), actual.size());
    }
    for (std::size_t index = 0; index < expected.size(); ++index) {
        const ErrorMeasures error = measureStrictly(expected[index].value, actual[index].value, progress);
        if (error.maxAbsolute > result.largestDifference) {
            result.largestDifference = error.maxAbsolute;
            result.output = actual[index].name;
        }
        // An export keeps the order of the outputs, whatever their names.
        expected[index].name = actual[index].name;
    }
    return {std::move(result), compareOutputs(expected, actual, {})};
}

} // namespace

Verification verifyExport(const Model& source, const Model& exported, const RunSetup& setup, Progress& progress) {
    std::vector<OutputPart> expected;
    try {
        expected = partsOfRun(source, setup, progress);
    } catch (const Error& error) {
        fail("cannot verify, since the source does not run: {}", error.what());
    }
    Attempt best = holdAgainst(source, expected, exported, setup, progress);
    for (const InputTrial& trial : inputTrials()) {
        RunSetup other = setup;
        if (!lacksOnlyEvidence(best.findings) || !trial.applyTo(other, source, setup.inputs.empty())) {
            continue;
        }
        try {
            expected = partsOfRun(source, other, progress);
        } catch (const Error&) {
            // Inputs that the source does not take say nothing about the export.
            continue;
        }
        Attempt next = holdAgainst(source, expected, exported, other, progress);
        if (addEvidence(best.findings, next.findings) || !lacksOnlyEvidence(next.findings)) {
            best = std::move(next);
            best.verification.trial = trial.text();
        }
    }
    best.verification.matches = std::ranges::none_of(best.findings, &OutputFinding::isFailure);
    for (const OutputFinding& finding : best.findings) {
        if (finding.isFailure() && lacksOnlyEvidence(best.findings)) {
            best.verification.doubts.push_back(finding.text);
        }
    }
    return best.verification;
}

std::string verificationText(const Verification& verification) {
    if (!verification.doubts.empty()) {
        return fmt::format("Nothing was shown: {}. Give inputs for which the source computes numbers.",
                           fmt::join(verification.doubts, "; "));
    }
    const std::string inputs =
        verification.trial.empty()
            ? ""
            : fmt::format(" The usual inputs gave only NaNs or empty outputs, so it ran on {}.", verification.trial);
    const std::string place =
        verification.output.empty() ? "" : fmt::format(", in '{}'", printable(verification.output));
    return fmt::format("The export {} its source: the largest difference is {:.3g}{}.{}",
                       verification.matches ? "matches" : "does not match", verification.largestDifference, place,
                       inputs);
}

} // namespace graphloupe
