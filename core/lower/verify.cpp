#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"
#include "core/ir/error.h"
#include "core/ir/text.h"
#include "core/lower/builder.h"
#include "core/lower/export.h"
#include "core/run/blocking_run.h"

namespace graphloupe {
namespace {

constexpr double relativeTolerance = 1e-3;
constexpr double absoluteTolerance = 1e-5;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// The tensors and numbers in a value, in the order in which the export makes outputs of them.
void appendLeaves(const Datum& datum, std::vector<Tensor>& leaves) {
    if (lower::Operand(datum).hasItems()) {
        std::ranges::for_each(datum.items(), [&](const Datum& item) { appendLeaves(item, leaves); });
    } else if (datum.isTensor() || datum.isNumber()) {
        leaves.push_back(asTensor(datum).value());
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
    if (input != inputs.end()) {
        const Tensor tensor = lower::Builder()
                                  .tensor(datum, datum.isTensor() ? DType::Unknown : exported[*input].type.dtype)
                                  .constant()
                                  .tensor();
        setup.inputs[name] = Datum::ofTensor(tensor);
        return;
    }
    for (std::size_t index = 0; datum.hasItems() && index < datum.items().size(); ++index) {
        passOn(datum.items()[index], fmt::format("{}.{}", name, index), exported, setup);
    }
}

/// A sum that cancels to nearly zero has the rounding error of its neighbours, so they set the least size.
double medianMagnitude(std::vector<double> numbers) {
    std::erase_if(numbers, [](double number) { return !std::isfinite(number); });
    if (numbers.empty()) {
        return 0;
    }
    const auto median = numbers.begin() + (std::ssize(numbers) - 1) / 2;
    std::ranges::nth_element(numbers, median, {}, [](double number) { return std::abs(number); });
    return std::abs(*median);
}

void compare(const Tensor& expected, const Tensor& actual, const std::string& name, Verification& result) {
    const auto note = [&](double difference, double allowed) {
        result.matches = result.matches && difference <= allowed;
        if (difference > result.largestDifference) {
            result.largestDifference = difference;
            result.output = name;
        }
    };
    if (expected.sizes != actual.sizes) {
        return note(infinity, 0);
    }
    const std::vector<double> wanted = toDoubles(expected);
    const std::vector<double> found = toDoubles(actual);
    const double leastSize = isFloat(expected.dtype) ? medianMagnitude(wanted) : 0;
    for (std::size_t index = 0; index < wanted.size(); ++index) {
        if (std::isfinite(wanted[index]) && std::isfinite(found[index])) {
            note(std::abs(wanted[index] - found[index]),
                 absoluteTolerance + relativeTolerance * std::max(std::abs(wanted[index]), leastSize));
        } else if (wanted[index] != found[index] && !(std::isnan(wanted[index]) && std::isnan(found[index]))) {
            note(infinity, 0);
        }
    }
}

std::vector<Tensor> leavesOfRun(const Model& model, const RunSetup& setup, std::string_view which, Progress& progress) {
    try {
        std::vector<Tensor> leaves;
        appendLeaves(Datum::ofTuple(runModel(std::make_shared<const Model>(model), setup, progress)), leaves);
        return leaves;
    } catch (const Error& error) {
        fail("cannot verify, since the {} does not run: {}", which, error.what());
    }
}

} // namespace

Verification verifyExport(const Model& source, const Model& exported, const RunSetup& setup, Progress& progress) {
    Verification result;
    RunSetup exportSetup{.seed = setup.seed, .widen = setup.widen, .memory = setup.memory, .threads = setup.threads};
    for (const ValueId id : source[source.entry].inputs) {
        const Datum* given = givenInput(source, id, setup);
        if (given) {
            passOn(*given, source[id].name, exported, exportSetup);
        } else if (takesInput(exported, source[id].name)) {
            result.generatedInputs.push_back(source[id].name);
            passOn(generateInput(source, id, setup), source[id].name, exported, exportSetup);
        }
    }
    const std::vector<Tensor> expected = leavesOfRun(source, setup, "source", progress);
    const std::vector<Tensor> actual = leavesOfRun(exported, exportSetup, "export", progress);
    if (expected.size() != actual.size()) {
        fail("the source gives {} tensors and numbers, but the export {}", expected.size(), actual.size());
    }
    for (std::size_t index = 0; index < expected.size(); ++index) {
        compare(expected[index], actual[index], exported[exported[exported.entry].outputs[index]].name, result);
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
