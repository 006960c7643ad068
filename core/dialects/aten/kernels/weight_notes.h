#pragma once

#include "core/dialects/aten/kernels/archive.h"

namespace graphloupe::libtorch {

/// Finds out what the code may do to each constant's memory, and notes it in the model of `shown`: see WeightNote.
/// `hidden` has the submodules' methods that no shown method calls.
void addWeightNotes(Archive& archive, FlatArchive& shown, const FlatArchive& hidden);

} // namespace graphloupe::libtorch
