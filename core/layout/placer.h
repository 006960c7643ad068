#pragma once

#include <cstdint>
#include <vector>

namespace graphloupe::layout {

/// A connected graph in rows, whose edges all lead from one row to the next.
struct Rows {
    struct Cell {
        std::uint32_t row = 0;
        /// With the room that it keeps to either side.
        float width = 0;
        /// A long link passing through, which should not bend.
        bool isLane = false;
    };
    struct Edge {
        std::uint32_t from = 0;
        std::uint32_t to = 0;
        std::uint32_t weight = 1;
    };

    std::uint32_t rowCount = 0;
    std::vector<Cell> cells;
    std::vector<Edge> edges;
};

/// Orders each row so that few edges cross, and gives the centre of each cell.
using Placer = std::vector<double> (*)(const Rows& rows);

/// Graphviz's dot. Its time grows faster than the cell count, and it cannot be interrupted.
std::vector<double> placeWithGraphviz(const Rows& rows);
/// Barycentre sweeps, then the alignment of Brandes and Köpf, in about linear time.
std::vector<double> placeBySweeps(const Rows& rows);

} // namespace graphloupe::layout
