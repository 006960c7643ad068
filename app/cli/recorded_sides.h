#pragma once

#include "app/cli/arguments.h"
#include "core/workflows/recording_binding.h"

namespace graphloupe {

/// The sides of `compare`, with their inputs, where A or B is recorded tensors. Nothing where both are models. `pairs`
/// are the user's own, by names in A and in B.
std::optional<ComparedSides> openRecordedSides(const Arguments& arguments,
                                               const std::vector<std::pair<std::string, std::string>>& pairs);

} // namespace graphloupe
