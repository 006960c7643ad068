#pragma once

#include <QPointF>
#include <QSizeF>

#include <cstdint>
#include <memory>
#include <mutex>
#include <numeric>
#include <string>
#include <unordered_map>
#include <vector>

/// Layout proper: sized boxes and links go in, positions and routes come out. Data flows towards larger y.
namespace graphloupe::layout {

struct Piece {
    enum class Ports : std::uint8_t {
        Free,  ///< Layout spreads them along the box, in the order that spares crossings.
        Fixed, ///< They are given, as on an open group.
        Entry, ///< The box is a point on the piece's top border.
        Exit,  ///< A point on its bottom border.
    };

    struct Box {
        Ports ports = Ports::Free;
        float width = 0;
        float height = 0;
        /// Room below it that only its own links run through, for their labels.
        float tail = 0;
        /// Of fixed ports: the distance from the left side.
        std::vector<float> inputs;
        /// The same, or for free ports the width that each needs.
        std::vector<float> outputs;
        /// Belongs beside one other box, and so keeps out of the rows of open groups, which are wide.
        bool isStub = false;

        /// How far the room of its free ports juts out on either side.
        float overhang() const {
            const float needed = ports == Ports::Free ? std::accumulate(outputs.begin(), outputs.end(), 0.F) : 0;
            return std::max(0.F, needed - width) / 2;
        }
    };

    struct Link {
        std::uint32_t from = 0;
        std::uint32_t fromPort = 0;
        std::uint32_t to = 0;
        /// Only of a box with fixed ports. On any other, each link gets a port of its own.
        std::uint32_t toPort = 0;
        /// How much it matters that the link is straight, from 1.
        std::uint32_t weight = 1;
    };

    /// A link to the same or an earlier box closes a cycle, and is led back up.
    std::vector<Box> boxes;
    std::vector<Link> links;
};

/// From one point to the next runs an S that leaves and arrives along the flow, or a U where they are level.
struct Route {
    std::vector<QPointF> points;
    /// Up to this point it follows another route of the same port.
    std::uint32_t branch = 0;
};

struct PieceLayout {
    QSizeF size;
    /// Top left corners, by box.
    std::vector<QPointF> positions;
    /// The x of each output port, by box.
    std::vector<std::vector<float>> outputs;
    /// By link.
    std::vector<Route> routes;
    bool byGraphviz = false;
};

/// The same piece always gives the same layout. Boxes do not overlap, and routes cross no box.
PieceLayout layOut(const Piece& piece);

/// Lays equal pieces out once. Any thread may use it.
class LayoutCache {
public:
    std::shared_ptr<const PieceLayout> layOut(const Piece& piece);
    /// How many pieces it had to lay out so far.
    std::size_t misses() const;

private:
    mutable std::mutex mutex_;
    std::unordered_map<std::string, std::shared_ptr<const PieceLayout>> layouts_;
    std::size_t keyBytes_ = 0;
    std::size_t misses_ = 0;
};

} // namespace graphloupe::layout
