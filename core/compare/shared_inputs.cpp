#include "core/compare/shared_inputs.h"

#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/other_inputs.h"
#include "core/compare/recorded_side.h"
#include "core/ir/elements.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

namespace graphloupe {
namespace {

class InputFinder {
public:
    InputFinder(const Model& model, std::string_view side) : model_(model), side_(side) {
        for (const ValueId input : model[model.entry].inputs) {
            inputs_.emplace(model[input].name, input);
        }
    }

    ValueId named(const std::string& name) const {
        const auto found = inputs_.find(name);
        if (found == inputs_.end()) {
            fail("{} has no input '{}', only {}", side_, printable(name), signatureText(model_));
        }
        return found->second;
    }

private:
    const Model& model_;
    std::string_view side_;
    std::unordered_map<std::string_view, ValueId> inputs_;
};

/// Converts between floats, or between integers, and leaves any other mismatch for checkInput to name.
Datum fitted(const Datum& given, const Type& declared) {
    if (!given.isTensor() || !declared.isTensor()) {
        return given;
    }
    const DType dtype = given.tensor().dtype;
    const bool converts =
        (isFloat(dtype) && isFloat(declared.dtype)) || (isInteger(dtype) && isInteger(declared.dtype));
    return converts ? Datum::ofTensor(castTensor(given.tensor(), declared.dtype)) : given;
}

/// The more a type says, the better a value generated from it fits both.
int detailOf(const Type& type) {
    return (type.dtype != DType::Unknown ? 1 : 0) +
           (type.shape ? 2 + 2 * static_cast<int>(std::ranges::count_if(*type.shape, &Dim::isFixed)) : 0);
}

[[noreturn]] void failToFit(const Model& a, const Model& b, std::string_view reason) {
    throw InputMismatch(fmt::format("the inputs of the two models do not fit: {}\n  A takes {}\n  B takes {}", reason,
                                    signatureText(a), signatureText(b)));
}

/// An input with a default needs no partner, but a value that is given for it goes to its namesake too.
void shareOptionalInputs(const ComparedModel& from, ComparedModel& to) {
    const Model& model = *to.model;
    for (const ValueId input : model[model.entry].inputs) {
        const auto given = from.setup.inputs.find(model[input].name);
        if (model[input].constant && given != from.setup.inputs.end()) {
            to.setup.inputs.try_emplace(given->first, fitted(given->second, model[input].type));
        }
    }
}

/// Returns the names of the generated ones, as A calls them.
std::vector<std::string> shareInputs(ComparedModel& a, ComparedModel& b, const InputMapping& mapping) {
    const InputFinder inputsOfA(*a.model, "A");
    const InputFinder inputsOfB(*b.model, "B");
    std::vector<std::string> generated;
    for (const auto& [nameInA, nameInB] : completeMapping(*a.model, *b.model, mapping)) {
        const ValueId ofA = inputsOfA.named(nameInA);
        const ValueId ofB = inputsOfB.named(nameInB);
        const Type& typeInA = (*a.model)[ofA].type;
        const Type& typeInB = (*b.model)[ofB].type;
        Datum datum;
        if (a.setup.inputs.contains(nameInA) || b.setup.inputs.contains(nameInB)) {
            datum = a.setup.inputs.contains(nameInA) ? a.setup.inputs[nameInA] : b.setup.inputs[nameInB];
        } else {
            datum = detailOf(typeInA) >= detailOf(typeInB) ? generateInput(*a.model, ofA, a.setup)
                                                           : generateInput(*b.model, ofB, b.setup);
            generated.push_back(nameInA);
        }
        try {
            checkInput(*a.model, ofA, a.setup.inputs.try_emplace(nameInA, fitted(datum, typeInA)).first->second);
            checkInput(*b.model, ofB, b.setup.inputs.try_emplace(nameInB, fitted(datum, typeInB)).first->second);
        } catch (const Error& error) {
            failToFit(*a.model, *b.model, error.what());
        }
    }
    shareOptionalInputs(a, b);
    shareOptionalInputs(b, a);
    for (const ComparedModel* side : {&a, &b}) {
        for (const ValueId input : dataInputs(*side->model)) {
            const std::string& name = (*side->model)[input].name;
            if (!side->setup.inputs.contains(name) && !side->setup.weights.contains(name)) {
                failToFit(*a.model, *b.model,
                          fmt::format("{}'s input '{}' has no match in the other model", side == &a ? "A" : "B",
                                      printable(name)));
            }
        }
    }
    return generated;
}

bool hasOpenSizes(const Model& model) {
    return !symbolicDimensions(model).empty();
}

} // namespace

std::string signatureText(const Model& model) {
    std::vector<std::string> inputs;
    for (const ValueId input : dataInputs(model)) {
        inputs.push_back(fmt::format("{}: {}", model[input].name, typeText(model[input].type)));
    }
    return printable(fmt::format("({})", fmt::join(inputs, ", ")));
}

InputMapping completeMapping(const Model& a, const Model& b, const InputMapping& mapping) {
    std::vector<ValueId> ofA = dataInputs(a);
    std::vector<ValueId> ofB = dataInputs(b);
    const InputFinder inputsOfA(a, "A");
    const InputFinder inputsOfB(b, "B");
    for (const auto& [nameInA, nameInB] : mapping) {
        std::erase(ofA, inputsOfA.named(nameInA));
        std::erase(ofB, inputsOfB.named(nameInB));
    }
    InputMapping complete = mapping;
    for (const auto& [inputOfA, inputOfB] : pairByNameOrPosition(a, ofA, b, ofB)) {
        complete.emplace_back(a[inputOfA].name, b[inputOfB].name);
    }
    return complete;
}

SharedRun compareOnSharedInputs(const ComparedModel& a, const ComparedModel& b, const InputMapping& mapping,
                                const Matching& matching, const NumericOptions& options, Progress& progress) {
    if (options.samples > 1 && (a.recording || b.recording)) {
        fail("recorded tensors come from one set of inputs, so they cannot be compared on several samples");
    }
    const auto compare = [&](SharedRun run) {
        run.generatedInputs = shareInputs(run.a, run.b, mapping);
        run.numbers = compareRuns(run.a, run.b, matching, options, progress);
        accountForRecording(run.a, run.b, run.numbers);
        return run;
    };
    SharedRun best = compare({a, b});
    const bool mayEnlarge = a.setup.inputs.empty() && b.setup.inputs.empty();
    for (const InputTrial& trial : inputTrials()) {
        if (best.generatedInputs.empty() || best.numbers.showsDifference() ||
            !lacksOnlyEvidence(best.numbers.outputs)) {
            break;
        }
        SharedRun next{a, b, {}, trial.text()};
        const bool changesA = trial.applyTo(next.a.setup, *a.model, mayEnlarge && hasOpenSizes(*b.model));
        const bool changesB = trial.applyTo(next.b.setup, *b.model, mayEnlarge && hasOpenSizes(*a.model));
        if (!changesA && !changesB) {
            continue;
        }
        next = compare(std::move(next));
        // Inputs that neither model takes say nothing about them.
        const bool ran = next.numbers.a.finished || next.numbers.b.finished;
        if (ran && (addEvidence(best.numbers.outputs, next.numbers.outputs) || next.numbers.showsDifference())) {
            best = std::move(next);
        }
    }
    return best;
}

} // namespace graphloupe
