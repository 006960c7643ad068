#include "core/compare/diagnose.h"

#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/compare/fewest.h"
#include "core/ir/traversal.h"

#include <bit>
#include <numeric>
#include <ranges>
#include <set>

namespace graphloupe {
namespace {

/// The first nodes of the entry graph, with the same ids. Its outputs are what the rest of the model would read, so a
/// group of nodes that lies wholly within it is optimised as in the whole model.
Snapshot beginningOf(const Model& whole, std::span<const NodeId> order, std::size_t count) {
    const std::span<const NodeId> rest = order.subspan(count);
    std::set<ValueId> wanted(whole[whole.entry].outputs.begin(), whole[whole.entry].outputs.end());
    for (const NodeId node : rest) {
        std::ranges::copy(dependencies(whole, node), std::inserter(wanted, wanted.end()));
    }
    std::vector<ValueId> outputs;
    for (const NodeId node : order.first(count)) {
        std::ranges::copy_if(whole[node].outputs, std::back_inserter(outputs),
                             [&](ValueId value) { return isComputed(whole, value) && wanted.contains(value); });
    }
    Model model = whole;
    model.annex = {};
    model.setOutputs(model.entry, outputs);
    model.removeNodes(rest);
    for (const ValueId constant : whole[whole.entry].constants) {
        if (model[constant].role == Value::Role::Constant && model[constant].uses.empty()) {
            model.removeValue(constant);
        }
    }
    return std::make_shared<const Model>(std::move(model));
}

ComparedModel withDisabled(ComparedModel side, const std::vector<std::string>& optimizers) {
    std::ranges::copy(optimizers, std::back_inserter(side.setup.disabledOptimizers));
    return side;
}

/// The side that is looked into is the suspect, and the other the reference.
class Investigation {
public:
    Investigation(const ComparedModel& a, const ComparedModel& b, bool suspectsB, const Matching& matching,
                  NumericOptions options, Progress& progress)
        : reference_(suspectsB ? a : b), suspect_(suspectsB ? b : a), suspectsB_(suspectsB), matching_(matching),
          options_(std::move(options)), progress_(progress), backEnd_(backEndFor(*suspect_.model, suspect_.backEnd)),
          order_(executionOrder(*suspect_.model, suspect_.model->entry).sorted) {}

    void run(NumericComparison& numbers) {
        const auto showsNothing = [](const OutputFinding& finding) {
            return finding.kind == OutputFinding::Kind::NothingShown;
        };
        if (!(suspectsB_ ? numbers.a : numbers.b).finished ||
            (!numbers.showsDifference() && std::ranges::any_of(numbers.outputs, showsNothing))) {
            return;
        }
        diagnosis_.model = suspect_.model;
        tryLevels(levelOf(backEnd_.name, numbers));
        findCures();
        if (diagnosis_.levels.back().agreement != Agreement::Same) {
            findBeginning(numbers);
        } else {
            const auto isVisible = [](const ValuePair& pair) { return pair.error.maxRelative > Tolerance().relative; };
            diagnosis_.isExcusedByPrecision = numbers.isByPrecision && std::ranges::any_of(numbers.pairs, isVisible);
        }
        numbers.diagnosis = diagnosis_;
    }

    std::vector<std::vector<std::string>> curesOf(const NumericComparison& numbers) {
        if (!backEnd_.lowerLevels.empty()) {
            diagnosis_.levels = {tryLevel(backEnd_.lowerLevels.front()), levelOf(backEnd_.name, numbers)};
            findCures();
        }
        return diagnosis_.cures;
    }

private:
    bool isOneModel() const { return reference_.model == suspect_.model; }

    NumericComparison compare(const ComparedModel& reference, const ComparedModel& suspect, const Matching& matching) {
        const auto likelyRuns =
            static_cast<std::uint32_t>(backEnd_.lowerLevels.size() + 2 * std::bit_width(order_.size()) +
                                       std::bit_width(backEnd_.optimizers.size()));
        options_.sample = runs_++;
        options_.samples = std::max(likelyRuns, runs_) + 2;
        progress_.report(options_.sample, options_.samples);
        return compareRuns(suspectsB_ ? reference : suspect, suspectsB_ ? suspect : reference, matching, options_,
                           progress_);
    }

