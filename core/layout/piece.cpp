#include "core/layout/piece.h"

#include "core/layout/layers.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace graphloupe::layout {
namespace {

using Index = std::uint32_t;
using Ports = Piece::Ports;

constexpr double smallestGap = 20;
constexpr double largestGap = 84;
constexpr double portPitch = 14;
/// The straight end of a route, which takes the arrowhead.
constexpr double arrowRoom = 6;

/// Turns rows and centres into coordinates. Boxes keep to their row, and routes change column only between rows.
class Router {
public:
    Router(const Piece& piece, const std::vector<Index>& order)
        : piece_(piece), layers_(placeInLayers(piece, order)), incoming_(piece.boxes.size()),
          arrivals_(piece.links.size()) {
        for (Index link = 0; link < piece.links.size(); ++link) {
            incoming_[piece.links[link].to].push_back(link);
        }
    }

    PieceLayout route() {
        result_.byGraphviz = layers_.byGraphviz;
        placeAcross();
        placeOutputs();
        for (Index box = 0; box < piece_.boxes.size(); ++box) {
            placeInputs(box);
        }
        placeDown();
        // The first link to reach a lane's end draws the whole lane, and the others branch off it.
        std::vector<bool> isDrawn(layers_.rows.cells.size());
        for (Index link = 0; link < piece_.links.size(); ++link) {
            result_.routes.push_back(routeOf(link, isDrawn));
        }
        return std::move(result_);
    }

private:
    Index rowOf(Index cell) const { return layers_.rows.cells[cell].row; }

    void placeAcross() {
        double left = HUGE_VAL;
        double right = -HUGE_VAL;
        for (Index cell = 0; cell < layers_.centers.size(); ++cell) {
            const bool isBox = cell < piece_.boxes.size();
            const double start = layers_.centers[cell] - (isBox ? layers_.anchors[cell] : 0);
            const double overhang = isBox ? piece_.boxes[cell].overhang() : 0;
            left = std::min(left, start - overhang);
            right = std::max(right, start + (isBox ? piece_.boxes[cell].width : 0) + overhang);
        }
        for (double& center : layers_.centers) {
            center -= left;
        }
        for (Index box = 0; box < piece_.boxes.size(); ++box) {
            result_.positions.emplace_back(layers_.centers[box] - layers_.anchors[box], 0);
        }
        result_.size.setWidth(right - left);
    }

    void placeOutputs() {
        std::vector<std::vector<double>> headings;
        for (Index box = 0; box < piece_.boxes.size(); ++box) {
            headings.emplace_back(piece_.boxes[box].outputs.size(), layers_.centers[box]);
        }
        for (const Piece::Link& link : piece_.links) {
            const Layers::Lane& lane = layers_.lanes[link.from][link.fromPort];
            headings[link.from][link.fromPort] = layers_.centers[lane.length > 0 ? lane.firstCell : link.to];
        }
        for (Index box = 0; box < piece_.boxes.size(); ++box) {
            result_.outputs.push_back(outputsOf(box, headings[box]));
        }
    }

    std::vector<float> outputsOf(Index index, const std::vector<double>& headings) const {
        const Piece::Box& box = piece_.boxes[index];
        std::vector<Index> ports(box.outputs.size());
        std::iota(ports.begin(), ports.end(), 0);
        std::ranges::stable_sort(ports, {}, [&](Index port) { return headings[port]; });
        std::vector<float> xs(ports.size());
        double x = layers_.centers[index] - std::accumulate(box.outputs.begin(), box.outputs.end(), 0.0) / 2;
        for (const Index port : ports) {
            const bool isFixed = box.ports == Ports::Fixed;
            xs[port] = static_cast<float>(isFixed ? result_.positions[index].x() + box.outputs[port]
                                                  : x + box.outputs[port] / 2);
            x += box.outputs[port];
        }
        return xs;
    }

    /// The x of a link as it leaves the row before `row`.
    double xBefore(const Piece::Link& link, Index row) const {
        const Index cell = layers_.cellBefore(link, row);
        return cell == link.from ? result_.outputs[cell][link.fromPort] : layers_.centers[cell];
    }

