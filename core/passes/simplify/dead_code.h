#pragma once

#include "core/edit/rewriter.h"

namespace graphloupe::simplification {

/// Removes the nodes and weights that no output needs, from the graph and those within it. In any dialect.
void removeDeadCode(Rewriter& rewriter, GraphId root);
void removeUncalledFunctions(Rewriter& rewriter);

} // namespace graphloupe::simplification
