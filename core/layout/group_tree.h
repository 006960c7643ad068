#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

#include <span>

namespace graphloupe {

struct Group;
using GroupId = Id<Group>;

/// A node or a group: exactly one of the two ids names something.
struct Member {
    NodeId node;
    GroupId group;

    bool operator==(const Member&) const = default;
};

struct Group {
    enum class Kind : std::uint8_t {
        Root,
        Scope,   ///< A name scope.
        Repeat,  ///< `repeats` blocks of the same structure in a row.
        Block,   ///< One of those, where it is not a scope.
        Shapes,  ///< Shape, and arithmetic on its result.
        Stretch, ///< A part of something too large to show at once.
    };

    Kind kind = Kind::Root;
    /// `layers.0`, `layers.0 … 31`.
    std::string label;
    /// The same in the tree of an edited model, where the group is still there.
    std::string key;
    GroupId parent;
    std::uint32_t depth = 0;
    std::uint32_t repeats = 1;
    /// What is drawn in it, each after those it reads.
    std::vector<Member> members;
    /// Nodes that are drawn as a part of one of its member nodes.
    std::vector<NodeId> absorbed;
    /// At any depth, absorbed ones too.
    std::uint32_t nodeCount = 0;
    /// Its drawn nodes at any depth are `GroupTree::order()[first, last)`.
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    /// The values that cross its border, apart from constants.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
};

struct GroupingOptions {
    /// Constants, constant lists, GetAttr chains, Load and UpdateState become a part of the node that uses them.
    bool absorbConstants = true;
    /// So do Shape and the arithmetic on its result.
    bool absorbShapeArithmetic = false;
    /// Off, nodes are only cut into stretches, where there are too many.
    bool byScope = true;
    /// Where it is not empty, all other nodes are left out.
    std::vector<NodeId> only;

    bool operator==(const GroupingOptions&) const = default;
};

/// The nodes of one graph, in nested groups that are small enough to lay out at once. It never changes.
class GroupTree {
public:
    static constexpr GroupId root{0};

    GroupTree(const Model& model, GraphId graph, const GroupingOptions& options = {},
              Progress& progress = Progress::unwatched());

    GraphId graph() const { return graph_; }
    /// Ids run from 0 to this, and a group's is smaller than those of all within it.
    std::uint32_t size() const { return static_cast<std::uint32_t>(groups_.size()); }
    const Group& operator[](GroupId id) const { return groups_[id.index]; }
    /// The drawn nodes, group by group.
    const std::vector<NodeId>& order() const { return order_; }

    /// The innermost one. None for a node that is not in the tree.
    GroupId groupOf(NodeId node) const { return place(node).group; }
    /// The node that stands for it: itself, unless it is absorbed. None for a node that is not in the tree.
    NodeId hostOf(NodeId node) const { return place(node).host; }
    bool isDrawn(NodeId node) const { return node && hostOf(node) == node; }
    bool isAbsorbed(NodeId node) const { return hostOf(node) && hostOf(node) != node; }
    /// Of its host in `order()`.
    std::uint32_t positionOf(NodeId node) const { return place(node).position; }
    /// At any depth.
    bool contains(GroupId group, NodeId node) const;
    /// The name of the scope that it has to itself (`conv1`), or empty.
    std::string_view captionOf(NodeId node) const;
    /// The values that reach a drawn node as edges, with their input slots. A value that one of its nested graphs reads
    /// has the slot `captured`.
    struct Operand {
        static constexpr std::uint32_t captured = UINT32_MAX;
        ValueId value;
        std::uint32_t slot = 0;
    };
    std::span<const Operand> operandsOf(NodeId node) const;

    /// At any depth, absorbed ones too.
    std::vector<NodeId> nodesIn(GroupId group) const;
    /// The labels from the outside in: `encoder/layer.0/attention`.
    std::string pathOf(GroupId group) const;

private:
    friend class GroupTreeBuilder;

    struct Place {
        GroupId group;
        NodeId host;
        std::uint32_t position = UINT32_MAX;
        std::uint32_t caption = 0;
        std::uint32_t firstOperand = 0;
        std::uint32_t operandCount = 0;
    };
    const Place& place(NodeId node) const {
        static const Place nowhere;
        return node.index < places_.size() ? places_[node.index] : nowhere;
    }

    GraphId graph_;
    std::vector<Group> groups_;
    std::vector<NodeId> order_;
    std::vector<Place> places_;
    std::vector<Operand> operands_;
    std::vector<std::string> captions_;
};

} // namespace graphloupe