    /// A free port lies as nearly under its link as the box and the other ports let it.
    void placeInputs(Index index) {
        const Piece::Box& box = piece_.boxes[index];
        std::vector<Index>& links = incoming_[index];
        const double left = result_.positions[index].x();
        for (const Index link : links) {
            arrivals_[link] = box.ports == Ports::Fixed ? left + box.inputs[piece_.links[link].toPort]
                                                        : xBefore(piece_.links[link], rowOf(index));
        }
        if (box.ports == Ports::Fixed || links.empty()) {
            return;
        }
        std::ranges::stable_sort(links, {}, [&](Index link) { return arrivals_[link]; });
        const auto count = static_cast<double>(links.size());
        const double reach = std::min(std::max(0.0, box.width / 2.0 - 10), (count - 1) * 1.5 * portPitch);
        const double pitch = count > 1 ? std::min(portPitch, 2 * reach / (count - 1)) : 0;
        double lowest = layers_.centers[index] - reach;
        double highest = layers_.centers[index] + reach - pitch * (count - 1);
        for (const Index link : links) {
            arrivals_[link] = std::max(lowest, std::min(arrivals_[link], highest));
            lowest = arrivals_[link] + pitch;
            highest += pitch;
        }
    }

    /// A gap grows with how far its links move sideways, so that they do not run flat.
    std::vector<double> gapsAboveRows() const {
        std::vector<double> gaps(layers_.rows.rowCount, smallestGap);
        const auto widen = [&](Index row, double sideways) {
            gaps[row] = std::max(gaps[row], std::min(largestGap, smallestGap + std::round(std::abs(sideways) / 7)));
        };
        for (Index index = 0; index < piece_.links.size(); ++index) {
            const Piece::Link& link = piece_.links[index];
            widen(rowOf(link.to), arrivals_[index] - xBefore(link, rowOf(link.to)));
        }
        for (const Rows::Edge& edge : layers_.rows.edges) {
            if (layers_.rows.cells[edge.to].isLane) {
                widen(rowOf(edge.to), layers_.centers[edge.to] - layers_.centers[edge.from]);
            }
        }
        return gaps;
    }

    void placeDown() {
        const std::vector<double> gaps = gapsAboveRows();
        std::vector<double> heights(gaps.size());
        for (Index box = 0; box < piece_.boxes.size(); ++box) {
            heights[rowOf(box)] =
                std::max<double>(heights[rowOf(box)], piece_.boxes[box].height + piece_.boxes[box].tail);
        }
        for (Index row = 0; row < gaps.size(); ++row) {
            tops_.push_back(row == 0 ? 0 : bottoms_.back() + gaps[row]);
            bottoms_.push_back(tops_.back() + heights[row]);
        }
        for (Index index = 0; index < piece_.boxes.size(); ++index) {
            const Piece::Box& box = piece_.boxes[index];
            const bool isSource = incoming_[index].empty() && !box.outputs.empty();
            const Index row = rowOf(index);
            result_.positions[index].setY(isSource ? bottoms_[row] - box.height - box.tail : tops_[row]);
        }
        result_.size.setHeight(bottoms_.back());
    }

    Route routeOf(Index index, std::vector<bool>& isDrawn) const {
        const Piece::Link& link = piece_.links[index];
        Route route;
        std::vector<QPointF>& points = route.points;
        points.emplace_back(result_.outputs[link.from][link.fromPort],
                            result_.positions[link.from].y() + piece_.boxes[link.from].height);
        const auto goDownTo = [&](double y) {
            if (y > points.back().y()) {
                points.emplace_back(points.back().x(), y);
            }
        };
        const Index last = rowOf(link.to);
        for (Index row = rowOf(link.from) + 1; row < last; ++row) {
            if (const double x = xBefore(link, row + 1); std::abs(x - points.back().x()) > 0.01) {
                goDownTo(bottoms_[row - 1]);
                points.emplace_back(x, tops_[row]);
            }
        }
        goDownTo(bottoms_[last - 1]);
        const Layers::Lane& lane = layers_.lanes[link.from][link.fromPort];
        const bool endsLane = last - rowOf(link.from) - 1 == lane.length;
        if (lane.length > 0 && (!endsLane || isDrawn[lane.firstCell])) {
            route.branch = static_cast<Index>(points.size() - 1);
        } else if (lane.length > 0) {
            isDrawn[lane.firstCell] = true;
        }
        if (piece_.boxes[link.to].ports == Ports::Free) {
            points.emplace_back(arrivals_[index], tops_[last] - arrowRoom);
        }
        points.emplace_back(arrivals_[index], tops_[last]);
        return route;
    }

