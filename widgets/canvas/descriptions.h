#pragma once

#include "core/layout/scene.h"
#include "widgets/canvas/canvas.h"

namespace graphloupe {

/// A few lines of plain text, for a tooltip or a screen reader. `real` is the type that a run gave its value, if known.
QString describe(const Scene& scene, const CanvasTarget& target, const Type& real);

enum class CostMeasure : std::uint8_t { Parameters, Bytes, MultiplyAdds };
Overlay costOverlay(const Scene& scene, CostMeasure measure);

} // namespace graphloupe
