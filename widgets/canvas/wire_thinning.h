#pragma once

#include "core/layout/scene.h"

#include <vector>

namespace graphloupe {

/// Where thousands of edges cross the view, they cover one another and take long to draw. This keeps about `most` of
/// them: one for each spot in `area` where edges begin or end, and an even share of those that only pass through.
/// They must be of one panel, and keep their order.
void thinWires(std::vector<const Wire*>& wires, const Panel& panel, const QRectF& area, double zoom, std::size_t most);

} // namespace graphloupe
