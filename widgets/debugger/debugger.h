#pragma once

#include "core/ir/datum.h"

#include <QObject>

#include <functional>
#include <memory>

class QAction;

namespace graphloupe {

class Canvas;
class DebugSession;
class Document;
struct CanvasTarget;

/// All that a window needs to debug one document. It drives the canvas's run marks, and starts no worker until a run
/// begins. It must be destroyed before the document and the canvas; its panels may outlive it, and are then empty.
class Debugger : public QObject {
    Q_OBJECT

public:
    enum class Action : std::uint8_t {
        Continue,
        Pause,
        StepOver,
        StepInto,
        StepOut,
        StepBack,
        RunToNode,
        FindFirstNan,
        Restart,
        Stop,
        ToggleBreakpoint,
        Watch,
        ReplaceValue,
        ClearReplacements,
        SupplyResult,
        SaveBugReport,
        LoadWeights,
        // These are checkable.
        TimeOverlay,
        SizeOverlay,
        RangeOverlay,
    };
    /// Tensor and Inputs are tall and suit the side of the window; the others are wide.
    enum class Panel : std::uint8_t { Tensor, Inputs, CallStack, Breakpoints, Watches, Profile };

    Debugger(Document& document, Canvas& canvas, QObject* parent = nullptr);
    ~Debugger() override;

    /// They come with their shortcuts, which work while they are in a menu or toolbar.
    QAction* action(Action which) const;
    /// With separators and submenus.
    QList<QAction*> menuActions() const;
    QList<QAction*> toolBarActions() const;
    /// Those that fit the target, which must be what is selected.
    QList<QAction*> contextActions(const CanvasTarget& target) const;

    static QString panelTitle(Panel panel);
    /// The caller owns it. Hidden panels ask the worker nothing.
    QWidget* createPanel(Panel panel);
    /// What the run is doing, and its timeline, for an edge of the canvas. It hides itself while there is no run.
    QWidget* createRunBar();

    /// The kernel that computed the node, or empty. Known for the selected node once `kernelsChanged` has come.
    QString kernelOf(NodeId node) const;
    /// Whether the run has computed or been given the value by its current position.
    bool hasValue(ValueId value) const;
    /// A failure becomes a notice of the document. `done` is not called then, nor once `context` is destroyed.
    void fetch(ValueId value, QObject* context, std::function<void(Datum)> done);

    /// The run, its inputs and its breakpoints.
    DebugSession& session() const;

Q_SIGNALS:
    /// The panel has something that the user asked for, and should come to the front.
    void panelWanted(graphloupe::Debugger::Panel panel);
    void stateChanged();
    void kernelsChanged();

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

} // namespace graphloupe
