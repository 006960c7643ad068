#pragma once

#include "widgets/canvas/camera.h"
#include "widgets/canvas/scene_layout.h"

/// From a position in the widget to what is drawn there.
namespace graphloupe {

/// Empty without a scene.
Hit hitAtPosition(const SceneLayout& layout, const Camera& camera, QPointF position);
/// The elements of the model that the hit stands for.
CanvasTarget targetOf(const SceneLayout& layout, const Hit& hit);

} // namespace graphloupe
