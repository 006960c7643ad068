#pragma once

#include "core/compare/outputs.h"
#include "core/run/inputs.h"

/// One set of inputs, run through a source and its export.
namespace graphloupe {

struct ExportTrial {
    /// With every input that the export takes, generated or given.
    RunSetup ofSource;
    RunSetup ofExport;
    /// The source's outputs.
    std::vector<OutputPart> expected;
};

/// Runs the source. Throws where that fails.
ExportTrial prepareTrial(const Model& source, const Model& exported, RunSetup setup, Progress& progress);

struct TrialResult {
    std::vector<OutputFinding> findings;
    double largestDifference = 0;
    std::string output;
    /// Those that depend on random numbers, and were not compared.
    std::vector<std::string> randomOutputs;
    /// The names of the back ends that took part, and what kept the others from it.
    std::vector<std::string> backEnds;
    std::vector<std::string> notes;
    /// Why the export is wrong, as a clause. Empty where it is not.
    std::string fault;
};

/// Runs the export on each back end that takes it.
TrialResult runTrial(const Model& source, const Model& exported, const ExportTrial& trial, Progress& progress);

} // namespace graphloupe
