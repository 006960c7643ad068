#pragma once

#include "core/layout/piece.h"
#include "core/layout/placer.h"

namespace graphloupe::layout {

/// A piece without cycles, in rows. The first cells are its boxes. A link that skips rows runs down a lane, which all
/// links of one port share.
struct Layers {
    struct Lane {
        std::uint32_t firstCell = 0;
        std::uint32_t length = 0;
    };

    Rows rows;
    /// By box: how far from its left side its cell's centre lies. That is where its ports are, so chains are straight.
    std::vector<float> anchors;
    /// By box and output port.
    std::vector<std::vector<Lane>> lanes;
    /// By cell.
    std::vector<double> centers;
    bool byGraphviz = false;

    /// The cell that a link comes from as it reaches `row`.
    std::uint32_t cellBefore(const Piece::Link& link, std::uint32_t row) const {
        const std::uint32_t passed = row - rows.cells[link.from].row - 1;
        return passed == 0 ? link.from : lanes[link.from][link.fromPort].firstCell + passed - 1;
    }
};

/// `order` lists the boxes so that every link leads to a later one.
Layers placeInLayers(const Piece& piece, const std::vector<std::uint32_t>& order);

} // namespace graphloupe::layout
