#pragma once

#include "core/compare/back_end.h"

namespace graphloupe {

/// The `run` of ortBackEnd.
BackEndRun runWholeModel(const BackEndCall& call);

} // namespace graphloupe
