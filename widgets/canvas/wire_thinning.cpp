#include "widgets/canvas/wire_thinning.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace graphloupe {

namespace {

// Unlike QRectF::contains, this is inlined.
bool isWithin(QPointF point, const QRectF& area) {
    return point.x() >= area.left() && point.x() <= area.right() && point.y() >= area.top() &&
           point.y() <= area.bottom();
}

std::vector<const Wire*> onePerSpot(const std::vector<const Wire*>& wires, const QRectF& area, double spotSize) {
    const auto cell = [&](double at, double origin) {
        return static_cast<std::size_t>(std::floor(at / spotSize) - std::floor(origin / spotSize));
    };
    const std::size_t columns = cell(area.right(), area.left()) + 1;
    std::vector<bool> isTaken(columns * (cell(area.bottom(), area.top()) + 1));
    const auto takesSpot = [&](QPointF end) {
        if (!isWithin(end, area)) {
            return false;
        }
        auto spot = isTaken[cell(end.y(), area.top()) * columns + cell(end.x(), area.left())];
        const bool wasFree = !spot;
        spot = true;
        return wasFree;
    };
    std::vector<const Wire*> kept;
    for (const Wire* wire : wires) {
        const bool beginsAlone = takesSpot(wire->route.points.front());
        if (takesSpot(wire->route.points.back()) || beginsAlone) {
            kept.push_back(wire);
        }
    }
    return kept;
}

} // namespace

void thinWires(std::vector<const Wire*>& wires, const Panel& panel, const QRectF& area, double zoom, std::size_t most) {
    constexpr double finestSpotInPixels = 3;
    std::vector<const Wire*> ending;
    std::vector<const Wire*> passing;
    for (const Wire* wire : wires) {
        const bool endsHere = isWithin(wire->route.points.front(), area) || isWithin(wire->route.points.back(), area);
        (endsHere ? ending : passing).push_back(wire);
    }
    // Spots and strides go by powers of two and by the scene, so the same edges stay while the view pans.
    for (double spotSize = std::exp2(std::ceil(std::log2(finestSpotInPixels / zoom))); ending.size() > most;
         spotSize *= 2) {
        ending = onePerSpot(ending, area, spotSize);
    }
    const auto stride = static_cast<std::ptrdiff_t>(std::bit_ceil(2 * passing.size() / most + 1));
    std::erase_if(passing, [&](const Wire* wire) { return (wire - panel.wires.data()) % stride != 0; });
    wires.clear();
    std::ranges::merge(ending, passing, std::back_inserter(wires));
}

} // namespace graphloupe
