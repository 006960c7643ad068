#pragma once

#include "core/edit/rewriter.h"

namespace graphloupe::simplification {

/// Makes the readers of equal constants of up to `mostBytes` share the first. Says whether any were found.
bool mergeEqualWeights(Rewriter& rewriter, GraphId root, std::uint64_t mostBytes);

} // namespace graphloupe::simplification
