#pragma once

#include "core/compare/data_flow.h"

namespace graphloupe {

/// One side of two data flows that are being aligned.
struct FlowSide {
    using Index = DataFlow::Index;

    /// Where a step lies among those that have partners. Equal on both sides for steps in the same place.
    struct Place {
        /// Hashes of the nearest steps with partners, upstream and downstream.
        std::uint64_t after = 0;
        std::uint64_t before = 0;
        /// The most layers without a partner on a path from those, and on one to those.
        std::uint32_t depth = 0;
        std::uint32_t height = 0;
    };

    FlowSide(const Model& sideModel, DataFlow sideFlow);

    const DataFlow::Step& operator[](Index step) const { return flow.steps[step]; }
    Index size() const { return static_cast<Index>(flow.steps.size()); }
    /// Whether it is a node that has no partner yet, and is no part of one that has.
    bool isFree(Index step) const;
    /// None unless it has just one, which is free and reads no other data.
    Index soleUser(Index step) const;
    /// The step, and those before it up to the first that is no free reshape or the like.
    std::vector<Index> upToComputation(Index step) const;
    /// The free steps shortly before this one through which all its data passes, the nearest first.
    std::vector<Index> narrowsBefore(Index step) const;
    /// Makes a layer's sole user a part of it, and that user's results its own.
    void absorb(Index layer, Index user);

    const Model& model;
    DataFlow flow;
    std::vector<Index> partners;
    /// For a step that is only a part of what the other side does in one: the step that has the partner.
    std::vector<Index> wholes;
    std::vector<Place> places;
};

/// Brings `places` up to date with `partners`.
void locateSteps(FlowSide& a, FlowSide& b);

} // namespace graphloupe
