#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"
#include "core/run/inputs.h"

/// Whether a converted or exported model gives the results of its source.
namespace graphloupe {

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
};

/// Runs both on the same inputs, at two sizes of the dimensions that `exported` leaves open.
Verification verifyExport(const Model& source, const Model& exported, const RunSetup& setup,
                          Progress& progress = Progress::unwatched());

} // namespace graphloupe
