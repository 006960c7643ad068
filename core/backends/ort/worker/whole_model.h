#pragma once

#include "core/backends/ort/ort.h"

namespace graphloupe {

/// The `run` of ortBackEnd.
BackEndRun runWholeModel(const BackEndCall& call, OrtLevel level);

} // namespace graphloupe
