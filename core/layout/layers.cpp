#include "core/layout/layers.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace graphloupe::layout {
namespace {

using Index = std::uint32_t;
using Ports = Piece::Ports;

constexpr float boxSpacing = 22;
constexpr float laneWidth = 12;

/// Each box goes just above its first user, so that side branches and inputs stay near where they matter.
std::vector<Index> assignRows(const Piece& piece, const std::vector<Index>& order) {
    std::vector<std::vector<Index>> users(piece.boxes.size());
    std::vector<bool> isUser(piece.boxes.size());
    for (const Piece::Link& link : piece.links) {
        users[link.from].push_back(link.to);
        isUser[link.to] = true;
    }
    const auto isLoose = [&](Index box) { return users[box].empty() && !isUser[box]; };
    const auto columns = static_cast<Index>(std::sqrt(std::ranges::count_if(order, isLoose))) + 2;
    const Index top = std::ranges::count(piece.boxes, Ports::Entry, &Piece::Box::ports) > 0 ? 1 : 0;
    std::vector<Index> rows(piece.boxes.size(), top);
    Index bottom = 0;
    Index loose = 0;
    for (const Index box : order) {
        rows[box] = piece.boxes[box].ports == Ports::Entry ? 0 : rows[box] + (isLoose(box) ? loose++ / columns : 0);
        bottom = std::max(bottom, rows[box] + (piece.boxes[box].ports == Ports::Exit ? 0 : 1));
        for (const Index user : users[box]) {
            rows[user] = std::max(rows[user], rows[box] + 1);
        }
    }
    for (const Index box : std::views::reverse(order)) {
        if (piece.boxes[box].ports == Ports::Exit) {
            rows[box] = bottom;
        } else if (piece.boxes[box].ports != Ports::Entry && !users[box].empty()) {
            rows[box] = rows[std::ranges::min(users[box], {}, [&](Index user) { return rows[user]; })] - 1;
        }
    }
    return rows;
}

float anchorOf(const Piece::Box& box) {
    const auto middle = [](const std::vector<float>& ports) {
        return (std::ranges::min(ports) + std::ranges::max(ports)) / 2;
    };
    if (box.ports != Ports::Fixed || (box.inputs.empty() && box.outputs.empty())) {
        return box.width / 2;
    }
    return (middle(box.inputs.empty() ? box.outputs : box.inputs) +
            middle(box.outputs.empty() ? box.inputs : box.outputs)) /
           2;
}

void addCells(const Piece& piece, const std::vector<Index>& rows, Layers& layers) {
    for (Index i = 0; i < piece.boxes.size(); ++i) {
        const Piece::Box& box = piece.boxes[i];
        const float anchor = anchorOf(box);
        const float spacing = box.width == 0 ? laneWidth : boxSpacing;
        layers.anchors.push_back(anchor);
        layers.rows.cells.push_back({rows[i], 2 * (std::max(anchor, box.width - anchor) + box.overhang()) + spacing});
        layers.rows.rowCount = std::max(layers.rows.rowCount, rows[i] + 1);
        layers.lanes.emplace_back(box.outputs.size());
    }
}

void addLanes(const Piece& piece, Layers& layers) {
    Rows& rows = layers.rows;
    for (const Piece::Link& link : piece.links) {
        Index& length = layers.lanes[link.from][link.fromPort].length;
        length = std::max(length, rows.cells[link.to].row - rows.cells[link.from].row - 1);
    }
    for (Index box = 0; box < piece.boxes.size(); ++box) {
        for (Layers::Lane& lane : layers.lanes[box]) {
            lane.firstCell = static_cast<Index>(rows.cells.size());
            for (Index step = 0; step < lane.length; ++step) {
                const Index cell = lane.firstCell + step;
                rows.cells.push_back({rows.cells[box].row + step + 1, laneWidth, true});
                rows.edges.push_back(step == 0 ? Rows::Edge{box, cell, 1} : Rows::Edge{cell - 1, cell, 24});
            }
        }
    }
    for (const Piece::Link& link : piece.links) {
        const Index from = layers.cellBefore(link, rows.cells[link.to].row);
        rows.edges.push_back({from, link.to, from == link.from ? 3 * link.weight : 1});
    }
}

struct Component {
    Rows rows;
    Index firstRow = UINT32_MAX;
    std::vector<Index> cells;
};

std::vector<Component> componentsOf(const Rows& rows) {
    std::vector<Index> leaders(rows.cells.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    const auto leaderOf = [&](Index cell) {
        while (leaders[cell] != cell) {
            cell = leaders[cell] = leaders[leaders[cell]];
        }
        return cell;
    };
    for (const Rows::Edge& edge : rows.edges) {
        const Index a = leaderOf(edge.from);
        const Index b = leaderOf(edge.to);
        leaders[std::max(a, b)] = std::min(a, b);
    }
    std::vector<Component> components;
    std::vector<Index> componentOf(rows.cells.size());
    std::vector<Index> local(rows.cells.size());
    for (Index cell = 0; cell < rows.cells.size(); ++cell) {
        if (leaderOf(cell) == cell) {
            componentOf[cell] = static_cast<Index>(components.size());
            components.emplace_back();
        }
        Component& component = components[componentOf[cell] = componentOf[leaderOf(cell)]];
        local[cell] = static_cast<Index>(component.cells.size());
        component.cells.push_back(cell);
        component.rows.cells.push_back(rows.cells[cell]);
        component.firstRow = std::min(component.firstRow, rows.cells[cell].row);
    }
    for (const Rows::Edge& edge : rows.edges) {
        components[componentOf[edge.from]].rows.edges.push_back({local[edge.from], local[edge.to], edge.weight});
    }
    for (Component& component : components) {
        for (Rows::Cell& cell : component.rows.cells) {
            cell.row -= component.firstRow;
            component.rows.rowCount = std::max(component.rows.rowCount, cell.row + 1);
        }
    }
    std::ranges::stable_sort(components, std::greater{}, [](const Component& each) { return each.cells.size(); });
    return components;
}

std::vector<double> placeInColumn(const Rows& rows) {
    return std::vector<double>(rows.cells.size());
}

/// By size and never by the clock, so that a graph looks the same on every machine.
Placer placerFor(const Rows& rows) {
    if (rows.cells.size() == rows.rowCount) {
        return placeInColumn;
    }
    const auto lanes = static_cast<std::size_t>(std::ranges::count(rows.cells, true, &Rows::Cell::isLane));
    const double totalWidth = std::accumulate(rows.cells.begin(), rows.cells.end(), 0.0,
                                              [](double sum, const Rows::Cell& cell) { return sum + cell.width; });
    const bool suitsDot = rows.edges.size() <= 600 && lanes <= 40 + 2 * (rows.cells.size() - lanes) && totalWidth < 6e4;
    return suitsDot ? placeWithGraphviz : placeBySweeps;
}

/// Unconnected parts go side by side, each as far left as the rows that it takes allow.
void placeComponents(Layers& layers) {
    layers.centers.resize(layers.rows.cells.size());
    std::vector<double> rightEdges(layers.rows.rowCount);
    for (const Component& component : componentsOf(layers.rows)) {
        const Placer placer = placerFor(component.rows);
        layers.byGraphviz |= placer == placeWithGraphviz;
        const std::vector<double> centers = placer(component.rows);
        double shift = -HUGE_VAL;
        for (Index i = 0; i < centers.size(); ++i) {
            const Rows::Cell& cell = layers.rows.cells[component.cells[i]];
            shift = std::max(shift, rightEdges[cell.row] - (centers[i] - cell.width / 2));
        }
        for (Index i = 0; i < centers.size(); ++i) {
            const Rows::Cell& cell = layers.rows.cells[component.cells[i]];
            layers.centers[component.cells[i]] = centers[i] + shift;
            rightEdges[cell.row] = std::max(rightEdges[cell.row], centers[i] + shift + cell.width / 2);
        }
    }
}

} // namespace

Layers placeInLayers(const Piece& piece, const std::vector<std::uint32_t>& order) {
    Layers layers;
    addCells(piece, assignRows(piece, order), layers);
    addLanes(piece, layers);
    placeComponents(layers);
    return layers;
}

} // namespace graphloupe::layout
