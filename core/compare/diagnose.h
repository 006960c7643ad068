#pragma once

#include "core/compare/numeric.h"

/// Finds out why a back end that gives only outputs disagrees, by running it again: with fewer optimisations, and on
/// beginnings of the model. Asking it for a value within would keep its optimisers from fusing that value away.
namespace graphloupe {

/// Fills `numbers.diagnosis` where either side runs on such a back end; B, if both do. `numbers` are of `a` and `b`,
/// whose setups hold all inputs. Where the two are one model, the first value that differs joins the pairs.
void diagnoseBackEnd(const ComparedModel& a, const ComparedModel& b, const Matching& matching, NumericOptions options,
                     NumericComparison& numbers, Progress& progress = Progress::unwatched());

/// Only the `cures` of that diagnosis, for B.
std::vector<std::vector<std::string>> findCures(const ComparedModel& a, const ComparedModel& b,
                                                const Matching& matching, NumericOptions options,
                                                const NumericComparison& numbers, Progress& progress);

/// What such a back end gave for one of the pairs in `diagnosis`'s comparison. Runs it again.
Datum valueOnBackEnd(const ComparedModel& side, ValueId value, const std::optional<BackEndDiagnosis>& diagnosis,
                     Progress& progress = Progress::unwatched());

} // namespace graphloupe
