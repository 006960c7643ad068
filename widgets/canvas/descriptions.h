#pragma once

#include "core/layout/scene.h"
#include "widgets/canvas/canvas.h"

namespace graphloupe {

/// A few lines of plain text, for a tooltip or a screen reader. `realTypeOf` may be null.
QString describe(const Scene& scene, const CanvasTarget& target, const std::function<Type(ValueId)>& realTypeOf);

enum class CostMeasure : std::uint8_t { Parameters, Bytes, MultiplyAdds };
Overlay costOverlay(const Scene& scene, CostMeasure measure);

} // namespace graphloupe
