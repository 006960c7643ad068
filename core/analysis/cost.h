#pragma once

#include "core/analysis/shapes.h"

#include <span>

/// What a model costs to store and to run, as far as its shapes tell.
namespace graphloupe {

struct Cost {
    /// Elements of weights: constant tensors of rank 1 or more that hold floats, or integers of 8 bits or fewer.
    std::uint64_t parameters = 0;
    /// Of those weights.
    std::uint64_t bytes = 0;
    /// In convolutions, matrix products, attention and recurrences. A loop's body counts once.
    double multiplyAdds = 0;
    /// `multiplyAdds` took a symbolic dimension for 1.
    bool symbolic = false;
    /// Nodes that are missing from `multiplyAdds`, since their shapes are unknown.
    std::uint32_t uncounted = 0;
};

/// With the graphs that the nodes own. A weight that several of them share counts once.
Cost costOf(const Model& model, const InferredShapes& shapes, std::span<const NodeId> nodes);
/// False for a node that adds nothing to any cost, as most do.
bool mayHaveCost(const Model& model, NodeId node);
/// For each of the nodes alone, without its graphs. A shared weight counts at its first user.
std::vector<Cost> costByNode(const Model& model, const InferredShapes& shapes, std::span<const NodeId> nodes);
/// The weight that a value is, also behind Identity, Load or a constant node, or none.
ValueId weightBehind(const Model& model, ValueId value);

struct OperatorCost {
    std::string op;
    std::size_t count = 0;
    Cost cost;
};
/// The most frequent first.
std::vector<OperatorCost> costByOperator(const Model& model, const InferredShapes& shapes,
                                         std::span<const NodeId> nodes);

/// `950`, `25.6 M`, `4.09 G`.
std::string roundedCountText(double count);

} // namespace graphloupe