    BackEndDiagnosis::Level levelOf(std::string_view backEnd, const NumericComparison& numbers) const {
        const RunOutcome& outcome = suspectsB_ ? numbers.b : numbers.a;
        const Agreement agreement = !outcome.finished           ? Agreement::Failed
                                    : numbers.showsDifference() ? Agreement::Different
                                                                : Agreement::Same;
        return {std::string(backEnd), agreement, outcome.message};
    }

    Agreement agreementOf(const NumericComparison& numbers) const { return levelOf({}, numbers).agreement; }

    BackEndDiagnosis::Level tryLevel(std::string_view backEnd) {
        ComparedModel lower = suspect_;
        lower.backEnd = backEnd;
        return levelOf(backEnd, compare(reference_, lower, matching_));
    }

    void tryLevels(const BackEndDiagnosis::Level& asked) {
        for (const std::string_view name : backEnd_.lowerLevels) {
            diagnosis_.levels.push_back(tryLevel(name));
            // Where the two ends fare alike, the levels between them have nothing to tell.
            if (diagnosis_.levels.front().agreement == asked.agreement) {
                break;
            }
        }
        diagnosis_.levels.push_back(asked);
    }

    /// A fault that takes two optimisers together has two cures, so the search goes on among the others.
    void findCures() {
        const auto namesOf = [this](const SubsetSearch::Items& items) {
            std::vector<std::string> names;
            for (const std::size_t item : items) {
                names.push_back(backEnd_.optimizers[item]);
            }
            return names;
        };
        const auto cures = [&](const SubsetSearch::Items& items) {
            return agreementOf(compare(reference_, withDisabled(suspect_, namesOf(items)), matching_)) <=
                   diagnosis_.levels.front().agreement;
        };
        SubsetSearch::Items others(backEnd_.optimizers.size());
        std::iota(others.begin(), others.end(), 0);
        while (diagnosis_.blamesOptimizations() && !others.empty() && cures(others)) {
            const SubsetSearch::Items cure = fewestItems(others, {cures});
            diagnosis_.cures.push_back(namesOf(cure));
            std::erase_if(others, [&](std::size_t item) { return std::ranges::binary_search(cure, item); });
        }
    }

    /// Holds `model` on the suspect's back end against itself. Nothing unless it goes wrong as the whole did.
    std::optional<NumericComparison> wrongRunOf(const Snapshot& model) {
        if ((*model)[model->entry].outputs.empty()) {
            return std::nullopt;
        }
        const Matching matching = matchModels(*model, *model, progress_);
        const ComparedModel reference{model, suspect_.setup, isOneModel() ? reference_.backEnd : ""};
        const ComparedModel suspect{model, suspect_.setup, suspect_.backEnd};
        NumericComparison numbers = compare(reference, suspect, matching);
        const BackEndDiagnosis::Level level = levelOf(backEnd_.name, numbers);
        const BackEndDiagnosis::Level& whole = diagnosis_.levels.back();
        if (level.agreement != whole.agreement || gistOfMessage(level.message) != gistOfMessage(whole.message) ||
            !(suspectsB_ ? numbers.a : numbers.b).finished) {
            return std::nullopt;
        }
        // What the cure leaves as it is, is another matter than the one that reached the outputs.
        if (!diagnosis_.cures.empty() && agreementOf(compare(reference, withDisabled(suspect, diagnosis_.cures.front()),
                                                             matching)) >= whole.agreement) {
            return std::nullopt;
        }
        return numbers;
    }

    void findBeginning(NumericComparison& numbers) {
        options_.corrections.clear();
        std::optional<NumericComparison> wrong = isOneModel() ? numbers : wrongRunOf(suspect_.model);
        diagnosis_.blamesModels = !wrong && !diagnosis_.blamesOptimizations();
        if (!wrong || order_.empty()) {
            return;
        }
        diagnosis_.beginning = suspect_.model;
        std::size_t soundCount = 0;
        std::size_t wrongCount = order_.size();
        while (wrongCount - soundCount > 1) {
            const std::size_t count = (soundCount + wrongCount) / 2;
            const Snapshot beginning = beginningOf(*suspect_.model, order_, count);
            if (std::optional<NumericComparison> run = wrongRunOf(beginning)) {
                wrong = std::move(run);
                wrongCount = count;
                diagnosis_.beginning = beginning;
            } else {
                soundCount = count;
            }
        }
        if (wrongCount == 1 && failsWithoutNodes()) {
            diagnosis_.beginning = nullptr;
            return;
        }
        diagnosis_.node = order_[wrongCount - 1];
        noteFirstWrong(*wrong, numbers);
    }

