#include "widgets/canvas/canvas.h"

#include "core/ir/error.h"
#include "core/layout/folds.h"
#include "widgets/canvas/canvas_actions.h"
#include "widgets/canvas/canvas_chrome.h"
#include "widgets/canvas/canvas_keys.h"
#include "widgets/canvas/canvas_pointer.h"
#include "widgets/canvas/picture_export.h"
#include "widgets/canvas/scene_painter.h"

#include <QAction>
#include <QKeyEvent>
#include <QPainter>

namespace graphloupe {

Canvas::Canvas(QWidget* parent) : QWidget(parent) {
    state_ = std::make_unique<CanvasState>(*this);
    setAccessibleName(tr("Graph"));
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setMinimumSize(160, 120);
    grabGesture(Qt::PinchGesture);
    state_->camera.size = size();
    state_->chrome->update();
}

Canvas::~Canvas() = default;

void Canvas::setModel(Snapshot model, GraphId graph) {
    state_->reset(std::move(model), graph);
}

void Canvas::updateModel(Snapshot model) {
    state_->model = std::move(model);
    state_->isAtHome = !state_->scene;
    if (state_->model->contains(state_->graph)) {
        state_->relayout();
    } else {
        state_->enter(state_->model->entry);
    }
}

void Canvas::setShapes(std::shared_ptr<const InferredShapes> shapes) {
    if (std::exchange(state_->shapes, shapes) != shapes) {
        state_->relayout();
    }
}

void Canvas::showGraph(GraphId graph) {
    state_->showGraph(graph);
}

const Snapshot& Canvas::model() const {
    return state_->model;
}

GraphId Canvas::shownGraph() const {
    return state_->graph;
}

std::shared_ptr<const GroupTree> Canvas::groups() const {
    return state_->scene ? state_->scene->tree : nullptr;
}

bool Canvas::isOpen(GroupId group) const {
    return group.index < state_->open.size() && state_->open[group.index];
}

void Canvas::setOpen(GroupId group, bool open, bool allWithin) {
    state_->setOpen(group, open, allWithin);
}

GroupId Canvas::foldedGroupOf(NodeId node) const {
    const Scene* scene = state_->scene.get();
    return scene != nullptr ? outermostFolded(*scene->tree, state_->open, scene->tree->groupOf(node)) : GroupId{};
}

const Selection& Canvas::selection() const {
    return state_->decorations.selection;
}

GroupId Canvas::selectedGroup() const {
    return state_->selectedGroup();
}

void Canvas::setSelection(const Selection& selection) {
    state_->decorations.selection = selection;
    state_->decorationsChanged();
    state_->actions->update();
    if (state_->scene) {
        setAccessibleDescription(describe(*state_->scene, {selection.node(), selection.value(), selectedGroup()}, {}));
    }
}

void Canvas::selectGroup(GroupId group) {
    if (group.index < state_->open.size()) {
        state_->select(state_->selectionOf({.group = group}));
    }
}

void Canvas::reveal(NodeId node, bool unfold) {
    state_->reveal({.node = node, .unfold = unfold});
}

void Canvas::reveal(ValueId value) {
    state_->reveal({.value = value});
}

void Canvas::reveal(GroupId group) {
    state_->reveal(group);
}

Viewport Canvas::viewport() const {
    return state_->camera.view;
}

void Canvas::setViewport(const Viewport& viewport) {
    state_->camera.view = {viewport.center, std::clamp(viewport.zoom, 1e-7, Camera::largestZoom)};
    state_->isAtHome = false;
    state_->chrome->update();
    update();
}

void Canvas::setRunMarks(RunMarks marks) {
    state_->decorations.run = std::move(marks);
    state_->decorationsChanged();
}

void Canvas::setBreakpoints(const std::vector<NodeId>& nodes) {
    state_->decorations.breakpoints = nodes;
    state_->decorationsChanged();
}

void Canvas::setProblems(const std::vector<Diagnostic>& problems) {
    state_->decorations.problems = problems;
    state_->decorationsChanged();
}

void Canvas::setRealTypes(std::function<Type(ValueId)> typeOf) {
    state_->realTypeOf = std::move(typeOf);
    update();
}

void Canvas::setMadeUp(const std::vector<ValueId>& values) {
    state_->decorations.madeUp = values;
    state_->decorationsChanged();
}

void Canvas::setOverlay(Overlay overlay) {
    if (!overlay.values.empty() && overlay.title != state_->outsideOverlay.title) {
        state_->actions->clearCostMeasure();
    }
    state_->outsideOverlay = std::move(overlay);
    if (!state_->actions->costMeasure()) {
        state_->updateOverlay();
    }
}

void Canvas::setMarks(std::vector<NodeMarks> marks) {
    state_->decorations.marks = std::move(marks);
    state_->decorationsChanged();
}

void Canvas::setEditable(bool editable) {
    state_->isEditable = editable;
}

QAction* Canvas::action(Action which) const {
    return (*state_->actions)[which];
}

QList<QAction*> Canvas::viewActions() const {
    return state_->actions->forViewMenu();
}

QList<QAction*> Canvas::contextActions(const CanvasTarget& target, QObject* owner) {
    return state_->actions->forContextMenu(target, owner);
}

void Canvas::rememberOptions() {
    state_->actions->rememberOptions();
}

bool Canvas::isBusy() const {
    return state_->layoutJob.isRunning();
}

void Canvas::cancelLayout() {
    state_->cancelLayout();
}

CanvasTarget Canvas::targetAt(QPointF position) const {
    return state_->targetOf(state_->hitAt(position));
}

QRectF Canvas::rectOf(NodeId node) const {
    const Placed placed = state_->scene ? findBox(*state_->scene, node) : Placed{};
    return placed ? state_->camera.toWidget(placed.rect()) : QRectF();
}

QRectF Canvas::rectOf(GroupId group) const {
    const Placed placed = group.index < state_->open.size() ? findBox(*state_->scene, group) : Placed{};
    return placed ? state_->camera.toWidget(placed.rect()) : QRectF();
}

QRectF Canvas::rectOf(ValueId value) const {
    const Placed placed = state_->scene ? findBox(*state_->scene, value) : Placed{};
    if (!placed) {
        return {};
    }
    const std::vector<Box::Row>& rows = placed.box->rows;
    QRectF rect = placed.box->rect;
    if (const auto row = std::ranges::find(rows, value, &Box::Row::value); row != rows.end()) {
        rect = placed.box->rowRect(row - rows.begin());
    } else if (const Outlet* outlet = findOutlet(placed, value); outlet != nullptr && !placed.box->value) {
        rect = outlet->rect;
    }
    return state_->camera.toWidget(rect.translated(placed.origin));
}

QPointF Canvas::portOf(Use use) const {
    const Placed placed = state_->scene ? findBox(*state_->scene, use) : Placed{};
    if (!placed) {
        return {};
    }
    const std::vector<Box::Row>& rows = placed.box->rows;
    const auto wire = std::ranges::find(placed.panel->wires, use, &Wire::use);
    const auto row =
        std::ranges::find_if(rows, [&](const Box::Row& each) { return each.value && each.slot == use.slot; });
    const QPointF port = wire != placed.panel->wires.end() ? wire->route.points.back()
                         : row != rows.end()               ? placed.box->rowRect(row - rows.begin()).center()
                                                           : placed.box->header().center();
    return state_->camera.toWidget(port + placed.origin);
}

QPointF Canvas::portOf(ValueId value) const {
    const Placed placed = state_->scene ? findBox(*state_->scene, value) : Placed{};
    const Outlet* outlet = findOutlet(placed, value);
    return outlet != nullptr ? state_->camera.toWidget(outlet->port + placed.origin) : QPointF();
}

void Canvas::exportPicture(const std::filesystem::path& path, bool wholeGraph) const {
    if (!state_->scene) {
        fail("there is no picture to export yet");
    }
    writePicture(state_->actions->pictureToExport(wholeGraph), path, parsePictureFormat(path.extension().string()));
}

bool Canvas::event(QEvent* event) {
    if (!state_) {
        return QWidget::event(event);
    }
    // The canvas that has the focus takes its own shortcuts, which another in the same window has too.
    if (event->type() == QEvent::ShortcutOverride || event->type() == QEvent::KeyPress) {
        const auto& key = *static_cast<QKeyEvent*>(event);
        QAction* action = state_->actions->actionFor(key);
        if (action != nullptr && event->type() == QEvent::KeyPress) {
            action->trigger();
        }
        if (action != nullptr || (event->type() == QEvent::KeyPress && state_->keys->handle(key))) {
            event->accept();
            return true;
        }
    }
    if (event->type() == QEvent::MouseButtonPress && !state_->scene && !isBusy()) {
        state_->relayout();
    }
    return state_->pointer->handle(event) || QWidget::event(event);
}

void Canvas::paintEvent(QPaintEvent* event) {
    const PictureStyle style = PictureStyle::of(palette());
    const Camera& camera = state_->camera;
    QPainter painter(this);
    painter.fillRect(event->rect(), style.background);
    if (state_->scene) {
        painter.setTransform(camera.transform());
        const QRectF area = camera.transform().inverted().mapRect(QRectF(event->rect()));
        paintPicture(painter, {.scene = *state_->scene,
                               .style = style,
                               .marks = *state_->marks(),
                               .area = area,
                               .zoom = camera.view.zoom,
                               .isLive = true,
                               .hoveredBox = state_->pointer->hoveredBox(),
                               .hoveredValue = state_->pointer->hoveredValue(),
                               .isEditable = state_->isEditable,
                               .offersBreakpoints = state_->offersBreakpoints(),
                               .realTypeOf = state_->realTypeOf});
        painter.resetTransform();
    }
    painter.setRenderHint(QPainter::Antialiasing);
    state_->pointer->paint(painter, style);
    state_->chrome->paint(painter, style);
}

void Canvas::resizeEvent(QResizeEvent*) {
    Camera& camera = state_->camera;
    // A panel that opens below the canvas must not push the picture up.
    const double top = camera.visible().top();
    const QRectF selected = state_->selectedBox().rect();
    const bool wasInSight = !selected.isEmpty() && camera.visible().contains(selected);
    const double heightBefore = camera.visible().height();
    camera.size = size();
    if (state_->isAtHome) {
        state_->goHome();
    } else if (isVisible()) {
        // Unless it would cover the selection.
        const double lowest =
            wasInSight ? std::min(selected.bottom() + 40 - camera.visible().height(), selected.top()) : top;
        camera.view.center.setY((camera.visible().height() < heightBefore ? std::max(top, lowest) : top) +
                                camera.visible().height() / 2);
    }
    state_->chrome->update();
}

} // namespace graphloupe
