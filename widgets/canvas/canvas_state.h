#pragma once

#include "widgets/canvas/canvas_actions.h"
#include "widgets/canvas/canvas_chrome.h"
#include "widgets/canvas/canvas_keys.h"
#include "widgets/canvas/canvas_pointer.h"

namespace graphloupe {

/// Creates the parts of a canvas and connects their signals. Only Canvas sees it: each part is given the others that it
/// needs, which are always declared above it.
struct CanvasState {
    explicit CanvasState(Canvas& canvas);

    /// Brings the buttons, the minimap, the progress bar and the actions up to date.
    void updateControls();

    // What is shown.
    SceneLayout layout;
    Camera camera;
    CanvasSelection selection;
    CanvasMarks marks;

    // What can be done with it.
    CanvasNavigator navigator;
    CanvasExporter exporter;

    // How the user does that.
    CanvasActions actions;
    CanvasChrome chrome;
    CanvasPointer pointer;
    CanvasKeys keys;
};

} // namespace graphloupe