    /// As where the back end objects to the model's version or to an input.
    bool failsWithoutNodes() {
        Model bare = *beginningOf(*suspect_.model, order_, 0);
        bare.setOutputs(bare.entry, requiredInputs(bare));
        return diagnosis_.levels.back().agreement == Agreement::Failed &&
               wrongRunOf(std::make_shared<const Model>(std::move(bare)));
    }

    void noteFirstWrong(const NumericComparison& ofBeginning, NumericComparison& numbers) {
        if (RunOutcome& outcome = suspectsB_ ? numbers.b : numbers.a; !outcome.finished) {
            outcome.node = outcome.node ? outcome.node : diagnosis_.node;
        } else if (const ValuePair* first = ofBeginning.firstDivergence()) {
            ValuePair pair = *first;
            if (const ValuePair* atOutput = numbers.firstDivergence()) {
                pair.sample = atOutput->sample;
                pair.divergingSamples = atOutput->divergingSamples;
            }
            diagnosis_.value = suspectsB_ ? pair.b : pair.a;
            diagnosis_.isAmongPairs = isOneModel();
            if (diagnosis_.isAmongPairs) {
                std::erase_if(numbers.pairs, [&](const ValuePair& other) { return other.b == pair.b; });
                numbers.pairs.insert(numbers.pairs.begin(), pair);
            }
        } else {
            // Only the shapes differ, by dimensions of size 1.
            const Model& beginning = *diagnosis_.beginning;
            const std::vector<ValueId>& outputs = beginning[beginning.entry].outputs;
            const auto finding = std::ranges::find_if(ofBeginning.outputs, &OutputFinding::isDifference);
            const auto named = std::ranges::find_if(outputs, [&](ValueId output) {
                return finding != ofBeginning.outputs.end() && beginning[output].name == finding->output;
            });
            diagnosis_.value = named == outputs.end() ? outputs.back() : *named;
        }
    }

    const ComparedModel& reference_;
    const ComparedModel& suspect_;
    bool suspectsB_;
    const Matching& matching_;
    NumericOptions options_;
    Progress& progress_;
    const BackEnd& backEnd_;
    std::vector<NodeId> order_;
    BackEndDiagnosis diagnosis_;
    std::uint32_t runs_ = 0;
};

} // namespace

void diagnoseBackEnd(const ComparedModel& a, const ComparedModel& b, const Matching& matching, NumericOptions options,
                     NumericComparison& numbers, Progress& progress) {
    const BackEnd& ofA = backEndFor(*a.model, a.backEnd);
    const BackEnd& ofB = backEndFor(*b.model, b.backEnd);
    if ((ofA.givesOnlyOutputs || ofB.givesOnlyOutputs) && !numbers.recording) {
        const bool suspectsB = ofB.givesOnlyOutputs && ofB.lowerLevels.size() >= ofA.lowerLevels.size();
        Investigation(a, b, suspectsB, matching, std::move(options), progress).run(numbers);
    }
}

std::vector<std::vector<std::string>> findCures(const ComparedModel& a, const ComparedModel& b,
                                                const Matching& matching, NumericOptions options,
                                                const NumericComparison& numbers, Progress& progress) {
    return Investigation(a, b, true, matching, std::move(options), progress).curesOf(numbers);
}

Datum valueOnBackEnd(const ComparedModel& side, ValueId value, const std::optional<BackEndDiagnosis>& diagnosis,
                     Progress& progress) {
    const bool isFirstWrong = diagnosis && diagnosis->value == value && diagnosis->model == side.model;
    const Model& model = isFirstWrong ? *diagnosis->beginning : *side.model;
    const std::vector<ValueId>& outputs = model[model.entry].outputs;
    const auto output = std::ranges::find(outputs, value);
    const BackEnd& backEnd = backEndFor(model, side.backEnd);
    if (output == outputs.end()) {
        fail("the back end {} gives only the outputs", backEnd.name);
    }
    const BackEndOutputs run = runOn(backEnd, model, side.setup, progress);
    if (!run.outcome.finished) {
        throw Error(run.outcome.message);
    }
    return run.outputs.at(output - outputs.begin());
}

} // namespace graphloupe
