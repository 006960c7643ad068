#pragma once

#include "core/layout/scene_query.h"
#include "widgets/canvas/camera.h"
#include "widgets/canvas/mark_table.h"
#include "widgets/common/job.h"

#include <map>

namespace graphloupe {

class CanvasActions;
class CanvasChrome;
class CanvasKeys;
class CanvasPointer;

/// What a canvas shows, and what it is about to show. Its input, actions and chrome work on this.
struct CanvasState {
    explicit CanvasState(Canvas& owner);
    ~CanvasState();

    /// Lays out what is asked for now, in place of whatever was being laid out.
    void relayout();
    void showGraph(GraphId next);
    /// As `showGraph`, and says so.
    void enter(GraphId next);
    void setOptions(const ViewOptions& next);
    /// Shows only these nodes, or with none the whole graph again.
    void showOnly(std::vector<NodeId> nodes);
    /// `position` is where the user pointed, if anywhere.
    void setOpen(GroupId group, bool isOpen, bool allWithin, std::optional<QPointF> position = {});
    void cancelLayout();
    /// A view is a graph, its folds and the camera.
    void saveView(int key);
    void returnToView(int key);

    struct Destination {
        NodeId node;
        ValueId value;
        Use use;
        GroupId group;
        bool unfold = true;
    };
    void reveal(GroupId group);
    void reveal(const Destination& destination);
    /// After the user has moved the camera.
    void cameraMoved();

    /// By the user.
    void select(Selection selection);
    Selection selectionOf(const Box& box) const;
    GroupId selectedGroup() const;
    /// The one box that is selected, or that the selected value comes from.
    Placed selectedBox() const;
    /// Enters the box's graph, folds or unfolds it, or else reports it.
    void activate(const Box& box, bool allWithin, std::optional<QPointF> position = {});

    void decorationsChanged();
    const std::shared_ptr<const MarkTable>& marks();
    /// Shows the overlay whose action is checked, or else the one that was set from outside.
    void updateOverlay();

    Hit hitAt(QPointF position) const;
    CanvasTarget targetOf(const Hit& hit) const;
    bool offersBreakpoints() const;

    Canvas& canvas;
    Snapshot model;
    std::shared_ptr<const InferredShapes> shapes;
    GraphId graph;
    ViewOptions options;

    /// Of `graph`, though perhaps of an earlier state of the model. Null before the first layout.
    std::shared_ptr<const Scene> scene;
    /// The folds that are wanted, by the groups of `scene`.
    std::vector<bool> open;
    Camera camera;
    /// Nobody has moved the camera, so it follows the size of the widget and of the picture.
    bool isAtHome = true;
    Job layoutJob;

    Decorations decorations;
    Overlay outsideOverlay;
    std::function<Type(ValueId)> realTypeOf;
    bool isEditable = false;

    std::unique_ptr<CanvasActions> actions;
    std::unique_ptr<CanvasChrome> chrome;
    std::unique_ptr<CanvasPointer> pointer;
    std::unique_ptr<CanvasKeys> keys;

    void reset(Snapshot next, GraphId shown);
    void goHome();

private:
    /// Something whose place on screen is kept from one scene to the next.
    struct Anchor {
        NodeId node;
        ValueId value;
        /// A group's key; its corner is kept, or else its centre is put at `position`.
        std::string group;
        bool isCorner = false;
        QPointF position;
    };
    struct Visit {
        std::shared_ptr<const Scene> scene;
        Viewport view;
        bool isAtHome = true;
    };

    void adopt(std::shared_ptr<const Scene> next);
    void show(std::shared_ptr<const Scene> next);
    void restore(const Visit& visit);
    std::vector<Anchor> anchorsInSight() const;
    bool keep(const Anchor& anchor);
    void arrive();

    std::shared_ptr<layout::LayoutCache> cache_ = std::make_shared<layout::LayoutCache>();
    std::map<GraphId, Visit> visits_;
    std::map<int, Visit> savedViews_;
    bool unfoldsAll_ = false;
    std::optional<Anchor> anchor_;
    std::optional<Destination> destination_;
    std::shared_ptr<const MarkTable> marks_;
};

} // namespace graphloupe
