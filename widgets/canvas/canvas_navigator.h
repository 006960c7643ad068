#pragma once

#include "widgets/canvas/canvas_selection.h"
#include "widgets/canvas/reveal_target.h"
#include "widgets/canvas/view_anchor.h"

#include <map>

namespace graphloupe {

/// Changes what the canvas shows. Each change starts a layout, and when that is done the camera is put in its place.
class CanvasNavigator : public QObject {
    Q_OBJECT

public:
    CanvasNavigator(Canvas& canvas, SceneLayout& layout, Camera& camera, const CanvasSelection& selection)
        : canvas_(canvas), layout_(layout), camera_(camera), selection_(selection) {}

    // These are as Canvas describes them.
    void setModel(Snapshot model, GraphId graph);
    void updateModel(Snapshot model);
    void setShapes(std::shared_ptr<const InferredShapes> shapes);
    void showGraph(GraphId graph);
    void cancelLayout();

    void startLayout();
    void setOptions(const ViewOptions& options);
    /// As `showGraph`, and emits `Canvas::graphEntered`.
    void enterGraph(GraphId graph);
    /// Hides all other nodes. With no nodes, it is `showWholeGraph`.
    void showNeighbourhood(std::vector<NodeId> nodes);
    void showWholeGraph() { showNeighbourhood({}); }
    /// `cursor` is where the user clicked, if anywhere.
    void setOpen(GroupId group, bool open, bool allWithin, std::optional<QPointF> cursor = {});
    /// Folds or unfolds a group's box, enters a node's nested graph, or else emits `Canvas::nodeActivated`.
    void activate(const Box& box, bool allWithin, std::optional<QPointF> cursor = {});
    void reveal(const RevealTarget& target);
    void revealGroup(GroupId group);

    /// A bookmark holds the graph, its folds and the camera. Saving one needs a scene.
    void saveBookmark(int key);
    void goToBookmark(int key);

Q_SIGNALS:
    /// A layout has started, finished or been cancelled.
    void layoutStateChanged();

private:
    struct SavedView {
        std::shared_ptr<const Scene> scene;
        Viewport viewport;
        bool framesAutomatically = true;
    };

    void rememberViewOfGraph();
    void restoreView(const SavedView& view);
    void showFinishedScene(std::shared_ptr<const Scene> scene);
    std::vector<ViewAnchor> takeAnchors();
    void placeCamera(const std::vector<ViewAnchor>& anchors);
    bool isConstantDrawnHere(ValueId value) const;
    void scrollToPendingTarget();

    Canvas& canvas_;
    SceneLayout& layout_;
    Camera& camera_;
    const CanvasSelection& selection_;
    std::map<GraphId, SavedView> lastViewOfGraph_;
    std::map<int, SavedView> bookmarks_;
    // These wait for the layout that is running.
    GroupId pendingUnfolded_;
    std::optional<ViewAnchor> pendingAnchor_;
    std::optional<RevealTarget> pendingTarget_;
};

} // namespace graphloupe