    const Piece& piece_;
    Layers layers_;
    std::vector<std::vector<Index>> incoming_;
    /// The x at which each link ends.
    std::vector<double> arrivals_;
    std::vector<double> tops_;
    std::vector<double> bottoms_;
    PieceLayout result_;
};

/// A link that closes a cycle becomes three that do not: from its source to a turn below it, and from a turn above its
/// target both to that turn and to the target.
PieceLayout layOutWithCycles(const Piece& piece, const std::vector<Index>& closing) {
    Piece opened = piece;
    std::vector<Index> order(piece.boxes.size());
    std::iota(order.begin(), order.end(), 0);
    for (const Index index : closing) {
        const Piece::Link link = piece.links[index];
        const auto above = static_cast<Index>(opened.boxes.size());
        opened.boxes.push_back({Ports::Free, 20, 0, 0, {}, {10, 10}});
        opened.boxes.push_back({Ports::Free, 34, 0, 0, {}, {}});
        opened.links[index] = {link.from, link.fromPort, above + 1};
        opened.links.push_back({above, 0, above + 1});
        opened.links.push_back({above, 1, link.to, link.toPort});
        order.insert(order.begin(), above);
        order.push_back(above + 1);
    }
    PieceLayout result = Router(opened, order).route();
    for (std::size_t i = 0; i < closing.size(); ++i) {
        std::vector<QPointF>& points = result.routes[closing[i]].points;
        const std::vector<QPointF>& up = result.routes[piece.links.size() + 2 * i].points;
        const std::vector<QPointF>& down = result.routes[piece.links.size() + 2 * i + 1].points;
        points.insert(points.end(), up.rbegin(), up.rend());
        points.insert(points.end(), down.begin(), down.end());
    }
    result.routes.resize(piece.links.size());
    result.positions.resize(piece.boxes.size());
    result.outputs.resize(piece.boxes.size());
    return result;
}

std::string keyOf(const Piece& piece) {
    std::string key;
    const auto append = [&](const auto& items) {
        const auto count = static_cast<std::uint32_t>(items.size());
        key.append(reinterpret_cast<const char*>(&count), sizeof count);
        key.append(reinterpret_cast<const char*>(items.data()), std::span(items).size_bytes());
    };
    append(piece.links);
    for (const Piece::Box& box : piece.boxes) {
        append(std::array{static_cast<float>(box.ports), box.width, box.height, box.tail, box.isStub ? 1.F : 0.F});
        append(box.inputs);
        append(box.outputs);
    }
    return key;
}

} // namespace

PieceLayout layOut(const Piece& piece) {
    if (piece.boxes.empty()) {
        return {QSizeF(0, 0)};
    }
    std::vector<Index> closing;
    for (Index link = 0; link < piece.links.size(); ++link) {
        if (piece.links[link].to <= piece.links[link].from) {
            closing.push_back(link);
        }
    }
    return layOutWithCycles(piece, closing);
}

std::shared_ptr<const PieceLayout> LayoutCache::layOut(const Piece& piece) {
    constexpr std::size_t mostKeyBytes = 16 << 20;
    std::string key = keyOf(piece);
    {
        const std::scoped_lock lock(mutex_);
        if (const auto found = layouts_.find(key); found != layouts_.end()) {
            return found->second;
        }
    }
    auto result = std::make_shared<const PieceLayout>(layout::layOut(piece));
    const std::scoped_lock lock(mutex_);
    ++misses_;
    if (keyBytes_ > mostKeyBytes) {
        layouts_.clear();
        keyBytes_ = 0;
    }
    keyBytes_ += key.size();
    layouts_.emplace(std::move(key), result);
    return result;
}

std::size_t LayoutCache::misses() const {
    const std::scoped_lock lock(mutex_);
    return misses_;
}

} // namespace graphloupe::layout
