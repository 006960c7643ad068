#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"
#include "core/run/inputs.h"

/// Whether a converted or exported model gives the results of its source.
namespace graphloupe {

struct Verification {
    /// The largest absolute difference in any element, and the output that has it. Infinite where shapes differ, or
    /// only one side is NaN.
    double largestDifference = 0;
    std::string output;
    /// Whether every element is within the default Tolerance, and every output has shown something.
    bool matches = true;
    /// The outputs that were NaN, infinite or empty on all inputs that were tried, a sentence each.
    std::vector<std::string> doubts;
    /// The inputs that were not given.
    std::vector<std::string> generatedInputs;
    /// How they were made, where the usual ones showed nothing.
    std::string trial;
};

/// Runs both on the same inputs. Throws where either run fails.
Verification verifyExport(const Model& source, const Model& exported, const RunSetup& setup,
                          Progress& progress = Progress::unwatched());
/// One sentence for the user.
std::string verificationText(const Verification& verification);

} // namespace graphloupe
