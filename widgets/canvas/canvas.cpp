#include "widgets/canvas/canvas.h"

#include "widgets/canvas/canvas_state.h"
#include "widgets/canvas/picking.h"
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
    state_->camera.setWidgetSize(size());
    state_->updateControls();
}

Canvas::~Canvas() = default;

void Canvas::setModel(Snapshot model, GraphId graph) {
    state_->selection.reset();
    state_->marks.reset();
    setAccessibleDescription({});
    state_->navigator.setModel(std::move(model), graph);
}

void Canvas::updateModel(Snapshot model) {
    state_->navigator.updateModel(std::move(model));
}

void Canvas::setShapes(std::shared_ptr<const InferredShapes> shapes) {
    state_->navigator.setShapes(std::move(shapes));
}

void Canvas::showGraph(GraphId graph) {
    state_->navigator.showGraph(graph);
}

const Snapshot& Canvas::model() const {
    return state_->layout.model();
}

GraphId Canvas::shownGraph() const {
    return state_->layout.graph();
}

std::shared_ptr<const GroupTree> Canvas::groups() const {
    return state_->layout.scene() ? state_->layout.scene()->tree : nullptr;
}

bool Canvas::isOpen(GroupId group) const {
    return state_->layout.folds().isOpen(group);
}

void Canvas::setOpen(GroupId group, bool open, bool allWithin) {
    state_->navigator.setOpen(group, open, allWithin);
}

GroupId Canvas::foldedGroupOf(NodeId node) const {
    return state_->layout.folds().foldedGroupOf(node);
}

const Selection& Canvas::selection() const {
    return state_->selection.current();
}

GroupId Canvas::selectedGroup() const {
    return state_->selection.group();
}

void Canvas::setSelection(const Selection& selection) {
    state_->selection.set(selection);
}

void Canvas::selectGroup(GroupId group) {
    if (state_->layout.folds().hasGroup(group)) {
        state_->selection.setByUser(state_->selection.contentsOf({.group = group}));
    }
}

void Canvas::reveal(NodeId node, bool unfold) {
    state_->navigator.reveal({.node = node, .unfold = unfold});
}

void Canvas::reveal(ValueId value) {
    state_->navigator.reveal({.value = value});
}

void Canvas::reveal(GroupId group) {
    state_->navigator.revealGroup(group);
}

Viewport Canvas::viewport() const {
    return state_->camera.view();
}

void Canvas::setViewport(const Viewport& viewport) {
    state_->camera.setView({viewport.center, std::clamp(viewport.zoom, 1e-7, Camera::largestZoom)});
    state_->camera.setFramesAutomatically(false);
    state_->updateControls();
    update();
}

void Canvas::setRunMarks(RunMarks marks) {
    state_->marks.setRun(std::move(marks));
}

void Canvas::setBreakpoints(const std::vector<NodeId>& nodes) {
    state_->marks.setBreakpoints(nodes);
}

void Canvas::setProblems(const std::vector<Diagnostic>& problems) {
    state_->marks.setProblems(problems);
}

void Canvas::setRealTypes(std::function<Type(ValueId)> typeOf) {
    state_->marks.setRealTypes(std::move(typeOf));
}

void Canvas::setValueReader(ValueReader reader) {
    state_->marks.setValueReader(std::move(reader));
}

void Canvas::setMadeUp(const std::vector<ValueId>& values) {
    state_->marks.setMadeUp(values);
}

void Canvas::setOverlay(Overlay overlay) {
    // A new overlay replaces the cost overlay that the user chose. New numbers for the same one do not.
    if (!overlay.values.empty() && overlay.title != state_->marks.overlayTitle()) {
        state_->actions.clearCostMeasure();
    }
    state_->marks.setOverlay(std::move(overlay));
}

void Canvas::setMarks(std::vector<NodeMarks> marks) {
    state_->marks.setNodeMarks(std::move(marks));
}

void Canvas::setEditable(bool editable) {
    state_->pointer.setEditable(editable);
}

QAction* Canvas::action(Action which) const {
    return state_->actions[which];
}

QList<QAction*> Canvas::viewActions() const {
    return state_->actions.forViewMenu();
}

