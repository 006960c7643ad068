#pragma once

#include "core/compare/back_end.h"
#include "core/compare/diagnosis.h"
#include "core/compare/outputs.h"
#include "core/compare/recording_account.h"
#include "core/compare/value_pairs.h"
#include "core/run/inputs.h"
#include "core/run/kernel.h"
#include "core/run/run_state.h"

/// Runs two models on the same inputs, and measures how far their values are apart.
namespace graphloupe {

struct NumericOptions {
    /// Without one, each pair is allowed what the precision of its values explains.
    std::optional<Tolerance> tolerance;
    /// Feeds each node with the other model's values, so that only a node that makes an error shows one.
    bool isolated = false;
    /// The user's own pairs, A's value first. None in its place says that B's value has no partner.
    std::vector<std::pair<ValueId, ValueId>> corrections;
    bool outputsOnly = false;
    /// Measures what each layer's error costs at the outputs.
    bool ranks = false;
    /// Which of how many comparisons this is, for the progress that it reports.
    std::uint32_t sample = 0;
    std::uint32_t samples = 1;

    static auto fields(auto& self) {
        return std::tie(self.tolerance, self.isolated, self.corrections, self.outputsOnly, self.ranks, self.sample,
                        self.samples);
    }
};

/// One model with what its run starts from.
struct ComparedModel {
    Snapshot model;
    RunSetup setup;
    /// One of allBackEnds. Empty for the default.
    std::string backEnd;
    /// Where it stands for recorded tensors; see recorded_side.h.
    std::optional<RecordingAccount> recording;
};

struct LayerCost {
    ValuePair pair;
    /// With this layer's error alone: the norm of an output's error over that of the output, for the worst output.
    double cost = 0;
};

struct Ranking {
    /// The worst first.
    std::vector<LayerCost> layers;
    /// Past the limit of layers, those with the smallest errors of their own.
    std::uint64_t unranked = 0;

    static auto fields(auto& self) { return std::tie(self.layers, self.unranked); }
};

struct NumericComparison {
    /// In the order of B's run.
    std::vector<ValuePair> pairs;
    RunOutcome a;
    RunOutcome b;
    /// Empty unless both runs finished.
    std::vector<OutputFinding> outputs;
    /// Added by diagnoseBackEnd.
    std::optional<BackEndDiagnosis> diagnosis;
    /// No tolerance was given, and a model has narrow floats or integer codes.
    bool isByPrecision = false;
    std::optional<Ranking> ranking;
    /// What to call each, where there were several.
    std::vector<std::string> samples;
    /// Where a side is a recording.
    std::optional<RecordingAccount> recording;

    /// The first pair that is beyond the tolerance and not doubtful, or null.
    const ValuePair* firstDivergence() const;
    /// Whether a pair diverges, a run failed, or an output is missing or of another shape.
    bool showsDifference() const;

    static auto fields(auto& self) {
        return std::tie(self.pairs, self.a, self.b, self.outputs, self.isByPrecision, self.ranking, self.samples);
    }
};

/// Both runs share one worker, so that no tensor has to travel, and A's memory budget. Blocks, on any thread.
NumericComparison compareRuns(const ComparedModel& a, const ComparedModel& b, const Matching& matching,
                              const NumericOptions& options, Progress& progress = Progress::unwatched());

/// The worker's half of compareRuns.
constexpr std::string_view compareService = "compare";
std::string serveComparison(std::string_view request, const ProviderFactory& factory,
                            const std::function<void(double)>& reportFraction);

} // namespace graphloupe
