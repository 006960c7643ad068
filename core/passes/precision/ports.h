#pragma once

#include "core/analysis/shapes.h"

#include <unordered_map>
#include <unordered_set>

namespace graphloupe::passes::precision {

using Values = std::unordered_set<ValueId>;

struct Change {
    DType from = DType::Float32;
    DType to = DType::Float16;
    /// The model's inputs and outputs change too.
    bool includesBoundary = false;
    /// Weights are stored in the new dtype, and all nodes compute in the old.
    bool onlyWeights = false;

    bool narrows() const { return from == DType::Float32; }
};

/// What stays in the old dtype, although it could change.
struct Kept {
    /// By Ports::leaderOf.
    std::unordered_set<NodeId> nodes;
    /// These are never rounded, so the nodes that make and read them are kept too.
    Values values;
};

/// Which operands and results of a model's nodes can change their dtype. A node changes all of those or none.
class Ports {
public:
    enum class Ability : std::uint8_t {
        Unconcerned, ///< It has nothing in the old dtype that it computes with.
        Switches,
        Unable,   ///< Its operator lacks the new dtype, or its types are not known.
        Settings, ///< It computes from sizes and small constants, where rounding would change a shape or a scale.
    };

    Ports(const Model& source, InferredShapes shapes, Change wanted);

    const Model& model;
    const Change change;

    /// Whether it is a tensor of the old dtype.
    bool concerns(ValueId value) const;
    DType dtypeOf(ValueId value) const { return shapes_.typeOf(value).dtype; }
    /// A constant, or the default of one of the model's inputs. Null for other values.
    const Datum* weightIn(ValueId value) const;
    bool isSmallWeight(ValueId value) const;
    /// Those that the change concerns, each after the values that it is computed from.
    const std::vector<ValueId>& values() const { return values_; }

    Ability ability(NodeId node) const { return abilities_[leaderOf(node).index]; }
    /// All calls of a function change together, and one stands for them. Any other node stands for itself.
    NodeId leaderOf(NodeId node) const;
    /// The node whose dtype the graph's inputs and outputs follow. None for the entry, and a function without calls.
    NodeId leaderOf(GraphId graph) const;
    /// Whether the operand may have any dtype, whatever the node computes in.
    bool takesAny(Use use) const;

    bool switches(NodeId node, const Kept& kept) const;
    /// The dtype in which a value that the change concerns is made, and in which a use reads it.
    DType held(ValueId value, const Kept& kept) const;
    DType wanted(Use use, const Kept& kept) const;

private:
    void survey(GraphId graph, Values& settings);
    bool isPlainTensor(ValueId value) const;
    Ability abilityOfOwner(NodeId node) const;
    Ability abilityOfOperator(NodeId node) const;
    bool followsNode(NodeId node, std::size_t slot) const;
    bool storesNewDType(ValueId weight, const Kept& kept) const;

    InferredShapes shapes_;
    std::vector<ValueId> values_;
    std::vector<Ability> abilities_;
    std::unordered_map<GraphId, NodeId> firstCalls_;
};

/// The attribute that gives the dtype of the node's result, as a number or a tensor. Null where there is none.
const Attribute* dtypeAttribute(const Node& node);

} // namespace graphloupe::passes::precision
