#include "widgets/canvas/canvas_navigator.h"

#include "core/ir/traversal.h"

namespace graphloupe {

void CanvasNavigator::setModel(Snapshot model, GraphId graph) {
    layout_.setGraph(graph || !model ? graph : model->entry);
    layout_.setModel(std::move(model));
    layout_.setShapes(nullptr);
    layout_.setNeighbourhood({});
    lastViewOfGraph_.clear();
    bookmarks_.clear();
    restoreView({});
}

void CanvasNavigator::updateModel(Snapshot model) {
    layout_.setModel(std::move(model));
    // An edit must not move the picture, even if the user has never moved the camera.
    camera_.setFramesAutomatically(!layout_.scene());
    if (layout_.model()->contains(layout_.graph())) {
        startLayout();
    } else {
        enterGraph(layout_.model()->entry);
    }
}

void CanvasNavigator::setShapes(std::shared_ptr<const InferredShapes> shapes) {
    if (shapes != layout_.shapes()) {
        layout_.setShapes(std::move(shapes));
        // The first layout of a huge model is not thrown away: the next one takes over its groups.
        constexpr std::uint32_t manyNodes = 50'000;
        if (layout_.scene() || !layout_.isRunning() || !layout_.shapes() || layout_.model()->nodeLimit() < manyNodes) {
            startLayout();
        }
    }
}

void CanvasNavigator::setOptions(const ViewOptions& options) {
    if (options != layout_.options()) {
        layout_.setOptions(options);
        startLayout();
    }
}

void CanvasNavigator::startLayout() {
    if (!layout_.canStart()) {
        layout_.cancel();
        return;
    }
    const bool unfoldsToTarget = pendingTarget_ && pendingTarget_->unfold;
    layout_.start(
        unfoldsToTarget ? pendingTarget_->hostNode(*layout_.model()) : NodeId{},
        [this](std::shared_ptr<const Scene> scene) { showFinishedScene(std::move(scene)); },
        [this](const QString& message) {
            cancelLayout();
            Q_EMIT canvas_.failed(message);
        });
    Q_EMIT layoutStateChanged();
}

void CanvasNavigator::cancelLayout() {
    layout_.cancel();
    pendingAnchor_.reset();
    pendingUnfolded_ = {};
    pendingTarget_.reset();
    const Scene* scene = layout_.scene().get();
    if (scene != nullptr && scene->model != layout_.model()) {
        // The picture from before an edit would be mistaken for the edited model.
        layout_.setScene(nullptr);
        camera_.setFramesAutomatically(true);
        Q_EMIT canvas_.groupsChanged();
    } else {
        const bool hadOtherFolds = scene != nullptr && layout_.folds().differFrom(*scene);
        layout_.folds().resetTo(scene);
        if (hadOtherFolds) {
            Q_EMIT canvas_.foldsChanged();
        }
    }
    Q_EMIT layoutStateChanged();
    canvas_.update();
}

void CanvasNavigator::showFinishedScene(std::shared_ptr<const Scene> scene) {
    const std::vector<ViewAnchor> anchors = takeAnchors();
    const bool hasNewGroups = !layout_.scene() || layout_.scene()->tree != scene->tree;
    const bool hasNewFolds = hasNewGroups || layout_.scene()->open != scene->open;
    // A group's id means nothing in another tree.
    if (hasNewGroups && pendingTarget_ && pendingTarget_->group) {
        pendingTarget_.reset();
    }
    layout_.setScene(std::move(scene));
    const GroupId unfolded = std::exchange(pendingUnfolded_, {});
    if (const Placed placed = unfolded && !hasNewGroups ? layout_.boxOf(unfolded) : Placed{}) {
        camera_.frameGroup(placed.rect(), layout_.options().horizontal);
    } else {
        placeCamera(anchors);
    }
    scrollToPendingTarget();
    Q_EMIT layoutStateChanged();
    if (hasNewGroups) {
        Q_EMIT canvas_.groupsChanged();
    }
    if (hasNewFolds) {
        Q_EMIT canvas_.foldsChanged();
    }
    if (!layout_.isRunning() && layout_.scene() && layout_.shapes() && layout_.scene()->shapes != layout_.shapes()) {
        startLayout();
    }
    // A receiver of those signals may have started another layout.
    if (!layout_.isRunning()) {
        Q_EMIT canvas_.pictureComplete();
    }
}

/// Of the scene that is about to be replaced.
std::vector<ViewAnchor> CanvasNavigator::takeAnchors() {
    if (pendingAnchor_) {
        return {*std::exchange(pendingAnchor_, std::nullopt)};
    }
    if (!layout_.scene() || camera_.framesAutomatically()) {
        return {};
    }
    return ViewAnchor::inSight(*layout_.scene(), camera_, selection_.box().box);
}

void CanvasNavigator::placeCamera(const std::vector<ViewAnchor>& anchors) {
    const Scene& scene = *layout_.scene();
    if (ViewAnchor::pin(anchors, scene, camera_)) {
        return;
    }
    if (camera_.framesAutomatically() || !camera_.visible().intersects(scene.bounds())) {
        camera_.setFramesAutomatically(true);
        camera_.frame(scene);
    }
}

void CanvasNavigator::showGraph(GraphId graph) {
    if (graph == layout_.graph()) {
        return;
    }
    rememberViewOfGraph();
    layout_.setNeighbourhood({});
    layout_.setGraph(graph);
    restoreView(lastViewOfGraph_[graph]);
}

void CanvasNavigator::enterGraph(GraphId graph) {
    if (graph != layout_.graph() && layout_.model()->contains(graph)) {
        showGraph(graph);
        Q_EMIT canvas_.graphEntered(graph);
    }
}

void CanvasNavigator::showNeighbourhood(std::vector<NodeId> nodes) {
    rememberViewOfGraph();
    layout_.setNeighbourhood(std::move(nodes));
    restoreView(layout_.isNeighbourhoodOnly() ? SavedView{} : lastViewOfGraph_[layout_.graph()]);
}

void CanvasNavigator::saveBookmark(int key) {
    bookmarks_[key] = {.scene = layout_.scene(), .viewport = camera_.view(), .framesAutomatically = false};
}

void CanvasNavigator::goToBookmark(int key) {
    const auto found = bookmarks_.find(key);
    if (found != bookmarks_.end() && layout_.model()->contains(found->second.scene->tree->graph())) {
        const SavedView view = found->second;
        enterGraph(view.scene->tree->graph());
        layout_.setNeighbourhood(view.scene->options.grouping.only);
        restoreView(view);
    }
}

void CanvasNavigator::rememberViewOfGraph() {
    if (!layout_.isNeighbourhoodOnly()) {
        lastViewOfGraph_[layout_.graph()] = {layout_.scene(), camera_.view(), camera_.framesAutomatically()};
    }
}

void CanvasNavigator::restoreView(const SavedView& view) {
    pendingAnchor_.reset();
    pendingUnfolded_ = {};
    pendingTarget_.reset();
    camera_.setView(view.viewport);
    camera_.setFramesAutomatically(view.framesAutomatically);
    layout_.setScene(view.scene);
    // The model or the options may have changed since the view was saved.
    startLayout();
    Q_EMIT canvas_.groupsChanged();
}

void CanvasNavigator::setOpen(GroupId group, bool open, bool allWithin, std::optional<QPointF> cursor) {
    WantedFolds& folds = layout_.folds();
    if (!folds.hasGroup(group)) {
        folds.setUnfoldAll(open && allWithin && group == GroupTree::root);
        startLayout();
        return;
    }
    if (!folds.setOpen(group, open, allWithin)) {
        return;
    }
    pendingUnfolded_ = {};
    if (open) {
        pendingUnfolded_ = group == GroupTree::root ? GroupId() : group;
    } else if (auto anchor = ViewAnchor::ofGroup(*layout_.scene(), camera_, group, cursor)) {
        pendingAnchor_ = std::move(anchor);
        camera_.setFramesAutomatically(false);
    } else if (group == GroupTree::root) {
        camera_.setFramesAutomatically(true);
    }
    startLayout();
}

void CanvasNavigator::activate(const Box& box, bool allWithin, std::optional<QPointF> cursor) {
    const auto nested =
        std::ranges::find_if(box.rows, [](const Box::Row& row) { return static_cast<bool>(row.graph); });
    if (box.group) {
        setOpen(box.group, !box.panel, allWithin, cursor);
    } else if (nested != box.rows.end()) {
        enterGraph(nested->graph);
    } else if (layout_.model()->contains(box.node)) {
        Q_EMIT canvas_.nodeActivated(box.node);
    }
}

void CanvasNavigator::revealGroup(GroupId group) {
    if (!layout_.folds().hasGroup(group) || group == GroupTree::root) {
        return;
    }
    pendingTarget_ = {.group = group, .unfold = false};
    layout_.folds().openGroupsAround(group);
    if (layout_.folds().differFrom(*layout_.scene())) {
        startLayout();
    } else {
        scrollToPendingTarget();
    }
}

void CanvasNavigator::reveal(const RevealTarget& target) {
    const Snapshot model = layout_.model();
    const NodeId node = model ? target.hostNode(*model) : NodeId{};
    if (!model || !(model->contains(node) || model->contains(target.value) || target.use.graph)) {
        return;
    }
    if (target.node || !isConstantDrawnHere(target.value)) {
        enterGraph(node ? (*model)[node].graph : target.value ? (*model)[target.value].graph : target.use.graph);
    }
    if (layout_.isNeighbourhoodOnly() && node && layout_.scene() && !layout_.scene()->tree->hostOf(node)) {
        showWholeGraph();
    }
    pendingTarget_ = target;
    const Scene* scene = layout_.scene().get();
    const GroupId around = scene != nullptr ? scene->tree->groupOf(node) : GroupId{};
    const bool mustUnfold = target.unfold && around && !scene->panels[around.index];
    if (layout_.isRunning() || mustUnfold) {
        startLayout();
    } else if (scene != nullptr) {
        scrollToPendingTarget();
    }
}

/// A constant is drawn in all its users, so there is no need to leave a nested graph that has one.
bool CanvasNavigator::isConstantDrawnHere(ValueId value) const {
    const Model& model = *layout_.model();
    return model.contains(value) && model[value].constant && layout_.boxOf(value) &&
           isWithin(model, layout_.graph(), model[value].graph);
}

void CanvasNavigator::scrollToPendingTarget() {
    const std::optional<RevealTarget> target = std::exchange(pendingTarget_, std::nullopt);
    const Placed placed = target ? target->findIn(*layout_.scene()) : Placed{};
    if (placed) {
        camera_.show(placed.rect());
    }
}

} // namespace graphloupe
