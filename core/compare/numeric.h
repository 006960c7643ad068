#pragma once

#include "core/compare/back_end.h"
#include "core/compare/diagnosis.h"
#include "core/compare/outputs.h"
#include "core/compare/value_pairs.h"
#include "core/run/inputs.h"
#include "core/run/kernel.h"
#include "core/run/run_state.h"

/// Runs two models on the same inputs, and measures how far their values are apart.
namespace graphloupe {

struct NumericOptions {
    Tolerance tolerance;
    /// Feeds each node of B's entry graph with A's values, so that only a node that makes an error shows one.
    bool isolated = false;
    /// The user's own pairs, A's value first. None in its place says that B's value has no partner.
    std::vector<std::pair<ValueId, ValueId>> corrections;

    static auto fields(auto& self) { return std::tie(self.tolerance, self.isolated, self.corrections); }
};

/// One model with what its run starts from.
struct ComparedModel {
    Snapshot model;
    RunSetup setup;
    /// One of allBackEnds. Empty for the default.
    std::string backEnd;
};

struct NumericComparison {
    /// In the order of B's run. A value in a loop or function is compared as it was the last time.
    std::vector<ValuePair> pairs;
    RunOutcome a;
    RunOutcome b;
    /// Empty unless both runs finished.
    std::vector<OutputFinding> outputs;
    /// Added by diagnoseBackEnd.
    std::optional<BackEndDiagnosis> diagnosis;

    /// The first pair that is beyond the tolerance and not doubtful, or null.
    const ValuePair* firstDivergence() const;
    /// Whether a pair diverges, a run failed, or an output is missing or of another shape.
    bool showsDifference() const;

    static auto fields(auto& self) { return std::tie(self.pairs, self.a, self.b, self.outputs); }
};

/// Both runs share one worker, so that no tensor has to travel, and A's memory budget. Blocks, on any thread.
NumericComparison compareRuns(const ComparedModel& a, const ComparedModel& b, const Matching& matching,
                              const NumericOptions& options, Progress& progress = Progress::unwatched());

/// A's value as B's node can take it: with the dtype and the dimensions of size 1 that `own` has.
Datum standIn(const Datum& reference, const Type& own);

/// The worker's half of compareRuns.
constexpr std::string_view compareService = "compare";
std::string serveComparison(std::string_view request, const ProviderFactory& factory);

} // namespace graphloupe
