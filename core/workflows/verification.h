#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"
#include "core/run/inputs.h"

/// Whether a converted or exported model gives the results of its source.
namespace graphloupe {

struct BackEnd;

struct Verification {
    enum class Verdict : std::uint8_t {
        Matches,
        Differs,     ///< Or it is invalid, or does not run where the source does.
        NotVerified, ///< The source does not run, or an output is random, or NaN or empty on all inputs tried.
    };

    Verdict verdict = Verdict::Matches;
    /// For the user: the verdict with its reason, or with what it rests on.
    std::string text;
    /// A sentence each, without its full stop.
    std::vector<std::string> notes;
    /// Of a match.
    double largestDifference = 0;
};

struct VerificationTerms {
    /// It is another version of the same model, and no export.
    bool isRewrite = false;
    /// Each floating-point output may be off by this share of its largest magnitude.
    double allowedError = 0;
    bool triesOtherSizes = true;
    /// Runs both models. Without it the source is stepped, and the other runs on every back end.
    const BackEnd* onlyOn = nullptr;
    /// Leaves out the back ends that hold all weights in memory.
    bool stepsOnly = false;
};

/// Runs both on the same inputs, at two sizes of the dimensions that `exported` leaves open.
Verification verifyExport(const Model& source, const Model& exported, const RunSetup& setup,
                          Progress& progress = Progress::unwatched());
Verification verifyAgainst(const Model& source, const Model& result, const RunSetup& setup,
                           const VerificationTerms& terms, Progress& progress);

} // namespace graphloupe
