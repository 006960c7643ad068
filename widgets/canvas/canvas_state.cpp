#include "widgets/canvas/canvas_state.h"

#include "widgets/canvas/descriptions.h"

#include <QMetaMethod>

namespace graphloupe {

CanvasState::CanvasState(Canvas& canvas)
    : selection(layout), marks(layout), navigator(canvas, layout, camera, selection),
      exporter(canvas, layout, camera, marks), actions(canvas, layout, camera, selection, marks, navigator, exporter),
      chrome(canvas, layout, camera, selection, marks, navigator, exporter, actions),
      pointer(canvas, layout, camera, selection, marks, navigator,
              [&canvas] { return canvas.isSignalConnected(QMetaMethod::fromSignal(&Canvas::breakpointToggled)); }),
      keys(layout, camera, selection, navigator, pointer) {
    camera.setCoveredMargins([this](bool withMinimap) { return chrome.coveredMargins(withMinimap); });
    QObject::connect(&layout, &SceneLayout::sceneChanged, &canvas, [this] {
        pointer.forgetHoveredBox();
        camera.setSceneBounds(layout.scene() ? layout.scene()->bounds() : QRectF());
    });
    for (const auto signal : {&Camera::moved, &Camera::jumped}) {
        QObject::connect(&camera, signal, &canvas, [this, &canvas] {
            updateControls();
            canvas.update();
        });
    }
    QObject::connect(&camera, &Camera::moved, &canvas, &Canvas::viewportChanged);
    QObject::connect(&selection, &CanvasSelection::changed, &canvas, [this, &canvas] {
        const Selection& current = selection.current();
        marks.setSelection(current);
        actions.update();
        if (layout.scene()) {
            const CanvasTarget target{current.node(), current.value(), selection.group()};
            canvas.setAccessibleDescription(describe(*layout.scene(), target, {}));
        }
    });
    QObject::connect(&selection, &CanvasSelection::changedByUser, &canvas, &Canvas::selectionChanged);
    QObject::connect(&marks, &CanvasMarks::changed, &canvas, qOverload<>(&Canvas::update));
    QObject::connect(&navigator, &CanvasNavigator::layoutStateChanged, &canvas, [this] { updateControls(); });
    QObject::connect(&exporter, &CanvasExporter::runningChanged, &canvas, [this] { updateControls(); });
}

void CanvasState::updateControls() {
    chrome.update();
    actions.update();
}

} // namespace graphloupe
