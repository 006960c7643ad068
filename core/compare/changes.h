#pragma once

#include "core/compare/matching.h"

namespace graphloupe {

/// One node, or one input or output of the entry graph, in which B differs from A.
struct Change {
    enum class Kind : std::uint8_t { Added, Removed, Changed };

    Kind kind = Kind::Changed;
    /// None on the side that lacks it, and for inputs and outputs, which have the values set instead.
    NodeId nodeOfA;
    NodeId nodeOfB;
    ValueId valueOfA;
    ValueId valueOfB;
    /// B's name and operator, or A's where B has none; `input` or `output` in place of an operator.
    std::string label;
    std::string op;
    /// `attribute alpha: 0.1 → 0.2; wiring of input 1: a → b`
    std::string what;
};

/// In the order of B's nodes, with what B lacks after the node that it followed in A. Names and the order of nodes
/// are no difference, nor is an attribute that spells out its default. A changed constant shows at its users.
std::vector<Change> findChanges(const Model& a, const Model& b, const Matching& matching,
                                Progress& progress = Progress::unwatched());

} // namespace graphloupe
