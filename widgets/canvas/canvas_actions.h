#pragma once

#include "widgets/canvas/canvas_state.h"
#include "widgets/canvas/descriptions.h"

#include <QKeySequence>

class QKeyEvent;

namespace graphloupe {

struct PictureExport;

class CanvasActions {
public:
    using Action = Canvas::Action;

    explicit CanvasActions(CanvasState& state);

    QAction* operator[](Action which) const { return actions_.at(which); }
    bool isChecked(Action which) const;
    /// The one whose shortcut the key is, or null.
    QAction* actionFor(const QKeyEvent& event) const;
    QList<QAction*> forViewMenu();
    QList<QAction*> forContextMenu(const CanvasTarget& target, QObject* owner) const;

    std::optional<CostMeasure> costMeasure() const;
    void clearCostMeasure();
    /// Enables and checks them to suit the state.
    void update();
    void rememberOptions();
    PictureExport pictureToExport(bool wholeGraph) const;

private:
    QAction* add(Action which, const QString& text, const QList<QKeySequence>& keys, const std::function<void()>& run);
    void addSwitch(Action which, const QString& text, const QList<QKeySequence>& keys, bool checked,
                   const char* setting = nullptr);
    void addMovement();
    void addSwitches();
    void applySwitches();
    void zoomBy(double factor);
    void zoomToSelection();
    void toggleFold();
    void askToExport(bool wholeGraph);
    void addEdgeActions(QList<QAction*>& list, ValueId value, Use use, QObject* owner) const;

    CanvasState& state_;
    std::map<Action, QAction*> actions_;
    QList<QAction*> viewMenu_;
};

} // namespace graphloupe
