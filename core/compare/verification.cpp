#include "core/compare/verification.h"

#include "core/compare/error_measures.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/error.h"
#include "core/ir/text.h"
#include "core/lower/builder.h"
#include "core/run/blocking_run.h"

namespace graphloupe {
namespace {

/// The tensors and numbers in a value, in the order in which the export makes outputs of them.
void appendLeaves(const Datum& datum, const std::string& name, std::vector<NamedDatum>& leaves) {
    if (datum.isTensor() || datum.isNumber()) {
        leaves.push_back({name, datum});
    }
    for (const auto& [itemName, item] : lower::namedItems(datum, name)) {
        appendLeaves(item.constant(), itemName, leaves);
    }
}

std::vector<NamedDatum> leavesOfRun(const Model& model, const RunSetup& setup, std::string_view which,
                                    Progress& progress) {
    try {
        const std::vector<Datum> outputs = runModel(std::make_shared<const Model>(model), setup, progress);
        std::vector<NamedDatum> leaves;
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            const ValueId output = model[model.entry].outputs[index];
            appendLeaves(outputs[index], output ? model[output].name : "", leaves);
        }
        return leaves;
    } catch (const Error& error) {
        fail("cannot verify, since the {} does not run: {}", which, error.what());
    }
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

} // namespace

Verification verifyExport(const Model& source, const Model& exported, const RunSetup& setup, Progress& progress) {
    Verification result;
    RunSetup exportSetup{.seed = setup.seed, .widen = setup.widen, .memory = setup.memory, .threads = setup.threads};
    // A format of the same family leaves out the weights that the source does.
    exportSetup.weights = exported.family() == source.family() ? setup.weights : exportSetup.weights;
    for (const ValueId id : source[source.entry].inputs) {
        if (const Datum* given = givenInput(source, id, setup)) {
            passOn(*given, source[id].name, exported, exportSetup);
        } else if (!source[id].constant && source[id].type.kind != Type::Kind::Other &&
                   takesInput(exported, source[id].name)) {
            result.generatedInputs.push_back(source[id].name);
            passOn(generateInput(source, id, setup), source[id].name, exported, exportSetup);
        }
    }
    const std::vector<NamedDatum> expected = leavesOfRun(source, setup, "source", progress);
    const std::vector<NamedDatum> actual = leavesOfRun(exported, exportSetup, "export", progress);
    if (expected.size() != actual.size()) {
        fail("the source gives {} tensors and numbers, but the export {}", expected.size(), actual.size());
    }
    for (std::size_t index = 0; index < expected.size(); ++index) {
        const ErrorMeasures error = measureStrictly(expected[index].value, actual[index].value, progress);
        result.matches = result.matches && error.withinTolerance;
        if (error.maxAbsolute > result.largestDifference) {
            result.largestDifference = error.maxAbsolute;
            result.output = actual[index].name;
        }
    }
    return result;
}

std::string verificationText(const Verification& verification) {
    const std::string place =
        verification.output.empty() ? "" : fmt::format(", in '{}'", printable(verification.output));
    return fmt::format("The export {} its source: the largest difference is {:.3g}{}.",
                       verification.matches ? "matches" : "does not match", verification.largestDifference, place);
}

} // namespace graphloupe
