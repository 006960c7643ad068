#pragma once

#include "core/ir/model.h"

#include <functional>
#include <unordered_map>

namespace graphloupe::edits {

/// Keeps nodes after those that they read, and looks only at the nodes that must move. For that each node has a rank,
/// which grows along its graph. Others may remove nodes, and add them at either end of a graph.
class NodeRanks {
public:
    explicit NodeRanks(Model& model) : model_(model) {}

    /// Puts the producer of `value`, with what that depends on, before `user`. Refuses a cycle. It moves no more than
    /// it must, since among in-place operators the order is part of the meaning.
    void putProducerBefore(ValueId value, NodeId user);
    /// To the first place after all that it depends on.
    void moveUp(NodeId node);
    /// `add` adds a node at the end of the follower's graph.
    void addBefore(NodeId follower, const std::function<NodeId()>& add);
    /// After nodes have been moved, or have come to depend on others, in another way.
    void forget() { runsInOrder_.clear(); }

private:
    using Rank = std::int64_t;

    void prepare(GraphId graph);
    void rankAnew(GraphId graph);
    void moveAllBefore(std::vector<NodeId> moved, NodeId follower);
    Rank rankOf(NodeId node) const { return ranks_[node.index]; }

    Model& model_;
    std::vector<Rank> ranks_;
    /// Of the graphs that have been ranked: whether each node stands after those that it depends on, which only a cycle
    /// prevents.
    std::unordered_map<GraphId, bool> runsInOrder_;
};

} // namespace graphloupe::edits
