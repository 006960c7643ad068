#pragma once

#include "core/analysis/effects.h"
#include "core/compare/back_end.h"
#include "core/compare/outputs.h"
#include "core/run/inputs.h"
#include "core/workflows/verification.h"

/// One set of inputs, run through a source and its export or its rewritten version.
namespace graphloupe {

/// A tensor of floats in another such dtype. Anything else stays as it is.
Datum roundedTo(const Datum& datum, DType dtype);

struct ExportTrial {
    /// With every input that the export takes, generated or given.
    RunSetup ofSource;
    RunSetup ofExport;
    /// The source's outputs.
    std::vector<OutputPart> expected;
    /// Where one back end runs both, it runs them side by side, and this is the export's run.
    std::optional<BackEndOutputs> actual;
};

struct TrialResult {
    std::vector<OutputFinding> findings;
    double largestDifference = 0;
    std::string output;
    /// Those that depend on random numbers, and of which only the shapes were compared.
    std::vector<std::string> randomOutputs;
    /// The names of the back ends that took part, and what kept the others from it.
    std::vector<std::string> backEnds;
    std::vector<std::string> notes;
    /// Why the export is wrong, as a clause. Empty where it is not.
    std::string fault;
};

class ExportTrials {
public:
    ExportTrials(const Model& source, const Model& exported, const VerificationTerms& terms, Progress& progress);

    /// Runs the source. Throws where that fails.
    ExportTrial prepare(RunSetup setup) const;
    /// Runs the export on each back end that takes it.
    TrialResult run(const ExportTrial& trial) const;

private:
    std::vector<OutputPart> runSource(const RunSetup& setup) const;
    void measure(const ExportTrial& trial, std::vector<OutputPart> actual, TrialResult& result) const;
    bool hasRandomSizes(const ExportTrial& trial, std::size_t output) const;
    std::string firstDifference(const ExportTrial& trial) const;
    bool takesPart(const BackEnd& backEnd) const;
    bool failsSourceToo(const BackEnd& backEnd, const ExportTrial& trial) const;

    /// With an output for each weight or input whose new value the export gives.
    Snapshot source_;
    const Model& exported_;
    VerificationTerms terms_;
    Progress& progress_;
    Tolerance tolerance_;
    /// The values of the export's entry graph that depend on random numbers.
    ValueSet random_;
};

} // namespace graphloupe
