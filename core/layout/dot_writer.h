#pragma once

#include "core/layout/scene.h"

namespace graphloupe {

/// The boxes that touch `area` in Graphviz's language: open groups as clusters, one edge for each input slot, and the
/// positions of the scene as `pos`.
std::string writeDot(const Scene& scene, const QRectF& area, const std::function<QString(const Box&)>& fillOf);

} // namespace graphloupe
