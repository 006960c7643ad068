#include "widgets/canvas/canvas_actions.h"

#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/theme/theme.h"

#include <QAction>
#include <QActionGroup>
#include <QKeyEvent>
#include <QMenu>
#include <QSettings>

namespace graphloupe {
namespace {

using Action = Canvas::Action;

constexpr std::array costActions{Action::ParameterOverlay, Action::ByteOverlay, Action::MultiplyAddOverlay};

/// Text from a model, for a menu.
QString menuText(std::string_view name) {
    const QString text = displayText(name);
    return QString(text.size() > 48 ? u'…' + text.right(47) : text).replace(u'&', QLatin1StringView("&&"));
}

QAction* separator(QObject* owner) {
    auto* action = new QAction(owner);
    action->setSeparator(true);
    return action;
}

template <typename Run>
QAction* command(const QString& text, QObject* owner, Canvas& canvas, Run run) {
    auto* action = new QAction(text, owner);
    QObject::connect(action, &QAction::triggered, &canvas, run);
    return action;
}

} // namespace

CanvasActions::CanvasActions(Canvas& canvas, const SceneLayout& layout, Camera& camera, CanvasSelection& selection,
                             CanvasMarks& marks, CanvasNavigator& navigator, CanvasExporter& exporter)
    : canvas_(canvas), layout_(layout), camera_(camera), selection_(selection), marks_(marks), navigator_(navigator),
      exporter_(exporter) {
    addMovement();
    addSwitches();
    add(Action::ExportView, Canvas::tr("Export View as Picture…"), {{"Ctrl+Alt+E"}},
        [this] { exporter_.askAndWrite(false); });
    add(Action::ExportGraph, Canvas::tr("Export Graph as Picture…"), {{"Ctrl+Shift+E"}},
        [this] { exporter_.askAndWrite(true); });
    for (const auto& [which, icon] : {std::pair{Action::ZoomIn, "zoom-in"},
                                      {Action::ZoomOut, "zoom-out"},
                                      {Action::Fit, "fit"},
                                      {Action::UnfoldAll, "unfold"},
                                      {Action::FoldAll, "fold"}}) {
        actions_[which]->setIcon(theme::icon(icon));
    }
}

QAction* CanvasActions::add(Action which, const QString& text, const QList<QKeySequence>& keys,
                            const std::function<void()>& run) {
    QAction* action = command(text, &canvas_, canvas_, run);
    action->setShortcuts(keys);
    // A key without Ctrl would be missed by the lists and fields beside the canvas.
    const bool isGlobal = !keys.isEmpty() && (keys.front()[0].keyboardModifiers() & Qt::ControlModifier);
    action->setShortcutContext(isGlobal ? Qt::WindowShortcut : Qt::WidgetShortcut);
    // The canvas answers the others itself. As its shortcuts they would also take the letters of an open menu.
    if (isGlobal) {
        canvas_.addAction(action);
    }
    return actions_[which] = action;
}

void CanvasActions::addMovement() {
    add(Action::ZoomIn, Canvas::tr("Zoom In"), {{"Ctrl++"}, {"Ctrl+="}}, [this] { zoomBy(1.25); });
    add(Action::ZoomOut, Canvas::tr("Zoom Out"), {{"Ctrl+-"}}, [this] { zoomBy(0.8); });
    add(Action::ActualSize, Canvas::tr("Actual Size"), {{"Ctrl+0"}}, [this] { zoomBy(1 / camera_.zoom()); });
    add(Action::Fit, Canvas::tr("Fit"), {{"Space"}}, [this] { camera_.fit(camera_.sceneBounds()); });
    add(Action::ZoomToSelection, Canvas::tr("Zoom to Selection"), {{"Z"}}, [this] { zoomToSelection(); });
    add(Action::ToggleFold, Canvas::tr("Fold or Unfold"), {{"F"}}, [this] { toggleFold(); });
    add(Action::UnfoldAll, Canvas::tr("Unfold All"), {{"Ctrl+]"}},
        [this] { navigator_.setOpen(GroupTree::root, true, true); });
    add(Action::FoldAll, Canvas::tr("Fold All"), {{"Ctrl+["}},
        [this] { navigator_.setOpen(GroupTree::root, false, true); });
    add(Action::Neighbourhood, Canvas::tr("Only the Neighbourhood"), {{"N"}}, [this] {
        toggleNeighbourhood();
    })->setCheckable(true);
}

void CanvasActions::addSwitch(Action which, const QString& text, const QList<QKeySequence>& keys, bool checked,
                              const char* setting) {
    QAction* action = add(which, text, keys, [] {});
    action->setCheckable(true);
    action->setChecked(checked);
    action->setObjectName(setting);
    QObject::connect(action, &QAction::toggled, &canvas_, [this] { applySwitches(); });
}

void CanvasActions::addSwitches() {
    addSwitch(Action::Upstream, Canvas::tr("Highlight Upstream"), {{"U"}}, false);
    addSwitch(Action::Downstream, Canvas::tr("Highlight Downstream"), {{"D"}}, false);
    addSwitch(Action::Attributes, Canvas::tr("Attributes"), {{"Ctrl+D"}}, false, "attributes");
    addSwitch(Action::Weights, Canvas::tr("Weights and Constants"), {{"Ctrl+I"}}, true, "weights");
    addSwitch(Action::Names, Canvas::tr("Names"), {{"Ctrl+U"}}, false, "names");
    addSwitch(Action::Shapes, Canvas::tr("Shapes"), {}, true, "shapes");
    addSwitch(Action::FoldConstants, Canvas::tr("Fold Constants into Their Users"), {}, true, "foldConstants");
    addSwitch(Action::FoldShapeArithmetic, Canvas::tr("Fold Shape Arithmetic"), {{"S"}}, false, "foldShapeArithmetic");
    addSwitch(Action::GroupByScope, Canvas::tr("Group by Scope and Repeats"), {}, true, "groupByScope");
    addSwitch(Action::Horizontal, Canvas::tr("Horizontal"), {{"Ctrl+K"}}, false, "horizontal");
    addSwitch(Action::WheelZooms, Canvas::tr("Mouse Wheel Zooms"), {{"Ctrl+M"}}, false, "wheelZooms");
    addSwitch(Action::Minimap, Canvas::tr("Minimap"), {{"M"}}, true, "minimap");
    addSwitch(Action::Legend, Canvas::tr("Colour Legend"), {}, true, "legend");

    auto* overlays = new QActionGroup(&canvas_);
    overlays->setExclusionPolicy(QActionGroup::ExclusionPolicy::ExclusiveOptional);
    const std::array titles{Canvas::tr("Parameters"), Canvas::tr("Weight Bytes"), Canvas::tr("Multiply-Adds")};
    for (std::size_t i = 0; i < costActions.size(); ++i) {
        QAction* action = overlays->addAction(add(costActions[i], titles[i], {}, [] {}));
        action->setCheckable(true);
        QObject::connect(action, &QAction::toggled, &canvas_, [this] { marks_.setCostMeasure(checkedCostMeasure()); });
    }
}

void CanvasActions::applySwitches() {
    ViewOptions options = layout_.options();
    options.attributes = isChecked(Action::Attributes);
    options.weights = isChecked(Action::Weights);
    options.names = isChecked(Action::Names);
    options.shapes = isChecked(Action::Shapes);
    options.horizontal = isChecked(Action::Horizontal);
    options.grouping.absorbConstants = isChecked(Action::FoldConstants);
    options.grouping.absorbShapeArithmetic = isChecked(Action::FoldShapeArithmetic);
    options.grouping.byScope = isChecked(Action::GroupByScope);
    navigator_.setOptions(options);
    marks_.setTracing(isChecked(Action::Upstream), isChecked(Action::Downstream));
}

void CanvasActions::rememberOptions() {
    for (QAction* action : std::views::values(actions_)) {
        if (!action->objectName().isEmpty()) {
            const QString key = QLatin1StringView("canvas/v1/") + action->objectName();
            action->setChecked(QSettings().value(key, action->isChecked()).toBool());
            QObject::connect(action, &QAction::toggled, action, [key](bool on) { QSettings().setValue(key, on); });
        }
    }
}

bool CanvasActions::isChecked(Action which) const {
    return actions_.at(which)->isChecked();
}

QAction* CanvasActions::actionFor(const QKeyEvent& event) const {
    // Netron's keys, and the bare signs, work while the canvas has the focus.
    static const std::map<QKeySequence, Action> aliases{
        {{"Shift+Up"}, Action::ZoomIn}, {{"Shift+Down"}, Action::ZoomOut}, {{"Shift+Backspace"}, Action::ActualSize},
        {{"+"}, Action::ZoomIn},        {{"Shift++"}, Action::ZoomIn},     {{"="}, Action::ZoomIn},
        {{"-"}, Action::ZoomOut}};
    const QKeySequence key(QKeyCombination(event.modifiers() & ~Qt::KeypadModifier, Qt::Key(event.key())));
    const auto alias = aliases.find(key);
    for (const auto& [which, action] : actions_) {
        if (action->shortcuts().contains(key) || (alias != aliases.end() && alias->second == which)) {
            return action->isEnabled() ? action : nullptr;
        }
    }
    return nullptr;
}

void CanvasActions::update() {
    const bool hasSelection = layout_.scene() && !selection_.current().isEmpty();
    const bool hasGroups = !layout_.scene() || layout_.scene()->tree->size() > 1;
    const bool isPartial = layout_.isNeighbourhoodOnly();
    actions_[Action::ZoomToSelection]->setEnabled(hasSelection);
    actions_[Action::ToggleFold]->setEnabled(hasSelection && hasGroups);
    actions_[Action::UnfoldAll]->setEnabled(hasGroups);
    actions_[Action::FoldAll]->setEnabled(hasGroups);
    actions_[Action::Neighbourhood]->setEnabled(hasSelection || isPartial);
    actions_[Action::Neighbourhood]->setChecked(isPartial);
    actions_[Action::ExportView]->setEnabled(layout_.scene() != nullptr);
    actions_[Action::ExportGraph]->setEnabled(layout_.scene() != nullptr);
}

std::optional<CostMeasure> CanvasActions::checkedCostMeasure() const {
    const auto checked = std::ranges::find_if(costActions, [&](Action which) { return isChecked(which); });
    return checked == costActions.end() ? std::nullopt : std::optional(CostMeasure(checked - costActions.begin()));
}

void CanvasActions::clearCostMeasure() {
    for (const Action which : costActions) {
        actions_[which]->setChecked(false);
    }
}

void CanvasActions::zoomBy(double factor) {
    camera_.zoomAt(QRectF(canvas_.rect()).center(), factor);
}

void CanvasActions::zoomToSelection() {
    QRectF all = selection_.box().rect();
    if (!selection_.group()) {
        for (const NodeId node : selection_.current().nodes) {
            all |= findBox(*layout_.scene(), node).rect();
        }
    }
    if (!all.isNull()) {
        camera_.fit(all, std::max(1.0, camera_.zoom()));
    }
}

void CanvasActions::toggleNeighbourhood() {
    constexpr int steps = 2;
    if (layout_.isNeighbourhoodOnly() || !layout_.scene()) {
        navigator_.showWholeGraph();
    } else {
        navigator_.showNeighbourhood(neighbourhoodOf(*layout_.scene(), selection_.current(), steps));
    }
}

/// The selected group, or the one around the selected node.
void CanvasActions::toggleFold() {
    if (const Placed placed = selection_.box(); placed && placed.box->group) {
        navigator_.activate(*placed.box, false);
    } else if (placed && placed.panel->group != GroupTree::root) {
        navigator_.setOpen(placed.panel->group, false, false);
    }
}

QList<QAction*> CanvasActions::forViewMenu() {
    if (!viewMenu_.isEmpty()) {
        return viewMenu_;
    }
    const auto listOf = [&](std::initializer_list<Action> some) {
        QList<QAction*> list;
        std::ranges::transform(some, std::back_inserter(list), [&](Action which) { return actions_[which]; });
        return list;
    };
    const auto submenu = [&](const QString& title, std::initializer_list<Action> some) {
        auto* menu = new QMenu(title, &canvas_);
        menu->addActions(listOf(some));
        return menu->menuAction();
    };
    using enum Canvas::Action;
    viewMenu_ << listOf({ZoomIn, ZoomOut, ActualSize, Fit, ZoomToSelection}) << separator(&canvas_)
              << listOf({ToggleFold, UnfoldAll, FoldAll}) << separator(&canvas_)
              << listOf({Upstream, Downstream, Neighbourhood}) << separator(&canvas_)
              << submenu(Canvas::tr("Show"), {Attributes, Weights, Names, Shapes, Minimap, Legend})
              << submenu(Canvas::tr("Layout"), {Horizontal, GroupByScope, FoldConstants, FoldShapeArithmetic})
              << submenu(Canvas::tr("Cost Overlay"), {ParameterOverlay, ByteOverlay, MultiplyAddOverlay})
              << actions_[WheelZooms];
    return viewMenu_;
}

void CanvasActions::addEdgeActions(QList<QAction*>& list, ValueId value, Use use, QObject* owner) const {
    constexpr std::size_t mostUsers = 6;
    const Model& model = *layout_.model();
    const auto goTo = [&](const QString& text, NodeId node) {
        list << command(text.arg(menuText(nodeLabel(model, node))), owner, canvas_, [this, node] {
            navigator_.reveal({.node = node});
            selection_.setByUser(Selection::of(node));
        });
    };
    if (model[value].producer) {
        goTo(Canvas::tr("Go to Source: %1"), model[value].producer);
    }
    for (const Use& each :
         (use.node ? std::span(&std::as_const(use), 1) : std::span(model[value].uses)) | std::views::take(mostUsers)) {
        if (each.node) {
            goTo(Canvas::tr("Go to User: %1"), each.node);
        }
    }
}

QList<QAction*> CanvasActions::forContextMenu(const CanvasTarget& target, QObject* owner) const {
    QList<QAction*> list;
    if (!layout_.scene() || target == CanvasTarget{}) {
        return {actions_.at(Action::Fit), actions_.at(Action::UnfoldAll), actions_.at(Action::FoldAll)};
    }
    const auto fold = [&](const QString& text, GroupId group, bool open, bool allWithin) {
        list << command(text, owner, canvas_, [=, this] { navigator_.setOpen(group, open, allWithin); });
    };
    const Placed placed = findBox(*layout_.scene(), target.node);
    if (target.group) {
        const bool isOpen = canvas_.isOpen(target.group);
        fold(isOpen ? Canvas::tr("Fold") : Canvas::tr("Unfold"), target.group, !isOpen, false);
        fold(Canvas::tr("Unfold All Within"), target.group, true, true);
    } else if (placed) {
        for (const Box::Row& row : placed.box->rows) {
            if (row.graph) {
                list << command(Canvas::tr("Enter %1").arg(menuText(row.name.toStdString())), owner, canvas_,
                                [this, graph = row.graph] { navigator_.enterGraph(graph); });
            }
        }
        if (const GroupId around = placed.panel->group; around != GroupTree::root) {
            fold(Canvas::tr("Fold %1").arg(menuText((*layout_.scene()->tree)[around].label)), around, false, false);
        }
    } else if (layout_.model()->contains(target.value)) {
        addEdgeActions(list, target.value, target.use, owner);
    }
    return list << actions_.at(Action::Upstream) << actions_.at(Action::Downstream)
                << actions_.at(Action::Neighbourhood);
}

} // namespace graphloupe
