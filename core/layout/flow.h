#pragma once

#include "core/ir/model.h"

#include <span>

/// The steps that GroupTree is built in. They know a drawn node by its index in a Flow.
namespace graphloupe::grouping {

using Index = std::uint32_t;
inline constexpr Index none = UINT32_MAX;

/// The drawn nodes of a graph, each after those it reads, unless there is a cycle.
struct Flow {
    std::vector<NodeId> nodes;
    /// Equal for nodes with the same operator, attributes and sizes of weights.
    std::vector<std::uint64_t> signatures;
    std::vector<bool> computesShapes;
    std::vector<Index> firstSource{0};
    std::vector<Index> sources;

    Index size() const { return static_cast<Index>(nodes.size()); }
    /// The producer of each operand, or none.
    std::span<const Index> sourcesOf(Index node) const {
        return std::span(sources).subspan(firstSource[node], firstSource[node + 1] - firstSource[node]);
    }
};

inline std::uint64_t mixed(std::uint64_t seed, std::uint64_t next) {
    seed = (seed ^ next) * 0x9e3779b97f4a7c15;
    return seed ^ (seed >> 29);
}

std::uint64_t signatureOf(const Model& model, const Node& node);

/// The name scopes of a flow, as a tree whose root is 0.
struct Scopes {
    struct Scope {
        std::string name;
        Index parent = 0;
        Index depth = 0;
        /// Not from the model: a connected piece of shape arithmetic.
        bool isShapes = false;
    };
    std::vector<Scope> all{1};
    std::vector<Index> ofNode;

    Index common(Index a, Index b) const;
    /// The scope directly within `outer` that holds `inner`, or none where they are the same.
    Index below(Index outer, Index inner) const;
};

/// A node that has no scope, as after an edit, joins the one that it lies in the middle of. One that many scopes share
/// leaves the first of them, where the exporter put it.
Scopes findScopes(const Model& model, const Flow& flow);

/// Sorts `nodes` into parts of one label each, so that no part reads a later one. A label is split where that cannot
/// be helped, as for a module that is called twice. Labels count from 0. `scratch` is all none, before and after.
std::vector<std::vector<Index>> orderedParts(const Flow& flow, std::span<const Index> nodes,
                                             std::span<const Index> labels, std::vector<Index>& scratch);

/// The final order of a flow, as far as it is settled.
struct Sequence {
    const Flow& flow;
    std::vector<Index> nodes;
    /// By node.
    std::vector<Index> positions;
};

/// A node or a group, as a range of the sequence.
struct Item {
    Index first = 0;
    Index last = 0;
    Index group = none;
    std::uint64_t signature = 0;
    /// A group that is a scope of the model.
    bool isNamed = false;
};

struct Repeat {
    Index first = 0;
    Index period = 0;
    Index count = 0;
};

/// Runs of blocks of items that are equal node for node and edge for edge. They do not overlap.
std::vector<Repeat> findRepeats(const Sequence& sequence, std::span<const Item> items);
/// Where each stretch of about `size` items ends, at places that few values cross.
std::vector<Index> findCuts(const Sequence& sequence, std::span<const Item> items, Index size);

} // namespace graphloupe::grouping