QList<QAction*> Canvas::contextActions(const CanvasTarget& target, QObject* owner) {
    return state_->actions.forContextMenu(target, owner);
}

void Canvas::rememberOptions() {
    state_->actions.rememberOptions();
}

bool Canvas::isBusy() const {
    return state_->layout.isRunning();
}

void Canvas::cancelLayout() {
    state_->navigator.cancelLayout();
}

CanvasTarget Canvas::targetAt(QPointF position) const {
    return targetOf(state_->layout, hitAtPosition(state_->layout, state_->camera, position));
}

QRectF Canvas::rectOf(NodeId node) const {
    const Placed placed = state_->layout.boxOf(node);
    return placed ? state_->camera.toWidget(placed.rect()) : QRectF();
}

QRectF Canvas::rectOf(GroupId group) const {
    const Placed placed = state_->layout.folds().hasGroup(group) ? state_->layout.boxOf(group) : Placed{};
    return placed ? state_->camera.toWidget(placed.rect()) : QRectF();
}

QRectF Canvas::rectOf(ValueId value) const {
    const Placed placed = state_->layout.boxOf(value);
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
    const Placed placed = state_->layout.boxOf(use);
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
    const Placed placed = state_->layout.boxOf(value);
    const Outlet* outlet = findOutlet(placed, value);
    return outlet != nullptr ? state_->camera.toWidget(outlet->port + placed.origin) : QPointF();
}

void Canvas::exportPicture(const std::filesystem::path& path, bool wholeGraph) const {
    state_->exporter.write(path, wholeGraph);
}

bool Canvas::event(QEvent* event) {
    if (!state_) {
        return QWidget::event(event);
    }
    // The canvas that has the focus takes its own shortcuts, which another in the same window has too.
    if (event->type() == QEvent::ShortcutOverride || event->type() == QEvent::KeyPress) {
        const auto& key = *static_cast<QKeyEvent*>(event);
        QAction* action = state_->actions.actionFor(key);
        if (action != nullptr && event->type() == QEvent::KeyPress) {
            action->trigger();
        }
        if (action != nullptr || (event->type() == QEvent::KeyPress && state_->keys.handle(key))) {
            event->accept();
            return true;
        }
    }
    if (event->type() == QEvent::MouseButtonPress && !state_->layout.scene() && !isBusy()) {
        state_->navigator.startLayout();
    }
    return state_->pointer.handle(event) || QWidget::event(event);
}

void Canvas::paintEvent(QPaintEvent* event) {
    const PictureStyle style = PictureStyle::of(palette());
    const Camera& camera = state_->camera;
    QPainter painter(this);
    painter.fillRect(event->rect(), style.background);
    if (state_->layout.scene()) {
        painter.setTransform(camera.transform());
        const QRectF area = camera.transform().inverted().mapRect(QRectF(event->rect()));
        paintPicture(painter, {.scene = *state_->layout.scene(),
                               .style = style,
                               .marks = *state_->marks.table(),
                               .area = area,
                               .zoom = camera.zoom(),
                               .isLive = true,
                               .hoveredBox = state_->pointer.hoveredBox(),
                               .hoveredValue = state_->pointer.hoveredValue(),
                               .isEditable = state_->pointer.isEditable(),
                               .offersBreakpoints = state_->pointer.offersBreakpoints(),
                               .realTypeOf = state_->marks.realTypeOf(),
                               .literalOf = state_->marks.valueReader().literalOf});
        painter.resetTransform();
    }
    painter.setRenderHint(QPainter::Antialiasing);
    state_->pointer.paint(painter, style);
    state_->chrome.paint(painter, style);
}

void Canvas::resizeEvent(QResizeEvent*) {
    Camera& camera = state_->camera;
    if (isVisible() && !camera.framesAutomatically()) {
        camera.resizeKeepingTop(size(), state_->selection.box().rect());
    } else {
        camera.setWidgetSize(size());
    }
    if (camera.framesAutomatically() && state_->layout.scene()) {
        camera.frame(*state_->layout.scene());
    }
    state_->updateControls();
}

} // namespace graphloupe
