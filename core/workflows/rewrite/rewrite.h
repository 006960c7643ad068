#pragma once

#include "core/edit/edit.h"
#include "core/workflows/verification.h"

/// Applying edits, and holding each pass among them to its promise.
namespace graphloupe {

struct PassReport {
    const Pass* pass = nullptr;
    /// Among the edits.
    std::size_t position = 0;
    /// What it changed, a line each. None where the model is as it was.
    std::vector<std::string> changes;
    /// Absent where it promises nothing or changed nothing, or none was asked for.
    std::optional<Verification> verification;

    bool breaksPromise() const { return verification && verification->verdict == Verification::Verdict::Differs; }
};

/// Computes constants with the interpreter. `samples` holds at least one setup.
EditContext runningContext(std::filesystem::path folder, std::vector<RunSetup> samples);
/// A report for each, up to the first that breaks its promise. They run on the samples of a runningContext.
std::vector<PassReport> reportPasses(std::span<const AppliedPass> passes, const EditContext& context, bool verifies,
                                     Progress& progress = Progress::unwatched());

} // namespace graphloupe
