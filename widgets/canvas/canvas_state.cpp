#include "widgets/canvas/canvas_state.h"

#include "core/ir/traversal.h"
#include "core/layout/folds.h"
#include "widgets/canvas/canvas_actions.h"
#include "widgets/canvas/canvas_chrome.h"
#include "widgets/canvas/canvas_keys.h"
#include "widgets/canvas/canvas_pointer.h"
#include "widgets/canvas/descriptions.h"
#include "widgets/canvas/picture_style.h"

#include <QMetaMethod>

namespace graphloupe {
namespace {

QPointF topOf(const QRectF& rect) {
    return {rect.center().x(), rect.top()};
}

/// The node whose groups must be open for the destination to be seen.
NodeId nodeAt(const Model& model, const CanvasState::Destination& destination) {
    if (!model.contains(destination.value)) {
        return destination.node ? destination.node : destination.use.node;
    }
    const Value& value = model[destination.value];
    return value.producer ? value.producer : value.constant && !value.uses.empty() ? value.uses.front().node : NodeId{};
}

} // namespace

CanvasState::CanvasState(Canvas& owner)
    : canvas(owner), actions(std::make_unique<CanvasActions>(*this)), chrome(std::make_unique<CanvasChrome>(*this)),
      pointer(std::make_unique<CanvasPointer>(*this)), keys(std::make_unique<CanvasKeys>(*this)) {}

CanvasState::~CanvasState() = default;

void CanvasState::reset(Snapshot next, GraphId shown) {
    model = std::move(next);
    shapes.reset();
    graph = shown || !model ? shown : model->entry;
    options.grouping.only.clear();
    decorations = {.upstream = decorations.upstream, .downstream = decorations.downstream};
    outsideOverlay = {};
    realTypeOf = nullptr;
    visits_.clear();
    savedViews_.clear();
    restore({});
}

void CanvasState::relayout() {
    if (!model || !model->contains(graph)) {
        layoutJob.cancel();
        return;
    }
    SceneRequest request{model, graph, shapes, options, pictureMetrics(), scene, open, unfoldsAll_};
    if (!options.grouping.only.empty()) {
        request.options.grouping.byScope = false;
    }
    if (destination_ && destination_->unfold) {
        request.unfoldTo = nodeAt(*model, *destination_);
    }
    layoutJob.start([request, cache = cache_](Progress& progress) { return buildScene(request, *cache, progress); },
                    [this](std::shared_ptr<const Scene> next) { adopt(std::move(next)); },
                    [this](const QString& message) {
                        cancelLayout();
                        Q_EMIT canvas.failed(message);
                    });
    chrome->update();
}

void CanvasState::cancelLayout() {
    layoutJob.cancel();
    unfoldsAll_ = false;
    anchor_.reset();
    destination_.reset();
    if (scene && scene->model != model) {
        // The picture from before an edit would pass for the model.
        show(nullptr);
        isAtHome = true;
        Q_EMIT canvas.groupsChanged();
    } else if (scene && std::exchange(open, scene->open) != scene->open) {
        Q_EMIT canvas.foldsChanged();
    }
    chrome->update();
    canvas.update();
}

void CanvasState::adopt(std::shared_ptr<const Scene> next) {
    std::vector<Anchor> anchors = isAtHome ? std::vector<Anchor>() : anchorsInSight();
    if (anchor_) {
        anchors.insert(anchors.begin(), *std::exchange(anchor_, {}));
    }
    const bool hasNewGroups = !scene || scene->tree != next->tree;
    const bool hasNewFolds = hasNewGroups || scene->open != next->open;
    if (hasNewGroups && destination_ && destination_->group) {
        destination_.reset();
    }
    unfoldsAll_ = false;
    show(std::move(next));
    if (std::ranges::none_of(anchors, [&](const Anchor& anchor) { return keep(anchor); }) &&
        (isAtHome || !camera.visible().intersects(camera.bounds))) {
        goHome();
    }
    arrive();
    chrome->update();
    if (hasNewGroups) {
        Q_EMIT canvas.groupsChanged();
    }
    if (hasNewFolds) {
        Q_EMIT canvas.foldsChanged();
    }
    if (!layoutJob.isRunning()) {
        Q_EMIT canvas.pictureComplete();
    }
}

void CanvasState::show(std::shared_ptr<const Scene> next) {
    pointer->forgetScene();
    scene = std::move(next);
    open = scene ? scene->open : std::vector<bool>();
    camera.bounds = scene ? scene->bounds() : QRectF();
    updateOverlay();
}

void CanvasState::restore(const Visit& visit) {
    unfoldsAll_ = false;
    anchor_.reset();
    destination_.reset();
    camera.view = visit.view;
    isAtHome = visit.isAtHome;
    show(visit.scene);
    relayout();
    Q_EMIT canvas.groupsChanged();
}

void CanvasState::goHome() {
    isAtHome = true;
    if (scene && !scene->root().boxes.empty()) {
        const auto depth = [&](const Box& box) { return scene->options.horizontal ? box.rect.left() : box.rect.top(); };
        camera.home(std::ranges::min_element(scene->root().boxes, {}, depth)->rect.center(), scene->options.horizontal);
    }
    canvas.update();
}

/// The selected box, then those nearest to the middle, of which an edit leaves at least one.
std::vector<CanvasState::Anchor> CanvasState::anchorsInSight() const {
    if (!scene) {
        return {};
    }
    const Box* selected = selectedBox().box;
    const QRectF visible = camera.visible();
    std::multimap<double, Anchor> nearest;
    forEachPanel(*scene, visible, [&](const Panel& panel, QPointF origin) {
        for (const Box& box : panel.boxes) {
            const QRectF rect = box.rect.translated(origin);
            const double distance = &box == selected && rect.intersects(visible)
                                        ? -1
                                        : (rect.center() - visible.center()).manhattanLength();
            if (box.panel || box.kind == Box::Kind::Stub || box.kind == Box::Kind::Output ||
                (nearest.size() >= 8 && distance >= nearest.rbegin()->first)) {
                continue;
            }
            const NodeId node = box.group ? scene->tree->order()[(*scene->tree)[box.group].first] : box.node;
            nearest.emplace(distance,
                            Anchor{.node = node, .value = box.value, .position = camera.toWidget(topOf(rect))});
        }
    });
    const auto anchors = std::views::values(nearest);
    return {anchors.begin(), anchors.end()};
}

bool CanvasState::keep(const Anchor& anchor) {
    Placed placed = anchor.node ? findBox(*scene, anchor.node) : findBox(*scene, anchor.value);
    for (GroupId id{1}; !anchor.group.empty() && !placed && id.index < scene->tree->size(); ++id.index) {
        placed = (*scene->tree)[id].key == anchor.group ? findBox(*scene, id) : Placed{};
    }
    if (placed) {
        const QRectF rect = placed.rect();
        camera.pin(anchor.group.empty() ? topOf(rect)
                   : anchor.isCorner    ? rect.topLeft()
                                        : rect.center(),
                   anchor.position);
    }
    return static_cast<bool>(placed);
}

void CanvasState::showGraph(GraphId next) {
    if (next == graph) {
        return;
    }
    if (options.grouping.only.empty()) {
        visits_[graph] = {scene, camera.view, isAtHome};
    }
    options.grouping.only.clear();
    graph = next;
    restore(visits_[next]);
}

void CanvasState::enter(GraphId next) {
    if (next != graph && model->contains(next)) {
        showGraph(next);
        Q_EMIT canvas.graphEntered(next);
    }
}

void CanvasState::saveView(int key) {
    savedViews_[key] = {scene, camera.view, false};
}

void CanvasState::returnToView(int key) {
    const auto found = savedViews_.find(key);
    if (found != savedViews_.end() && model->contains(found->second.scene->tree->graph())) {
        const Visit visit = found->second;
        enter(visit.scene->tree->graph());
        options.grouping.only = visit.scene->options.grouping.only;
        restore(visit);
    }
}

void CanvasState::setOptions(const ViewOptions& next) {
    if (std::exchange(options, next) != next) {
        relayout();
    }
}

void CanvasState::showOnly(std::vector<NodeId> nodes) {
    if (options.grouping.only.empty()) {
        visits_[graph] = {scene, camera.view, isAtHome};
    }
    options.grouping.only = std::move(nodes);
    restore(options.grouping.only.empty() ? visits_[graph] : Visit{});
}

void CanvasState::setOpen(GroupId group, bool isOpen, bool allWithin, std::optional<QPointF> position) {
    if (!scene || group.index >= open.size()) {
        unfoldsAll_ = isOpen && allWithin && group == GroupTree::root;
        relayout();
        return;
    }
    const GroupTree& tree = *scene->tree;
    const std::vector<bool> before = open;
    for (GroupId id = group; allWithin && id.index < tree.size(); ++id.index) {
        if (tree[id].first >= tree[group].first && tree[id].last <= tree[group].last) {
            open[id.index] = isOpen;
        }
    }
    open[group.index] = isOpen;
    unfoldTo(tree, isOpen ? group : GroupTree::root, open);
    if (open == before) {
        return;
    }
    if (const Placed placed = findBox(*scene, group); placed && placed.rect().intersects(camera.visible())) {
        const QRectF rect = camera.toWidget(placed.rect());
        const bool isCorner = isOpen || (position ? position->y() < rect.top() + Box::headerHeight * camera.view.zoom
                                                  : canvas.rect().contains(rect.topLeft().toPoint()));
        anchor_ = {.group = tree[placed.box->group].key,
                   .isCorner = isCorner,
                   .position = isCorner ? rect.topLeft() : position.value_or(QRectF(canvas.rect()).center())};
        isAtHome = false;
    } else if (group == GroupTree::root && !isOpen) {
        isAtHome = true;
    }
    relayout();
}

void CanvasState::reveal(GroupId group) {
    if (group.index >= open.size() || group == GroupTree::root) {
        return;
    }
    destination_ = {.group = group, .unfold = false};
    unfoldTo(*scene->tree, (*scene->tree)[group].parent, open);
    if (open != scene->open) {
        relayout();
    } else {
        arrive();
    }
}

void CanvasState::reveal(const Destination& destination) {
    const NodeId node = model ? nodeAt(*model, destination) : NodeId{};
    if (!model || !(model->contains(node) || model->contains(destination.value) || destination.use.graph)) {
        return;
    }
    const bool isShownHere =
        scene && !destination.node && model->contains(destination.value) && findBox(*scene, destination.value) &&
        isWithin(*model, graph, (*model)[destination.value].graph) && (*model)[destination.value].constant;
    if (!isShownHere) {
        enter(node                ? (*model)[node].graph
              : destination.value ? (*model)[destination.value].graph
                                  : destination.use.graph);
    }
    if (!options.grouping.only.empty() && node && scene && !scene->tree->hostOf(node)) {
        showOnly({});
    }
    destination_ = destination;
    const GroupId around = scene ? scene->tree->groupOf(node) : GroupId{};
    if (layoutJob.isRunning() || (destination.unfold && around && !scene->panels[around.index])) {
        relayout();
    } else if (scene) {
        arrive();
    }
}

void CanvasState::arrive() {
    if (!destination_) {
        return;
    }
    const Destination destination = *std::exchange(destination_, {});
    const Placed placed = destination.node    ? findBox(*scene, destination.node)
                          : destination.value ? findBox(*scene, destination.value)
                          : destination.group ? findBox(*scene, destination.group)
                                              : findBox(*scene, destination.use);
    const Viewport before = camera.view;
    if (placed) {
        camera.bringIntoSight(placed.rect());
    }
    if (camera.view != before) {
        cameraMoved();
    }
}

void CanvasState::cameraMoved() {
    isAtHome = false;
    chrome->update();
    canvas.update();
    Q_EMIT canvas.viewportChanged();
}

void CanvasState::select(Selection selection) {
    if (selection != decorations.selection) {
        canvas.setSelection(selection);
        Q_EMIT canvas.selectionChanged();
    }
}

Selection CanvasState::selectionOf(const Box& box) const {
    Selection selection = box.group  ? Selection{scene->tree->nodesIn(box.group)}
                          : box.node ? Selection::of(box.node)
                                     : Selection::of(box.value);
    std::erase_if(selection.nodes, [&](NodeId node) { return !model->contains(node); });
    std::erase_if(selection.values, [&](ValueId value) { return !model->contains(value); });
    return selection;
}

GroupId CanvasState::selectedGroup() const {
    const std::vector<NodeId>& nodes = decorations.selection.nodes;
    if (!scene || nodes.size() < 2 || !decorations.selection.values.empty()) {
        return {};
    }
    const GroupTree& tree = *scene->tree;
    GroupId group = tree.groupOf(nodes.front());
    while (group && tree[group].nodeCount < nodes.size()) {
        group = tree[group].parent;
    }
    const bool isWhole = group && group != GroupTree::root && tree[group].nodeCount == nodes.size() &&
                         std::ranges::all_of(nodes, [&](NodeId node) { return tree.contains(group, node); });
    return isWhole ? group : GroupId{};
}

Placed CanvasState::selectedBox() const {
    const Selection& selection = decorations.selection;
    if (!scene || selection.isEmpty()) {
        return {};
    }
    if (const GroupId group = selectedGroup()) {
        return findBox(*scene, group);
    }
    return selection.nodes.empty() ? findBox(*scene, selection.values.back()) : findBox(*scene, selection.nodes.back());
}

void CanvasState::activate(const Box& box, bool allWithin, std::optional<QPointF> position) {
    const auto inner = std::ranges::find_if(box.rows, [](const Box::Row& row) { return static_cast<bool>(row.graph); });
    if (box.group) {
        setOpen(box.group, !box.panel, allWithin, position);
    } else if (inner != box.rows.end()) {
        enter(inner->graph);
    } else if (model->contains(box.node)) {
        Q_EMIT canvas.nodeActivated(box.node);
    }
}

void CanvasState::decorationsChanged() {
    marks_.reset();
    canvas.update();
}

const std::shared_ptr<const MarkTable>& CanvasState::marks() {
    if (!marks_) {
        marks_ = scene ? std::make_shared<const MarkTable>(*scene, decorations) : std::make_shared<const MarkTable>();
    }
    return marks_;
}

void CanvasState::updateOverlay() {
    const std::optional<CostMeasure> measure = actions->costMeasure();
    decorations.overlay = measure && scene ? costOverlay(*scene, *measure) : outsideOverlay;
    decorationsChanged();
}

Hit CanvasState::hitAt(QPointF position) const {
    return scene ? hitTest(*scene, camera.toScene(position), 5 / std::max(camera.view.zoom, 0.2)) : Hit{};
}

CanvasTarget CanvasState::targetOf(const Hit& hit) const {
    CanvasTarget target;
    if (hit.outlet != nullptr) {
        target.value = hit.outlet->value;
    } else if (hit.wire != nullptr) {
        target = {.value = hit.wire->value, .use = hit.onBranch ? hit.wire->use : Use{}};
    } else if (const Box* box = hit.placed.box) {
        target = {box->node, box->value, box->group};
        if (box->kind == Box::Kind::Output) {
            target.use = {{}, graph, box->slot};
        } else if (hit.row != nullptr && hit.row->value) {
            target.value = hit.row->value;
            target.use = {box->node, graph, hit.row->slot};
        }
    }
    // The picture may still show what an edit has just removed.
    const auto isGone = [&](auto id) { return id && !model->contains(id); };
    return isGone(target.node) || isGone(target.value) || isGone(target.use.node) ? CanvasTarget{} : target;
}

bool CanvasState::offersBreakpoints() const {
    return canvas.isSignalConnected(QMetaMethod::fromSignal(&Canvas::breakpointToggled));
}

} // namespace graphloupe
