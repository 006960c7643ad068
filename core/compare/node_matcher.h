#pragma once

#include "core/compare/fingerprints.h"
#include "core/compare/matching.h"

namespace graphloupe {

struct MatchSide {
    const Model& model;
    std::vector<Fingerprint> prints;
};

/// Adds the nodes of one pair of graphs, and their results, to `matching`, which has their inputs already. Both
/// are of one dialect.
///
/// Nodes whose fingerprints or names are unique on both sides are anchors. From those the matching grows along the
/// edges, always by the best-supported pair next, and across short stretches that only one side has.
void matchNodes(const MatchSide& a, GraphId graphOfA, const MatchSide& b, GraphId graphOfB, Matching& matching,
                Progress& progress);

} // namespace graphloupe
