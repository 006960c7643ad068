#include "core/workflows/rewrite/pass_verification.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/back_end.h"
#include "core/ir/dialect.h"
#include "core/ir/elements.h"
#include "core/ir/traversal.h"
#include "core/run/blocking_run.h"
#include "core/workflows/export_trial.h"
#include "core/workflows/other_sizes.h"
#include "core/workflows/rewrite/change_summary.h"
#include "core/workflows/suspect_inputs.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

/// The bytes are those of both versions' weights.
constexpr std::uint64_t mostBytesOfSmall = 128 << 20;
constexpr std::size_t mostNodesOfSmall = 1000;

/// An axis of an input whose size is not declared alike in the two versions.
struct ChangedAxis {
    std::string input;
    std::size_t axis = 0;
    Dim before;
    Dim after;

    bool isOpened() const { return before.isFixed() && !after.isFixed(); }
    bool isResized() const { return before.isFixed() && after.isFixed(); }
};

ValueId inputCalled(const Model& model, const std::string& name) {
    const std::vector<ValueId>& inputs = model[model.entry].inputs;
    const auto found = std::ranges::find(inputs, name, [&](ValueId input) { return model[input].name; });
    return found == inputs.end() ? ValueId() : *found;
}

std::vector<ChangedAxis> changedAxes(const Model& before, const Model& after) {
    std::vector<ChangedAxis> axes;
    for (const ValueId input : before[before.entry].inputs) {
        const ValueId partner = before[input].constant ? ValueId() : inputCalled(after, before[input].name);
        const Shape old = before[input].type.shape.value_or(Shape());
        const Shape now = partner ? after[partner].type.shape.value_or(Shape()) : Shape();
        for (std::size_t axis = 0; old.size() == now.size() && axis < old.size(); ++axis) {
            if (old[axis].size != now[axis].size) {
                axes.push_back({before[input].name, axis, old[axis], now[axis]});
            }
        }
    }
    return axes;
}

/// Whether the model has the input, and takes this there once it is rounded to its dtype.
bool takesGiven(const Model& model, const std::string& name, const Datum& given) {
    const ValueId input = inputCalled(model, name);
    if (!input || !conventionsOf(model).enforcesInputTypes || !given.isTensor()) {
        return static_cast<bool>(input);
    }
    const Type& type = model[input].type;
    const auto fits = [](const Dim& dim, std::int64_t size) { return !dim.isFixed() || dim.size == size; };
    return (type.dtype == given.tensor().dtype || (isFloat(type.dtype) && isFloat(given.tensor().dtype))) &&
           (!type.shape || std::ranges::equal(*type.shape, given.tensor().sizes, fits));
}

RunSetup roundedFor(const Model& model, RunSetup setup) {
    for (auto& [name, datum] : setup.inputs) {
        if (const ValueId input = inputCalled(model, name)) {
            datum = roundedTo(datum, model[input].type.dtype);
        }
    }
    return setup;
}

/// For each input that a run generates, whether it gets a positive element, and whether it gets another one.
std::vector<bool> signsGenerated(const Model& model, const std::vector<ValueId>& inputs, const RunSetup& setup) {
    std::vector<bool> signs;
    for (const ValueId input : inputs) {
        const std::vector<double> elements = toDoubles(generateInput(model, input, setup).tensor());
        const auto positive = std::ranges::count_if(elements, [](double element) { return element > 0; });
        signs.insert(signs.end(), {positive > 0, positive < std::ssize(elements)});
    }
    return signs;
}

/// One draw of a flag takes one branch, and a few numbers may all have one sign. These seeds draw the other.
std::vector<std::uint64_t> seedsForOtherSigns(const Model& model, RunSetup setup) {
    constexpr std::int64_t mostElements = 16;
    constexpr int seedsLookedAt = 32;
    constexpr std::size_t mostSeeds = 3;
    std::vector<ValueId> inputs = model[model.entry].inputs;
    std::erase_if(inputs, [&](ValueId input) {
        const Type& type = model[input].type;
        // Several integers are ids, and no flag.
        const std::int64_t most = isInteger(type.dtype) ? 1 : mostElements;
        const bool holdsNumbers = isFloat(type.dtype) || isInteger(type.dtype) || type.dtype == DType::Bool;
        return !type.isTensor() || !holdsNumbers || model[input].constant || givenInput(model, input, setup) ||
               generateInput(model, input, setup).tensor().elementCount() > most;
    });
    std::vector<bool> seen = signsGenerated(model, inputs, setup);
    std::vector<std::uint64_t> seeds;
    for (int looked = 0; looked < seedsLookedAt && seeds.size() < mostSeeds; ++looked) {
        ++setup.seed;
        std::vector<bool> signs = signsGenerated(model, inputs, setup);
        std::transform(signs.begin(), signs.end(), seen.begin(), signs.begin(), std::logical_or());
        if (std::exchange(seen, signs) != signs) {
            seeds.push_back(setup.seed);
        }
    }
    return seeds;
}

