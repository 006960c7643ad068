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

    /// With a run only the numbers decide.
    bool differs() const;
    /// A sentence for each run that did not finish.
    std::vector<std::string> failures() const;
    std::string json() const;
    /// A row for each pair of values, or without a run for each change.
    std::string csv() const;
};

std::string_view changeKindName(Change::Kind kind);
/// All the measures on one line.
std::string errorText(const ErrorMeasures& error);

} // namespace graphloupe
