#pragma once

#include "core/passes/simplify/editor.h"

namespace graphloupe::simplification {

/// Renames the values of nested graphs that hide one of a graph around them, which they might come to read.
void renameHidingValues(Rewriter& rewriter, GraphId root);

/// Puts the branch that an If always takes in its place.
class BranchResolver {
public:
    explicit BranchResolver(Editor& editor) : editor_(editor) {}

    /// Whether it has retired the node.
    bool resolve(NodeId node);

private:
    void countNames();

    Editor& editor_;
    /// A name that only one element has can move to another graph.
    std::unordered_map<std::string, std::size_t> valueNames_;
    std::unordered_map<std::string, std::size_t> nodeNames_;
};

} // namespace graphloupe::simplification
