#pragma once

#include "core/layout/group_tree.h"
#include "widgets/canvas/decorations.h"
#include "widgets/document/selection.h"

#include <QWidget>

#include <memory>

class QAction;

namespace graphloupe {

struct InferredShapes;

/// What is under the cursor. On a weight's row, an input's port or an edge's last stretch, `value` and `use` are set.
struct CanvasTarget {
    NodeId node;
    ValueId value;
    GroupId group;
    /// The input slot, if `use.graph` names something.
    Use use;

    bool operator==(const CanvasTarget&) const = default;
};

struct Viewport {
    /// In the picture's own coordinates.
    QPointF center;
    double zoom = 1;

    bool operator==(const Viewport&) const = default;
};

/// Shows one graph of a model. Layout runs in the background, and whatever is asked meanwhile applies once it is done.
/// Setters emit no signal of their own: `selectionChanged` and `viewportChanged` tell what the user did.
class Canvas : public QWidget {
    Q_OBJECT

public:
    enum class Action : std::uint8_t {
        ZoomIn,
        ZoomOut,
        ActualSize,
        Fit,
        ZoomToSelection,
        UnfoldAll,
        FoldAll,
        ToggleFold,
        // These are checkable.
        Upstream,
        Downstream,
        Neighbourhood,
        Attributes,
        Weights,
        Names,
        Shapes,
        FoldConstants,
        FoldShapeArithmetic,
        GroupByScope,
        Horizontal,
        WheelZooms,
        Minimap,
        Legend,
        ParameterOverlay,
        ByteOverlay,
        MultiplyAddOverlay,
        // These ask for a file.
        ExportView,
        ExportGraph,
    };

    explicit Canvas(QWidget* parent = nullptr);
    ~Canvas() override;

    /// Another model: folds, selection, decorations and the view start afresh. None for `graph` is the entry.
    void setModel(Snapshot model, GraphId graph = {});
    /// The same model after an edit: folds and the view stay. The old types serve until new ones are set.
    void updateModel(Snapshot model);
    /// Until then edges show the declared types.
    void setShapes(std::shared_ptr<const InferredShapes> shapes);
    /// Each graph keeps its folds and its view.
    void showGraph(GraphId graph);
    const Snapshot& model() const;
    GraphId shownGraph() const;

    /// Of the picture on screen, so null before the first. Group ids mean something until `groupsChanged`.
    std::shared_ptr<const GroupTree> groups() const;
    bool isOpen(GroupId group) const;
    void setOpen(GroupId group, bool open, bool allWithin = false);
    /// The outermost folded group around the node, or none: what a step over it has to pass.
    GroupId foldedGroupOf(NodeId node) const;

    /// A selected group stands here with all its nodes.
    const Selection& selection() const;
    /// The group, if it is all that is selected.
    GroupId selectedGroup() const;
    void setSelection(const Selection& selection);
    /// As if it was clicked, so this does emit `selectionChanged`.
    void selectGroup(GroupId group);

    /// These show the element's graph and bring it into sight. Without `unfold`, a folded group stands for it.
    void reveal(NodeId node, bool unfold = true);
    void reveal(ValueId value);
    void reveal(GroupId group);

    Viewport viewport() const;
    void setViewport(const Viewport& viewport);

    void setRunMarks(RunMarks marks);
    void setBreakpoints(const std::vector<NodeId>& nodes);
    void setProblems(const std::vector<Diagnostic>& problems);
    /// Types from a run replace the inferred ones on edges. The canvas only asks for values in sight, when it paints;
    /// the answer is an unknown type for those that have none. Null ends it.
    void setRealTypes(std::function<Type(ValueId)> typeOf);
    void setValueReader(ValueReader reader);
    /// Weights and inputs whose numbers were generated.
    void setMadeUp(const std::vector<ValueId>& values);
    /// One without values ends it.
    void setOverlay(Overlay overlay);
    void setMarks(std::vector<NodeMarks> marks);
    /// Whether ports can be dragged. Off at first.
    void setEditable(bool editable);

    /// They come with their shortcuts, which work while the canvas's window is active and the canvas is visible.
    QAction* action(Action which) const;
    /// All of them for a View menu, with separators and submenus, apart from the two exports.
    QList<QAction*> viewActions() const;
    /// Those that fit the target, for a context menu: fold, enter, go to either end of an edge, trace.
    QList<QAction*> contextActions(const CanvasTarget& target, QObject* owner);
    /// View options from the user's settings, and changes back into them. Off at first.
    void rememberOptions();

    /// Whether the picture lags behind what was asked.
    bool isBusy() const;
    /// Goes back to the folds on screen, or to no picture where that is of an earlier model. The canvas shows its own
    /// progress bar with a button for this.
    void cancelLayout();

    CanvasTarget targetAt(QPointF position) const;
    // In widget coordinates; null where the element is not drawn. A folded group stands for what it holds.
    QRectF rectOf(NodeId node) const;
    QRectF rectOf(GroupId group) const;
    /// Of the value's label, terminal or row.
    QRectF rectOf(ValueId value) const;
    QPointF portOf(Use use) const;
    QPointF portOf(ValueId value) const;

    /// SVG, PDF, PNG or DOT, by the extension. Failures are Errors.
    void exportPicture(const std::filesystem::path& path, bool wholeGraph) const;

Q_SIGNALS:
    void selectionChanged();
    void viewportChanged();
    /// The user went into a nested graph or a function, or `reveal` did. The canvas shows it by itself.
    void graphEntered(graphloupe::GraphId graph);
    /// A double click or Enter on a node that has no graph to enter.
    void nodeActivated(graphloupe::NodeId node);
    /// The target has been selected, unless it already was a part of the selection.
    void contextMenuRequested(const graphloupe::CanvasTarget& target, const QPoint& globalPosition);
    /// A click in the margin of a node's header.
    void breakpointToggled(graphloupe::NodeId node);
    /// A drag from an input port to an output, or the reverse. `use.slot` is past the last for a new input.
    void rewireRequested(graphloupe::Use use, graphloupe::ValueId value);
    void groupsChanged();
    void foldsChanged();
    /// A layout has arrived and no other is due: `grab()` now gives the whole picture.
    void pictureComplete();
    /// Layout or export failed.
    void failed(const QString& message);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    friend struct CanvasState;
    std::unique_ptr<struct CanvasState> state_;
};

} // namespace graphloupe