class PassVerifier {
public:
    PassVerifier(const AppliedPass& applied, Progress& progress)
        : before_(*applied.before), after_(*applied.after), allowedError_(applied.allowedError), progress_(progress),
          axes_(changedAxes(before_, after_)) {}

    Verification verify(std::span<const RunSetup> samples) {
        const std::uint64_t bytes = constantBytes(before_) + constantBytes(after_);
        fitsInMemory_ = bytes < memoryBudget(samples.front());
        isLarge_ = bytes > mostBytesOfSmall || nodeCount(before_) > mostNodesOfSmall;
        if (std::ranges::any_of(axes_, &ChangedAxis::isResized)) {
            return withoutCommonInputs(samples.front());
        }
        const RunSetup first = setupForBoth(samples.front());
        Verification result = compare(first, true);
        if (samples.size() == 1 && result.verdict == Verification::Verdict::Matches) {
            tryOtherSigns(first, result);
        }
        for (std::size_t index = 1; index < samples.size() && result.verdict != Verification::Verdict::Differs;
             ++index) {
            progress_.report(static_cast<double>(index), static_cast<double>(samples.size()));
            if (Verification other = compare(setupForBoth(samples[index]), false); isWorse(other, result)) {
                result = std::move(other);
                result.text += fmt::format(" That was sample {} of {}.", index + 1, samples.size());
            }
        }
        if (samples.size() > 1 && result.verdict == Verification::Verdict::Matches) {
            result.text += fmt::format(" All {} samples match.", samples.size());
        }
        if (result.verdict != Verification::Verdict::Differs) {
            tryOpenedAxes(first, result);
        }
        return result;
    }

private:
    static bool isWorse(const Verification& one, const Verification& other) {
        return one.verdict == other.verdict
                   ? one.largestDifference > other.largestDifference
                   : one.verdict == Verification::Verdict::Differs || other.verdict == Verification::Verdict::Matches;
    }

    /// For a small model, one that runs it whole and as it is. Such a runtime takes longer to load a large one than
    /// stepping takes to run it. Null where none applies.
    const BackEnd* quickBackEnd() const {
        if (isLarge_) {
            return allBackEnds().data();
        }
        for (const BackEnd& backEnd : allBackEnds()) {
            if (fitsInMemory_ && !backEnd.lowerLevels.empty() && backEnd.appliesTo(before_)) {
                return &backEndFor(before_, backEnd.lowerLevels.front());
            }
        }
        return nullptr;
    }

    /// The quick run can only pass a result. Any doubt is settled by all back ends together.
    Verification compare(const RunSetup& setup, bool triesOtherSizes) const {
        VerificationTerms terms{.isRewrite = true, .allowedError = allowedError_, .triesOtherSizes = triesOtherSizes};
        // A whole run computes narrow floats as wide ones, and so hides what rounding does.
        terms.onlyOn = allowedError_ > 0 ? nullptr : quickBackEnd();
        if (terms.onlyOn) {
            if (Verification quick = verifyAgainst(before_, after_, setup, terms, progress_);
                quick.verdict == Verification::Verdict::Matches) {
                return quick;
            }
        }
        terms.onlyOn = nullptr;
        terms.stepsOnly = !fitsInMemory_;
        return verifyAgainst(before_, after_, setup, terms, progress_);
    }

    void tryOtherSigns(RunSetup setup, Verification& result) const {
        for (const std::uint64_t seed : seedsForOtherSigns(before_, setup)) {
            setup.seed = seed;
            Verification other = compare(setup, true);
            if (other.verdict == Verification::Verdict::Differs) {
                other.text += fmt::format(" The inputs were generated from seed {}.", seed);
                result = std::move(other);
                return;
            }
            if (other.verdict == Verification::Verdict::Matches) {
                result.notes.push_back(
                    fmt::format("with seed {} the largest difference is {:.3g}", seed, other.largestDifference));
            }
        }
    }

