#include "core/passes/passes.h"
#include "core/passes/simplify/dead_code.h"

namespace graphloupe::passes {
namespace {

void removeAllDeadNodes(Rewriter& rewriter, const PassArguments&) {
    for (const GraphId root : rewriter.model().topLevelGraphs()) {
        simplification::removeDeadCode(rewriter, root);
    }
    simplification::removeUncalledFunctions(rewriter);
}

} // namespace

Pass removeDeadNodes() {
    return {.name = "remove-dead-nodes",
            .title = "Remove Dead Nodes",
            .summary = "Remove the nodes, weights and functions that no output needs.",
            .run = removeAllDeadNodes};
}

} // namespace graphloupe::passes
