#pragma once

#include "core/passes/simplify/editor.h"

namespace graphloupe::simplification {

/// Remembers the nodes of a sweep, so that a later one that gives the same can go.
class EqualNodes {
public:
    explicit EqualNodes(Editor& editor) : editor_(editor) {}

    /// Whether it has retired the node.
    bool merge(NodeId node);

private:
    /// Whether the same operands surely give the same results. Nothing is sure of an operator without a schema.
    bool isPure(NodeId node);
    bool isPureFunction(GraphId function);
    /// The earlier node with this key that the present graph can see. Where there is none, `node` becomes it.
    NodeId earlier(const std::string& key, NodeId node);

    Editor& editor_;
    std::unordered_map<GraphId, std::unordered_map<std::string, NodeId>> seen_;
    std::unordered_map<GraphId, bool> pureFunctions_;
};

} // namespace graphloupe::simplification
