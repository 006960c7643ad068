#include "core/workflows/recording_binding.h"

#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/recorded_side.h"
#include "core/compare/recording/placement.h"
#include "core/compare/recording/recorded_inputs.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/workflows/input_binding.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

namespace graphloupe {
namespace {

// Half precision stays within this distance between Glimpses, and other inputs never do.
constexpr double sameRunDistance = 0.05;

/// Whether it is float32, and loses nothing as `narrow`. Zeros and small whole numbers do not show that it once was.
bool isWidened(const Tensor& tensor, DType narrow) {
    constexpr std::int64_t pieceSize = 1 << 14;
    bool hasFractions = false;
    for (std::int64_t first = 0; tensor.dtype == DType::Float32 && first < tensor.elementCount(); first += pieceSize) {
        const Tensor piece = tensor.loadedRange(first, std::min(pieceSize, tensor.elementCount() - first));
        const std::vector<double> numbers = toDoubles(piece);
        const auto areSame = [](double x, double y) { return x == y || std::isnan(x); };
        if (!std::ranges::equal(numbers, toDoubles(castTensor(piece, narrow)), areSame)) {
            return false;
        }
        hasFractions |= std::ranges::any_of(numbers, [](double x) { return std::isfinite(x) && x != std::floor(x); });
    }
    return hasFractions;
}

class RecordingBinder {
public:
    RecordingBinder(ComparedModel computed, const Recording& recording, Progress& progress)
        : computed_(std::move(computed)), model_(*computed_.model), tensors_(recording.tensors),
          hints_(nameHints(model_, recording)), inputs_(recordedInputs(model_, computed_.setup, tensors_, hints_)),
          account_{.notes = recording.notes}, progress_(progress) {
        for (const RecordedTensor& tensor : tensors_) {
            account_.entries.push_back({tensor.name});
        }
    }

    ComparedSides bind(bool recordingIsB) && {
        chooseInputs();
        requireRecordedInputs();
        ComparedModel recorded = recordedSide();
        narrowWidened(recorded.setup.recorded);
        noteAssumptions();
        noteOmissions(recorded.setup.recorded);
        account_.isOfB = recordingIsB;
        recorded.recording = std::move(account_);
        return recordingIsB ? ComparedSides(computed_, recorded) : ComparedSides(recorded, computed_);
    }

private:
    /// With the `choice`th reading of each recorded input. The rest are generated now, so that both runs have the same.
    ComparedModel withInputs(std::size_t choice) {
        ComparedModel side = computed_;
        for (const RecordedInput& input : inputs_) {
            side.setup.inputs[model_[input.input].name] =
                inputValue(model_[input.input], tensors_[input.tensor], readingOf(input, choice));
        }
        generated_.clear();
        for (const ValueId input : dataInputs(model_)) {
            if (!givenInput(model_, input, side.setup)) {
                side.setup.inputs[model_[input].name] = generateInput(model_, input, side.setup);
                generated_.push_back(model_[input].name);
            }
        }
        return side;
    }

    static const Reading& readingOf(const RecordedInput& input, std::size_t choice) {
        return input.readings[std::min(choice, input.readings.size() - 1)];
    }

    /// From 0, where the run gives all that was recorded, to 1.
    double disagreement(const Placements& placements) const {
        double agreement = 0;
        for (const Placement& placement : placements.placed) {
            agreement += placement.carriesData ? 1 - placement.distance : 0;
        }
        return 1 - agreement / static_cast<double>(tensors_.size());
    }

    static bool beginsAlike(const Placements& placements) {
        const auto first = std::ranges::find_if(placements.placed, &Placement::carriesData);
        return first != placements.placed.end() && first->distance < sameRunDistance;
    }

    /// Bytes do not tell the layout of an input, but the values that follow from it do.
    void chooseInputs() {
        std::size_t choices = 1;
        for (const RecordedInput& input : inputs_) {
            choices = std::max(choices, input.readings.size());
        }
        std::size_t best = 0;
        for (std::size_t choice = 0; choice < choices && !beginsAlike(placements_); ++choice) {
            Placements placements = placeTensors(withInputs(choice), tensors_, hints_, progress_);
            // Chance alone must not move the channels.
            if (choice == 0 || beginsAlike(placements) ||
                (placements.outcome.finished && !placements_.outcome.finished) ||
                disagreement(placements) < disagreement(placements_) - sameRunDistance) {
                placements_ = std::move(placements);
                best = choice;
            }
        }
        computed_ = withInputs(best);
        for (const RecordedInput& input : inputs_) {
            account_.entries[input.tensor].value = input.input;
            account_.entries[input.tensor].assumed = readingOf(input, best).assumed(tensors_[input.tensor]);
        }
    }

