#pragma once

#include "core/edit/pass.h"

namespace graphloupe::passes {

Pass removeDeadNodes();
Pass foldConstants();
Pass inlineFunctions();
Pass convertOpset();
Pass convertPrecision();
Pass setDimension();
Pass makeBatchDynamic();

} // namespace graphloupe::passes
