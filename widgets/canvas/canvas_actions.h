#pragma once

#include "widgets/canvas/canvas_exporter.h"
#include "widgets/canvas/canvas_navigator.h"

#include <QKeySequence>

class QKeyEvent;

namespace graphloupe {

/// The commands and switches of a canvas, for menus, buttons and shortcuts.
class CanvasActions {
public:
    using Action = Canvas::Action;

    CanvasActions(Canvas& canvas, const SceneLayout& layout, Camera& camera, CanvasSelection& selection,
                  CanvasMarks& marks, CanvasNavigator& navigator, CanvasExporter& exporter);

    QAction* operator[](Action which) const { return actions_.at(which); }
    bool isChecked(Action which) const;
    /// The one whose shortcut the key is, or null.
    QAction* actionFor(const QKeyEvent& event) const;
    QList<QAction*> forViewMenu();
    QList<QAction*> forContextMenu(const CanvasTarget& target, QObject* owner) const;

    void clearCostMeasure();
    /// Enables and checks them to suit the scene and the selection.
    void update();
    void rememberOptions();

private:
    QAction* add(Action which, const QString& text, const QList<QKeySequence>& keys, const std::function<void()>& run);
    void addSwitch(Action which, const QString& text, const QList<QKeySequence>& keys, bool checked,
                   const char* setting = nullptr);
    void addMovement();
    void addSwitches();
    void applySwitches();
    std::optional<CostMeasure> checkedCostMeasure() const;
    void zoomBy(double factor);
    void zoomToSelection();
    void toggleFold();
    void toggleNeighbourhood();
    void addEdgeActions(QList<QAction*>& list, ValueId value, Use use, QObject* owner) const;

    Canvas& canvas_;
    const SceneLayout& layout_;
    Camera& camera_;
    CanvasSelection& selection_;
    CanvasMarks& marks_;
    CanvasNavigator& navigator_;
    CanvasExporter& exporter_;
    std::map<Action, QAction*> actions_;
    QList<QAction*> viewMenu_;
};

} // namespace graphloupe
