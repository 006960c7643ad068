#pragma once

#include "core/base/progress.h"
#include "core/run/inputs.h"

/// A trace records the sizes of one call, yet mostly computes with those of its inputs, so its export can take others.
namespace graphloupe {

/// With the fixed axes open that are among `names`: `x[1]` is one axis, and `batch` the first of each input that
/// agrees with the first input. A model that enforces its input types stays as it is.
Model withOpenedAxes(Model source, const std::vector<std::string>& names);

/// Why `opened` does not run with other sizes than `source` has, as a sentence that names the node. Empty where it
/// does.
std::string objectionToOpening(const Model& source, const Model& opened, RunSetup setup,
                               Progress& progress = Progress::unwatched());

} // namespace graphloupe
