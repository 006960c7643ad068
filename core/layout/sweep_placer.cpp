#include "core/layout/placer.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

namespace graphloupe::layout {
namespace {

using Index = std::uint32_t;
constexpr Index none = UINT32_MAX;

/// A list of cells for each cell, in one allocation.
class Neighbours {
public:
    Neighbours(std::size_t cellCount, const std::vector<Rows::Edge>& edges, Index Rows::Edge::* of,
               Index Rows::Edge::* other)
        : starts_(cellCount + 2), cells_(edges.size()) {
        for (const Rows::Edge& edge : edges) {
            ++starts_[edge.*of + 2];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (const Rows::Edge& edge : edges) {
            cells_[starts_[edge.*of + 1]++] = edge.*other;
        }
    }

    std::span<Index> operator[](Index cell) {
        return {cells_.data() + starts_[cell], starts_[cell + 1] - starts_[cell]};
    }

private:
    std::vector<Index> starts_;
    std::vector<Index> cells_;
};

/// Each step works downwards and from the left; the other directions come from flipping the rows.
class SweepPlacer {
public:
    explicit SweepPlacer(const Rows& rows)
        : cells_(rows.cells), above_(cells_.size(), rows.edges, &Rows::Edge::to, &Rows::Edge::from),
          below_(cells_.size(), rows.edges, &Rows::Edge::from, &Rows::Edge::to), rows_(rows.rowCount),
          places_(cells_.size()) {
        for (Index cell = 0; cell < cells_.size(); ++cell) {
            rows_[cells_[cell].row].push_back(cell);
            places_[cell] = static_cast<Index>(rows_[cells_[cell].row].size() - 1);
        }
    }

    std::vector<double> place() {
        // Ending on a downward sweep leaves no two lanes crossing, which the alignment relies on.
        for (int round = 0; round < 5; ++round) {
            sweep();
            turnOver();
        }
        std::array<std::vector<double>, 4> candidates;
        for (std::size_t i = 0; i < candidates.size(); ++i) {
            candidates[i] = compact(align());
            const double sign = i % 2 == 0 ? 1 : -1;
            const double middle = std::ranges::max(candidates[i]) / 2;
            for (double& x : candidates[i]) {
                x = sign * (x - middle);
            }
            mirror();
            if (i == 1) {
                turnOver();
            }
        }
        std::vector<double> centers(cells_.size());
        for (Index cell = 0; cell < cells_.size(); ++cell) {
            std::array xs{candidates[0][cell], candidates[1][cell], candidates[2][cell], candidates[3][cell]};
            std::ranges::sort(xs);
            centers[cell] = (xs[1] + xs[2]) / 2;
        }
        return centers;
    }

private:
    void turnOver() {
        std::ranges::reverse(rows_);
        std::swap(above_, below_);
    }

    void mirror() {
        for (std::vector<Index>& row : rows_) {
            std::ranges::reverse(row);
            number(row);
        }
    }

    void number(const std::vector<Index>& row) {
        for (Index place = 0; place < row.size(); ++place) {
            places_[row[place]] = place;
        }
    }

    void sweep() {
        std::vector<std::tuple<double, Index, Index>> sorted;
        for (std::vector<Index>& row : rows_) {
            sorted.clear();
            double key = 0;
            for (const Index cell : row) {
                // A cell with nothing above it stays beside its left neighbour.
                if (const std::span<Index> above = above_[cell]; !above.empty()) {
                    key = std::accumulate(above.begin(), above.end(), 0.0,
                                          [&](double sum, Index other) { return sum + places_[other]; }) /
                          static_cast<double>(above.size());
                }
                sorted.emplace_back(key, places_[cell], cell);
            }
            std::ranges::sort(sorted);
            std::ranges::transform(sorted, row.begin(), [](const auto& entry) { return std::get<2>(entry); });
            number(row);
        }
    }

    Index laneAbove(Index cell) {
        const auto found = std::ranges::find_if(above_[cell], [&](Index other) { return cells_[other].isLane; });
        return cells_[cell].isLane && found != above_[cell].end() ? *found : none;
    }

    /// For each cell, the top cell of the column that it stands in.
    std::vector<Index> align() {
        std::vector<Index> tops(cells_.size());
        std::iota(tops.begin(), tops.end(), 0);
        std::vector<Index> nextLane;
        for (const std::vector<Index>& row : rows_) {
            nextLane.assign(row.size() + 1, none);
            for (std::size_t place = row.size(); place-- > 0;) {
                const Index lane = laneAbove(row[place]);
                nextLane[place] = lane == none ? nextLane[place + 1] : places_[lane];
            }
            Index firstFree = 0;
            for (const Index cell : row) {
                const Index lane = laneAbove(cell);
                const Index partner = lane != none ? lane : median(cell, firstFree, nextLane[places_[cell]]);
                if (partner != none) {
                    tops[cell] = tops[partner];
                    firstFree = places_[partner] + 1;
                }
            }
        }
        return tops;
    }

    /// A middle one of the cells above, with its place in `[first, last)`. Boxes go before lanes.
    Index median(Index cell, Index first, Index last) {
        std::span<Index> above = above_[cell];
        std::ranges::sort(above, {}, [&](Index other) { return std::pair(cells_[other].isLane, places_[other]); });
        if (const auto boxes = std::ranges::count(above, false, [&](Index other) { return cells_[other].isLane; })) {
            above = above.first(static_cast<std::size_t>(boxes));
        }
        for (const std::size_t middle : {(above.size() - 1) / 2, above.size() / 2}) {
            if (!above.empty() && places_[above[middle]] >= first && places_[above[middle]] < last) {
                return above[middle];
            }
        }
        return none;
    }

    /// Puts each column as far left as those beside it allow.
    std::vector<double> compact(const std::vector<Index>& tops) const {
        std::vector<Rows::Edge> pairs;
        std::vector<Index> waiting(cells_.size());
        for (const std::vector<Index>& row : rows_) {
            for (std::size_t place = 1; place < row.size(); ++place) {
                pairs.push_back({tops[row[place - 1]], row[place]});
                ++waiting[tops[row[place]]];
            }
        }
        Neighbours toTheRight(cells_.size(), pairs, &Rows::Edge::from, &Rows::Edge::to);
        std::vector<Index> ready;
        for (Index cell = 0; cell < cells_.size(); ++cell) {
            if (tops[cell] == cell && waiting[cell] == 0) {
                ready.push_back(cell);
            }
        }
        std::vector<double> xs(cells_.size());
        const bool isTurned = cells_[rows_.front().front()].row != 0;
        while (!ready.empty()) {
            const Index top = ready.back();
            ready.pop_back();
            for (const Index cell : toTheRight[top]) {
                const Index row = cells_[cell].row;
                const Index left = rows_[isTurned ? rows_.size() - 1 - row : row][places_[cell] - 1];
                xs[tops[cell]] = std::max(xs[tops[cell]], xs[top] + (cells_[left].width + cells_[cell].width) / 2);
                if (--waiting[tops[cell]] == 0) {
                    ready.push_back(tops[cell]);
                }
            }
        }
        for (Index cell = 0; cell < cells_.size(); ++cell) {
            xs[cell] = xs[tops[cell]];
        }
        return xs;
    }

    const std::vector<Rows::Cell>& cells_;
    Neighbours above_;
    Neighbours below_;
    std::vector<std::vector<Index>> rows_;
    std::vector<Index> places_;
};

} // namespace

std::vector<double> placeBySweeps(const Rows& rows) {
    return SweepPlacer(rows).place();
}

} // namespace graphloupe::layout
