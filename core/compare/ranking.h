#pragma once

#include "core/compare/judgement.h"

namespace graphloupe {

/// Runs A once for each layer, with that layer's own error in B and no other, and measures the outputs. The worst
/// first.
Ranking rankLayers(const ComparedRun& a, const Isolation& isolation, Tolerance tolerance, const ReportShare& report);

} // namespace graphloupe
