#pragma once

#include "core/edit/edit.h"
#include "core/workflows/verification.h"

namespace graphloupe {

/// Compares the two versions on inputs that both take, and runs the new one at sizes that only it takes.
Verification verifyPass(const AppliedPass& applied, std::span<const RunSetup> samples, Progress& progress);

} // namespace graphloupe
