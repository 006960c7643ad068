#pragma once

#include "core/passes/simplify/editor.h"

namespace graphloupe::simplification {

/// Has the interpreter compute the standard nodes that read only constants, for many graphs in one run.
class ConstantComputer {
public:
    /// After a sweep over `roots`. Says whether it has replaced any result.
    bool compute(Editor& editor, const std::vector<GraphId>& roots);

private:
    bool computeBatch(Editor& editor, std::span<const Fold> folds, std::int64_t opset);

    /// Those that failed or came out too large, and are not tried again.
    std::unordered_set<NodeId> givenUp_;
    std::size_t failedRuns_ = 0;
    bool hasReportedFailure_ = false;
};

} // namespace graphloupe::simplification