    /// An input that an earlier edit or the pass has made unfit is generated instead, which the verdict's notes say.
    RunSetup setupForBoth(RunSetup setup) const {
        std::erase_if(setup.inputs, [&](const auto& input) {
            const auto& [name, datum] = input;
            return !takesGiven(before_, name, datum) || (inputCalled(after_, name) && !takesGiven(after_, name, datum));
        });
        for (const ChangedAxis& changed : axes_) {
            const Dim& open = changed.before.isFixed() ? changed.after : changed.before;
            const std::int64_t size = std::max(changed.before.size, changed.after.size);
            setup.dims[open.symbol] = setup.dims[fmt::format("{}[{}]", changed.input, changed.axis)] = size;
        }
        return roundedFor(before_, std::move(setup));
    }

    /// Empty where it runs.
    std::string whyNoRun(const Model& model, const RunSetup& setup) const {
        if (const BackEnd* quick = quickBackEnd();
            quick && runOrCrashOn(*quick, model, setup, progress_).outcome.finished) {
            return {};
        }
        const RunOutcome outcome = runOrCrashOn(allBackEnds().front(), model, setup, progress_).outcome;
        return outcome.finished ? "" : stopText(model, {.node = outcome.node, .message = outcome.message});
    }

    Verification withoutCommonInputs(const RunSetup& given) const {
        RunSetup generated = given;
        generated.inputs.clear();
        if (const std::string reason = whyNoRun(before_, given); !reason.empty()) {
            return {Verification::Verdict::NotVerified,
                    "It is not verified, since the source does not run: " + withSuspectInputs(reason, before_, given)};
        }
        if (const std::string reason = whyNoRun(after_, generated); !reason.empty()) {
            return {Verification::Verdict::Differs, fmt::format("The result does not run: {}.", reason)};
        }
        return {Verification::Verdict::NotVerified,
                "The result runs, but it is not verified, since no input fits both it and its source."};
    }

    /// The opened axes, and all others that bear their symbols.
    AxisGroup openedAxesAt(std::int64_t (*otherSize)(std::int64_t)) const {
        AxisGroup group;
        for (const ValueId input : after_[after_.entry].inputs) {
            const Shape shape = after_[input].type.shape.value_or(Shape());
            for (std::size_t axis = 0; axis < shape.size(); ++axis) {
                const auto opened = std::ranges::find_if(axes_, [&](const ChangedAxis& changed) {
                    const bool isItself = changed.input == after_[input].name && changed.axis == axis;
                    const bool sharesSymbol = !shape[axis].symbol.empty() && changed.after.symbol == shape[axis].symbol;
                    return changed.isOpened() && (isItself || sharesSymbol);
                });
                if (opened != axes_.end()) {
                    group.push_back({after_[input].name, axis, otherSize(opened->before.size)});
                }
            }
        }
        return group;
    }

    /// Sizes that the source does not take have nothing to be compared with, but the result must run there.
    void tryOpenedAxes(const RunSetup& shared, Verification& result) const {
        if (std::ranges::none_of(axes_, &ChangedAxis::isOpened) ||
            (result.verdict == Verification::Verdict::NotVerified && !whyNoRun(before_, shared).empty())) {
            return;
        }
        RunSetup setup = roundedFor(after_, shared);
        for (const ValueId input : after_[after_.entry].inputs) {
            if (!after_[input].constant && !givenInput(after_, input, shared)) {
                setup.inputs[after_[input].name] = generateInput(after_, input, shared);
            }
        }
        setup.dims.clear();
        std::string fault;
        // A network with strides may take only some sizes, and a table of positions no larger ones.
        for (const auto otherSize : {+[](std::int64_t size) { return size > 2 ? size - 1 : size + 1; },
                                     +[](std::int64_t size) { return size * 2; }}) {
            const AxisGroup group = openedAxesAt(otherSize);
            const std::string place = fmt::format("the size {} on axis {} of '{}'", group.at(0).otherSize,
                                                  group[0].axis, printable(group[0].input));
            const std::string reason = whyNoRun(after_, withOtherSizes(setup, group));
            if (reason.empty()) {
                result.text += fmt::format(" It also runs with {}, which its source does not take.", place);
                return;
            }
            fault = fault.empty() ? fmt::format("The result does not run with {}: {}.", place, reason) : fault;
        }
        result = {Verification::Verdict::Differs, fault};
    }

    const Model& before_;
    const Model& after_;
    double allowedError_;
    Progress& progress_;
    std::vector<ChangedAxis> axes_;
    /// Both versions, with all their weights.
    bool fitsInMemory_ = false;
    bool isLarge_ = false;
};

} // namespace

Verification verifyPass(const AppliedPass& applied, std::span<const RunSetup> samples, Progress& progress) {
    return PassVerifier(applied, progress).verify(samples);
}

} // namespace graphloupe