    /// Other inputs than those of the recording would make the first node look wrong.
    void requireRecordedInputs() {
        if (!generated_.empty() && !beginsAlike(placements_)) {
            fail("the recording does not hold {} {}: add {} to it, or give {} with --input or in the Inputs panel",
                 generated_.size() == 1 ? "the input" : "the inputs", namesText(generated_),
                 generated_.size() == 1 ? "it" : "them", generated_.size() == 1 ? "it" : "them");
        }
        if (!generated_.empty()) {
            account_.notes.push_back(fmt::format("inputs that are not recorded were generated from seed {}: {}",
                                                 computed_.setup.seed, namesText(generated_)));
        }
    }

    ComparedModel recordedSide() {
        Model copy = model_;
        RunSetup setup = computed_.setup;
        setup.recorded.clear();
        for (const Placement& placement : placements_.placed) {
            const RecordedTensor& tensor = tensors_[placement.tensor];
            RecordingAccount::Entry& entry = account_.entries[placement.tensor];
            if (entry.value) {
                continue;
            }
            entry = {tensor.name, placement.value, placement.evidence,
                     placement.reading ? placement.reading->assumed(tensor) : ""};
            const NodeId node = model_[placement.value].producer;
            if (!node) {
                if (placement.distance > sameRunDistance) {
                    account_.notes.push_back(fmt::format("the input '{}' as given differs from the recorded '{}'",
                                                         printable(model_[placement.value].name),
                                                         printable(tensor.name)));
                }
                continue;
            }
            // A node without a name goes by that of its result.
            copy.edit(node).name = nodeLabel(model_, node);
            copy.edit(placement.value).name = tensor.name;
            setup.recorded.push_back(placement.reading
                                         ? placement.reading->applyTo(tensor, placement.value)
                                         : RecordedValue{placement.value, Datum::ofTensor(tensor.tensor)});
        }
        return {std::make_shared<const Model>(std::move(copy)), std::move(setup), std::string(recordedBackEnd().name)};
    }

    /// A device that computes in half precision often dumps float32, and is to be judged by the former.
    void narrowWidened(std::vector<RecordedValue>& recorded) {
        std::unordered_set<ValueId> inexact;
        for (const Placement& placement : placements_.placed) {
            if (placement.distance > 0) {
                inexact.insert(placement.value);
            }
        }
        for (const DType narrow : {DType::BFloat16, DType::Float16}) {
            std::vector<RecordedValue*> widened;
            for (RecordedValue& value : recorded) {
                progress_.throwIfCancelled();
                if (inexact.contains(value.value) && isWidened(value.stored.tensor(), narrow)) {
                    widened.push_back(&value);
                }
            }
            if (2 * widened.size() > inexact.size()) {
                for (RecordedValue* value : widened) {
                    value->stored = Datum::ofTensor(castTensor(value->stored.tensor(), narrow));
                }
                account_.notes.push_back(
                    fmt::format("the recorded float32 numbers have the precision of {}, and are judged by that",
                                dtypeName(narrow)));
                return;
            }
        }
    }

    void noteAssumptions() {
        std::map<std::string, std::vector<std::string>> names;
        for (const RecordingAccount::Entry& entry : account_.entries) {
            names[entry.assumed].push_back(entry.name);
        }
        names.erase("");
        for (const auto& [assumed, each] : names) {
            account_.notes.push_back(fmt::format("assumed {} for {}", assumed, fewNames(each)));
        }
    }

    static std::string fewNames(const std::vector<std::string>& names) {
        return names.size() > 3 ? fmt::format("'{}' and {} more", printable(names[0]), names.size() - 1)
                                : namesText(names);
    }

