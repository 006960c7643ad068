#include "core/workflows/verification.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/other_inputs.h"
#include "core/ir/dialect.h"
#include "core/lower/target.h"
#include "core/workflows/export_trial.h"
#include "core/workflows/input_binding.h"
#include "core/workflows/other_sizes.h"
#include "core/workflows/suspect_inputs.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

using Verdict = Verification::Verdict;

/// Each costs a run of the source.
constexpr std::size_t mostGroupsTriedAlone = 12;

class Verifier {
public:
    Verifier(const Model& source, const Model& exported, const RunSetup& setup, const VerificationTerms& terms,
             Progress& progress)
        : source_(source), exported_(exported), setup_(setup), terms_(terms),
          trials_(source, exported, terms, progress) {}

    Verification verify() {
        try {
            if (isExport()) {
                exported_.dialect().target()->check(exported_);
            }
        } catch (const Error& error) {
            return differs(error.what());
        }
        try {
            trial_ = trials_.prepare(setup_);
        } catch (const Error& error) {
            return {Verdict::NotVerified, fmt::format("It is not verified, since the source does not run: {}",
                                                      withSuspectInputs(error.what(), source_, setup_))};
        }
        noteGeneratedInputs();
        result_ = trials_.run(trial_);
        seekEvidence();
        if (!result_.fault.empty()) {
            return differs(result_.fault);
        }
        if (const std::optional<ExportTrial> drawn = trialBesideSamples()) {
            if (const std::string fault = faultIn(*drawn); !fault.empty()) {
                return differs(fmt::format("on inputs from seed {}, {}", drawn->ofSource.seed, fault));
            }
        }
        if (const std::optional<ExportTrial> resized = terms_.triesOtherSizes ? resizedTrial() : std::nullopt) {
            otherShapes_ = shapesText(*resized);
            if (const std::string fault = faultIn(*resized); !fault.empty()) {
                return differs(fmt::format("with {}, {}", otherShapes_, fault));
            }
        }
        std::ranges::copy(result_.notes, std::back_inserter(notes_));
        return agreement();
    }

private:
    bool isExport() const { return !haveSameDialect(source_, exported_); }

    std::string_view subject() const { return terms_.isRewrite ? "result" : "export"; }

    Verification differs(std::string_view reason) const {
        return {Verdict::Differs, fmt::format("The {} does not match its source: {}.", subject(), reason), notes_};
    }

    /// Inputs that the source does not take say nothing about the export.
    std::optional<ExportTrial> trialIfSourceRuns(const RunSetup& setup) const {
        try {
            return trials_.prepare(setup);
        } catch (const Error&) {
            return std::nullopt;
        }
    }

    /// The inputs that a file brings along may be all zeros, on which a wrong export agrees too.
    std::optional<ExportTrial> trialBesideSamples() const {
        const auto isGiven = [&](const auto& sample) { return setup_.inputs.contains(source_[sample.first].name); };
        RunSetup setup = setup_;
        ++setup.seed;
        return setup_.seed != 0 || std::ranges::all_of(source_.inputRules.samples, isGiven) ? std::nullopt
                                                                                            : trialIfSourceRuns(setup);
    }

    /// Of a further trial, whose largest difference counts too. Empty where it shows none.
    std::string faultIn(const ExportTrial& trial) {
        const TrialResult other = trials_.run(trial);
        if (other.largestDifference > result_.largestDifference) {
            result_.largestDifference = other.largestDifference;
            result_.output = other.output;
        }
        return other.fault;
    }

    void noteGeneratedInputs() {
        std::vector<std::string> names;
        for (const auto& [name, datum] : trial_.ofSource.inputs) {
            if (!setup_.inputs.contains(name)) {
                names.push_back(printable(name));
            }
        }
        if (!names.empty()) {
            notes_.push_back(fmt::format("inputs generated from seed {}: {}", setup_.seed, fmt::join(names, ", ")));
        }
    }

    void seekEvidence() {
        for (const InputTrial& inputs : inputTrials()) {
            RunSetup setup = setup_;
            if (!result_.fault.empty() || !lacksOnlyEvidence(result_.findings) ||
                !inputs.applyTo(setup, source_, setup_.inputs.empty())) {
                continue;
            }
            if (std::optional<ExportTrial> trial = trialIfSourceRuns(setup)) {
                TrialResult next = trials_.run(*trial);
                if (!next.fault.empty() || addEvidence(result_.findings, next.findings)) {
                    trial_ = std::move(*trial);
                    result_ = std::move(next);
                    otherNumbers_ = inputs.text();
                }
            }
        }
    }

