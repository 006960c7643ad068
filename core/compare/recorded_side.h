#pragma once

#include "core/compare/numeric.h"
#include "core/ir/tensor_slice.h"

/// A recording as one side of a comparison: a copy of the other side's model, with the recorded names, on a back end
/// that gives the recorded values. core/workflows/recording_binding.h makes it.
namespace graphloupe {

/// Defined by core/backends. It is not among allBackEnds, since it needs a recording.
const BackEnd& recordedBackEnd();

/// With its axes in the model's order.
Datum datumOf(const RecordedValue& recorded);
/// All of a tensor of `sizes`, with its axes in the order `axes`, or as they are where that is empty.
TensorSlice permutedSlice(const Sizes& sizes, const std::vector<std::int64_t>& axes);

/// matchModels, except that a recording's elements are those of its model.
Matching matchSides(const ComparedModel& a, const ComparedModel& b, Progress& progress = Progress::unwatched());

/// Where a side is a recording: says how its values were paired, and forgives the outputs that it lacks.
void accountForRecording(const ComparedModel& a, const ComparedModel& b, NumericComparison& comparison);

} // namespace graphloupe