    void noteOmissions(const std::vector<RecordedValue>& recorded) {
        std::unordered_set<std::size_t> misfits;
        for (const auto& [index, type] : placements_.misfits) {
            const RecordedTensor& tensor = tensors_[index];
            if (misfits.insert(index); misfits.size() <= 3) {
                account_.doubts.push_back(
                    fmt::format("the recorded '{}', {}, cannot be read as {}", printable(tensor.name),
                                tensor.isHeaderless ? fmt::format("{} bytes", tensor.tensor.byteCount())
                                                    : typeText(tensor.tensor.type()),
                                typeText(type)));
            }
        }
        std::vector<std::string> unpaired;
        for (std::size_t index = 0; index < tensors_.size(); ++index) {
            RecordingAccount::Entry& entry = account_.entries[index];
            const std::vector<ValueId>& named = hints_[index].values;
            if (!entry.value && hints_[index].strength != NameHint::Strength::Guess && !named.empty() &&
                constantOf(model_, named[0])) {
                entry.value = named[0];
            } else if (!entry.value && (!hints_[index].isOfModule || recorded.empty())) {
                unpaired.push_back(entry.name);
            }
        }
        if (recorded.empty() && placements_.outcome.finished) {
            fail("{}", !account_.doubts.empty() ? account_.doubts[0]
                       : unpaired.empty()       ? "the recording holds only inputs and weights of the model"
                                                : "no recorded tensor has the name or the content of a value that the "
                                                  "model computes: " +
                                                      fewNames(unpaired));
        }
        std::unordered_set<ValueId> compared;
        std::ranges::transform(recorded, std::inserter(compared, compared.end()), &RecordedValue::value);
        std::vector<std::string> lacking;
        for (const ValueId output : outputTensors(model_)) {
            if (model_[output].producer && !compared.contains(output)) {
                lacking.push_back(model_[output].name);
            }
        }
        const bool hasOutputs = lacking.empty();
        // With the outputs right, a stray tensor is a tool's own. Without them it may be the very one that is wrong.
        if (!unpaired.empty()) {
            (hasOutputs ? account_.notes : account_.doubts)
                .push_back(fmt::format("no value was found for the recorded {}", fewNames(unpaired)));
        }
        if (!hasOutputs) {
            account_.notes.push_back(fmt::format("nothing was recorded for {}", fewNames(lacking)));
        }
        if (!recorded.empty() &&
            std::ranges::none_of(recorded, [](const RecordedValue& value) { return showsAnything(value.stored); })) {
            account_.doubts.emplace_back("the recorded values are all NaN, infinite or empty");
        }
    }

    ComparedModel computed_;
    const Model& model_;
    const std::vector<RecordedTensor>& tensors_;
    std::vector<NameHint> hints_;
    std::vector<RecordedInput> inputs_;
    std::vector<std::string> generated_;
    Placements placements_;
    RecordingAccount account_;
    Progress& progress_;
};

bool hasHeaders(const Recording& recording) {
    return std::ranges::none_of(recording.tensors, &RecordedTensor::isHeaderless);
}

ComparedModel modelOfTensors(const Recording& recording) {
    Model model;
    RunSetup setup;
    const GraphId graph = model.addGraph({.name = "recording"});
    for (const RecordedTensor& recorded : recording.tensors) {
        const ValueId value = model.addResult(model.addNode(graph, {.op = "tensor", .domain = "recorded"}),
                                              recorded.name, recorded.tensor.type());
        model.addOutput(graph, value);
        setup.recorded.push_back({value, Datum::ofTensor(recorded.tensor)});
    }
    return {std::make_shared<const Model>(std::move(model)), std::move(setup), std::string(recordedBackEnd().name),
            RecordingAccount()};
}

} // namespace

ComparedSides bindRecording(ComparedModel model, const Recording& recording, bool recordingIsB, Progress& progress) {
    if (!model.model->contains(model.model->entry)) {
        fail("the model has no graph to run");
    }
    return RecordingBinder(std::move(model), recording, progress).bind(recordingIsB);
}

ComparedSides bindRecordings(const Recording& a, const Recording& b, Progress& progress) {
    if (!hasHeaders(a) && !hasHeaders(b)) {
        fail("both recordings have headerless files, so their types are unknown: compare each with the model");
    }
    const bool followsA = hasHeaders(a);
    ComparedSides sides = bindRecording(modelOfTensors(followsA ? a : b), followsA ? b : a, followsA, progress);
    (followsA ? sides.first : sides.second).recording.reset();
    return sides;
}

} // namespace graphloupe
