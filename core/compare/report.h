#pragma once

#include "core/compare/changes.h"
#include "core/compare/numeric.h"

namespace graphloupe {

/// All that is known of two models' differences.
struct ComparisonReport {
    const Model& a;
    const Model& b;
    const std::vector<Change>& changes;
    /// Null where they were not run.
    const NumericComparison* numbers = nullptr;

    enum class Verdict : std::uint8_t { Same, Different, NothingShown };

    /// With a run only the numbers decide.
    Verdict verdict() const;
    /// Also where nothing was shown, since that is no pass.
    bool differs() const { return verdict() != Verdict::Same; }
    /// A sentence for each reason why finding no difference proves nothing.
    std::vector<std::string> doubts() const;
    /// A sentence for each output that is missing, extra, or of another type.
    std::vector<std::string> outputNotes() const;
    /// A sentence for each run that did not finish.
    std::vector<std::string> failures() const;
    /// What the optimisations of a back end do to the result, or how a recording was read.
    std::vector<std::string> backEndNotes() const;
    /// `in iteration 3`, and in which sample. Empty for a pair that was compared once.
    std::string occasionOf(const ValuePair& pair) const;
    /// `at conv (Conv)`, and the occasion.
    std::string placeOf(const ValuePair& pair) const;
    std::string json() const;
    /// A row for each pair of values, or without a run for each change.
    std::string csv() const;
};

std::string_view changeKindName(Change::Kind kind);
/// All the measures on one line.
std::string errorText(const ErrorMeasures& error);

/// What went wrong at its node. Empty where there is no more to say than that the values differ.
std::string faultText(const Fault& fault);

} // namespace graphloupe
