#pragma once

#include "core/compare/matching.h"

namespace graphloupe {

/// Adds the nodes of one pair of graphs to `matching` where the two spell the same network in other operators, as a
/// model and its export do. No number that a run gives has a part in it, so a fault does not change the outcome.
///
/// The layers with weights are matched first, by their place among one another. They cut both graphs into the same
/// short stretches, within which the other operators are matched. Where one side has several nodes for one of the
/// other's, the node that gives the result is its partner, and the rest are parts of that.
///
/// Gives A's nodes that found a partner, which may lie in a wrapper's graph.
std::vector<NodeId> alignFlows(const Model& a, GraphId graphOfA, const Model& b, GraphId graphOfB, Matching& matching,
                               Progress& progress);

/// The first stage alone, for the layers that `matching` has no partners for. A's node comes first.
std::vector<std::pair<NodeId, NodeId>> alignLayers(const Model& a, GraphId graphOfA, const Model& b, GraphId graphOfB,
                                                   const Matching& matching, Progress& progress);

} // namespace graphloupe