    /// With as many of the open axes changed as the source allows. A weight may tie one down.
    std::optional<ExportTrial> resizedTrial() const {
        std::vector<AxisGroup> groups = openAxes(source_, exported_, trial_.ofExport.inputs);
        if (terms_.isRewrite) {
            dropFixedAxes(source_, groups);
        }
        // A rewrite that takes one dimension for another is right as long as the two are equal.
        if (const AxisGroup apart = terms_.isRewrite ? withSymbolsApart(exported_, groups) : AxisGroup();
            !apart.empty()) {
            if (std::optional<ExportTrial> trial = trialIfSourceRuns(withOtherSizes(trial_.ofSource, apart))) {
                return trial;
            }
        }
        RunSetup allChanged = trial_.ofSource;
        for (const AxisGroup& group : groups) {
            allChanged = withOtherSizes(std::move(allChanged), group);
        }
        std::optional<ExportTrial> best = groups.empty() ? std::nullopt : trialIfSourceRuns(allChanged);
        if (best) {
            return best;
        }
        std::vector<AxisGroup> waiting(groups.rbegin(), groups.rend());
        for (std::size_t tried = 0; !waiting.empty() && tried < mostGroupsTriedAlone; ++tried) {
            const AxisGroup group = std::move(waiting.back());
            waiting.pop_back();
            if (auto next = trialIfSourceRuns(withOtherSizes(best ? best->ofSource : trial_.ofSource, group))) {
                best = std::move(next);
            } else if (group.size() > 1) {
                // Their sizes may be equal by chance.
                std::ranges::transform(group, std::inserter(waiting, waiting.begin()),
                                       [](const InputAxis& axis) { return AxisGroup{axis}; });
            }
        }
        return best;
    }

    /// `x 2×3, y 3`
    static std::string shapesText(const ExportTrial& trial) {
        constexpr std::size_t mostShown = 4;
        std::vector<std::string> shapes;
        for (const auto& [name, datum] : trial.ofExport.inputs) {
            if (datum.isTensor()) {
                shapes.push_back(fmt::format("{} {}", printable(name), sizesText(datum.tensor().sizes)));
            }
        }
        if (shapes.size() > mostShown) {
            shapes.resize(mostShown);
            shapes.emplace_back("…");
        }
        return fmt::to_string(fmt::join(shapes, ", "));
    }

    std::string groundsText() const {
        std::string text = fmt::format("It {}ran on {}", isExport() ? "passed the full check, and " : "",
                                       fmt::join(result_.backEnds, " and "));
        if (const std::string shapes = shapesText(trial_); !shapes.empty()) {
            text += fmt::format(" with {}{}{}", shapes, otherShapes_.empty() ? "" : " and with ", otherShapes_);
        }
        if (!otherNumbers_.empty()) {
            text += fmt::format(". The usual inputs gave only NaNs or empty outputs, so it ran on {}", otherNumbers_);
        }
        return text + '.';
    }

    Verification agreement() const {
        std::vector<std::string> doubts;
        for (const OutputFinding& finding : result_.findings) {
            if (finding.isFailure()) {
                doubts.push_back(finding.text);
            }
        }
        if (!doubts.empty()) {
            return {Verdict::NotVerified,
                    fmt::format("Nothing could be compared: {}. So it is not verified: give inputs for which the "
                                "source computes numbers.",
                                fmt::join(doubts, "; ")),
                    notes_};
        }
        if (!result_.randomOutputs.empty()) {
            return {
                Verdict::NotVerified,
                fmt::format("It is not verified, since random numbers go into {}.", namesText(result_.randomOutputs)),
                notes_};
        }
        const std::string place = result_.output.empty() ? "" : fmt::format(", in '{}'", printable(result_.output));
        return {Verdict::Matches,
                fmt::format("The {} matches its source: the largest difference is {:.3g}{}. {}", subject(),
                            result_.largestDifference, place, groundsText()),
                notes_, result_.largestDifference};
    }

    const Model& source_;
    const Model& exported_;
    const RunSetup& setup_;
    VerificationTerms terms_;
    ExportTrials trials_;

    ExportTrial trial_;
    TrialResult result_;
    /// How the inputs were made, where the usual ones showed nothing.
    std::string otherNumbers_;
    std::string otherShapes_;
    std::vector<std::string> notes_;
};

} // namespace

Verification verifyExport(const Model& source, const Model& exported, const RunSetup& setup, Progress& progress) {
    return verifyAgainst(source, exported, setup, {}, progress);
}

Verification verifyAgainst(const Model& source, const Model& result, const RunSetup& setup,
                           const VerificationTerms& terms, Progress& progress) {
    return Verifier(source, result, setup, terms, progress).verify();
}

} // namespace graphloupe
