#include "core/layout/layers.h"

#include "core/layout/disjoint_sets.h"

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

/// By box: how many lanes grow longer as it moves down. Those from boxes that can follow it do not count.
std::vector<Index> countTethers(const Piece& piece, const std::vector<Index>& order,
                                const std::vector<std::vector<Index>>& users) {
    std::vector<Index> tethers(piece.boxes.size());
    for (const Index box : order) {
        std::vector<Index> distinct = users[box];
        std::ranges::sort(distinct);
        distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
        if (tethers[box] > 0 || distinct.size() > 1 || piece.boxes[box].ports == Ports::Entry) {
            for (const Index user : distinct) {
                ++tethers[user];
            }
        }
    }
    return tethers;
}

/// A box goes just below what it reads, and then down to its first user unless that makes more lanes than it saves.
std::vector<Index> assignRows(const Piece& piece, const std::vector<Index>& order) {
    std::vector<std::vector<Index>> users(piece.boxes.size());
    std::vector<bool> isUser(piece.boxes.size());
    std::vector<bool> hasStub(piece.boxes.size());
    bool entriesFeedStubs = false;
    for (const Piece::Link& link : piece.links) {
        users[link.from].push_back(link.to);
        isUser[link.to] = true;
        hasStub[link.to] = hasStub[link.to] || piece.boxes[link.from].isStub;
        entriesFeedStubs |= piece.boxes[link.from].ports == Ports::Entry && piece.boxes[link.to].isStub;
    }
    const auto distance = [&](Index from, Index to) -> Index {
        const bool feedsStubs = piece.boxes[from].ports == Ports::Entry && entriesFeedStubs;
        return (piece.boxes[from].ports == Ports::Fixed && hasStub[to]) ||
                       (piece.boxes[to].ports == Ports::Fixed && feedsStubs)
                   ? 2
                   : 1;
    };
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
            rows[user] = std::max(rows[user], rows[box] + distance(box, user));
        }
    }
    const std::vector<Index> tethers = countTethers(piece, order, users);
    for (const Index box : std::views::reverse(order)) {
        const Piece::Box& each = piece.boxes[box];
        if (each.ports == Ports::Exit) {
            rows[box] = bottom;
        } else if (each.ports != Ports::Entry && !users[box].empty() && tethers[box] <= each.outputs.size()) {
            rows[box] = std::ranges::min(
                users[box] | std::views::transform([&](Index user) { return rows[user] - distance(box, user); }));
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
                rows.edges.push_back(step == 0 ? Rows::Edge{box, cell, 1} : Rows::Edge{cell - 1, cell, 40});
            }
        }
    }
    std::vector<Index> inputCounts(piece.boxes.size());
    for (const Piece::Link& link : piece.links) {
        ++inputCounts[link.to];
    }
    for (const Piece::Link& link : piece.links) {
        const Index from = layers.cellBefore(link, rows.cells[link.to].row);
        rows.edges.push_back({from, link.to,
                              from == link.from           ? 2 * link.weight
                              : inputCounts[link.to] == 1 ? 2U
                                                          : 1U});
    }
}

struct Component {
    Rows rows;
    Index firstRow = UINT32_MAX;
    std::vector<Index> cells;
};

std::vector<Component> componentsOf(const Rows& rows) {
    DisjointSets sets(rows.cells.size());
    for (const Rows::Edge& edge : rows.edges) {
        sets.join(edge.from, edge.to);
    }
    std::vector<Component> components;
    std::vector<Index> componentOf(rows.cells.size());
    std::vector<Index> local(rows.cells.size());
    for (Index cell = 0; cell < rows.cells.size(); ++cell) {
        if (sets.leaderOf(cell) == cell) {
            componentOf[cell] = static_cast<Index>(components.size());
            components.emplace_back();
        }
        Component& component = components[componentOf[cell] = componentOf[sets.leaderOf(cell)]];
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

/// How much better the picture is as it stands than in a mirror. The placers know nothing of fixed ports, so most
/// weight goes to reaching those in their order. Next, entries should leave the left to a title, and last, operands
/// should read from left to right.
double handedness(const Piece& piece, const Layers& layers) {
    const auto sign = [](double x) { return x > 0.5 ? 1 : x < -0.5 ? -1 : 0; };
    const auto [left, right] = std::ranges::minmax(layers.centers);
    std::vector<const Piece::Link*> lastInto(piece.boxes.size());
    std::vector<const Piece::Link*> lastFrom(piece.boxes.size());
    const auto xBefore = [&](const Piece::Link& link) {
        return layers.centers[layers.cellBefore(link, layers.rows.cells[link.to].row)];
    };
    const auto xAfter = [&](const Piece::Link& link) {
        const Layers::Lane& lane = layers.lanes[link.from][link.fromPort];
        return layers.centers[lane.length > 0 ? lane.firstCell : link.to];
    };
    double score = 0;
    for (const Piece::Link& link : piece.links) {
        const Piece::Box& from = piece.boxes[link.from];
        const Piece::Box& to = piece.boxes[link.to];
        if (const Piece::Link* other = std::exchange(lastInto[link.to], &link)) {
            score += sign(xBefore(link) - xBefore(*other)) *
                     (to.ports == Ports::Fixed ? 1e4 * sign(to.inputs[link.toPort] - to.inputs[other->toPort]) : 1);
        }
        if (const Piece::Link* other = std::exchange(lastFrom[link.from], &link); other && from.ports == Ports::Fixed) {
            score += 1e4 * sign(xAfter(link) - xAfter(*other)) *
                     sign(from.outputs[link.fromPort] - from.outputs[other->fromPort]);
        }
        score += from.ports == Ports::Entry ? 20 * sign(2 * layers.centers[link.from] - left - right) : 0;
    }
    return score;
}

} // namespace

Layers placeInLayers(const Piece& piece, const std::vector<std::uint32_t>& order) {
    Layers layers;
    addCells(piece, assignRows(piece, order), layers);
    addLanes(piece, layers);
    placeComponents(layers);
    if (handedness(piece, layers) < 0) {
        std::ranges::transform(layers.centers, layers.centers.begin(), std::negate{});
    }
    return layers;
}

} // namespace graphloupe::layout
