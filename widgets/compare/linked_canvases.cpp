#include "widgets/compare/linked_canvases.h"

#include "core/layout/group_tree.h"
#include "widgets/common/plain_text.h"
#include "widgets/compare/cost_plot.h"
#include "widgets/controls/parts.h"
#include "widgets/document/breadcrumb.h"
#include "widgets/tensor_view/number_text.h"

#include <QAction>
#include <QBoxLayout>
#include <QEvent>
#include <QLabel>
#include <QToolButton>

#include <unordered_map>
#include <unordered_set>

namespace graphloupe {
namespace {

QWidget* titled(Canvas* canvas, const QString& title, QAction* up) {
    auto* bar = new QFrame;
    theme::setLook(bar, theme::Look::Bar);
    bar->setFixedHeight(barHeight);
    QLabel* label = plainLabel(title);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* row = new QHBoxLayout(bar);
    row->setContentsMargins(12, 0, 6, 0);
    row->addWidget(label, 1);
    QToolButton* button = iconButton("up", up->text());
    button->setDefaultAction(up);
    row->addWidget(button);
    auto* pane = new QWidget;
    QBoxLayout* column = tightColumn(pane);
    column->addWidget(bar);
    column->addWidget(canvas, 1);
    canvas->setAccessibleName(title);
    // With two canvases in the window, a key belongs to the one that has the focus.
    for (QAction* action : canvas->actions()) {
        action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    }
    return pane;
}

std::vector<NodeId> changedNodes(const Comparison& comparison, Change::Kind kind, bool ofB) {
    std::vector<NodeId> nodes;
    for (const Change& change : comparison.changes()) {
        if (const NodeId node = ofB ? change.nodeOfB : change.nodeOfA; node && change.kind == kind) {
            nodes.push_back(node);
        }
    }
    return nodes;
}

template <typename Element>
std::vector<Id<Element>> partnersOf(const std::vector<Id<Element>>& ids, const Partners<Element>& partners,
                                    bool fromB) {
    std::vector<Id<Element>> found;
    for (const Id<Element> id : ids) {
        if (const Id<Element> partner = fromB ? partners.inA(id) : partners.inB(id)) {
            found.push_back(partner);
        }
    }
    return found;
}

/// The nodes, and then the others that do the work of their partners together with them.
std::vector<NodeId> withParts(std::vector<NodeId> nodes, const Matching& matching, bool inB) {
    const std::unordered_set<NodeId> wholes(nodes.begin(), nodes.end());
    for (const auto& [part, whole] : inB ? matching.wholesInB : matching.wholesInA) {
        if (wholes.contains(whole)) {
            nodes.push_back(part);
        }
    }
    return nodes;
}

} // namespace

LinkedCanvases::LinkedCanvases(const Comparison& comparison, const QString& titleOfA, const QString& titleOfB)
    : comparison_(comparison), canvases_{new Canvas, new Canvas} {
    setChildrenCollapsible(false);
    QAction* up = addAction(theme::icon("up"), tr("Up to the Outer Graph"), this, &LinkedCanvases::goUp);
    up->setShortcuts(QKeySequence::listFromString("Alt+Left; Backspace"));
    up->setEnabled(false);
    for (const bool isB : {false, true}) {
        addWidget(titled(canvases_[isB], isB ? tr("B · %1").arg(titleOfB) : tr("A · %1").arg(titleOfA), up));
        connect(canvases_[isB], &Canvas::groupsChanged, up, [this, up] {
            up->setEnabled(std::ranges::any_of(canvases_, [](const Canvas* each) {
                return each->model() && each->shownGraph() != each->model()->entry;
            }));
        });
        connect(canvases_[isB], &Canvas::failed, this, &LinkedCanvases::failed);
        connect(canvases_[isB], &Canvas::selectionChanged, this, [this, isB] { followSelection(isB); });
        connect(canvases_[isB], &Canvas::viewportChanged, this, [this, isB] { followMovement(isB); });
        connect(canvases_[isB], &Canvas::foldsChanged, this, [this, isB] { followFolds(isB); });
        canvases_[isB]->installEventFilter(this);
        connect(canvases_[isB], &Canvas::graphEntered, this, [this, isB](GraphId graph) {
            for (const GraphId partner : partnersOf({graph}, comparison_.matching().graphs, isB)) {
                canvas(!isB).showGraph(partner);
            }
        });
    }
    setSizes({1000, 1000});
    connect(&comparison, &Comparison::structureReady, this, &LinkedCanvases::showStructure);
    connect(&comparison, &Comparison::numbersReady, this, &LinkedCanvases::showErrors);
}

void LinkedCanvases::goUp() {
    for (Canvas* each : canvases_) {
        if (const GraphId above = graphAbove(*each->model(), each->shownGraph())) {
            each->showGraph(above);
        }
    }
}

void LinkedCanvases::showStructure() {
    using theme::Color;
    for (const bool isB : {false, true}) {
        canvas(isB).setModel(isB ? comparison_.models().b.model : comparison_.models().a.model);
        canvas(isB).setShapes(comparison_.shapes(isB));
        const auto nodes = [&](Change::Kind kind) { return changedNodes(comparison_, kind, isB); };
        canvas(isB).setMarks({{tr("Added"), "+", theme::color(Color::Success), nodes(Change::Kind::Added)},
                              {tr("Removed"), "−", theme::color(Color::Error), nodes(Change::Kind::Removed)},
                              {tr("Changed"), "≠", theme::color(Color::Warning), nodes(Change::Kind::Changed)}});
    }
}

void LinkedCanvases::showErrors() {
    for (const bool isB : {false, true}) {
        Overlay overlay{.title = tr("Relative error"), .combine = Overlay::Combine::Max, .text = [](double error) {
                            return numberText(error, 2);
                        }};
        for (const ValuePair& pair : comparison_.numbers()->pairs) {
            const NodeId node = isB ? comparison_.b()[pair.b].producer : comparison_.a()[pair.a].producer;
            if (node && !pair.isDoubtful && !pair.error.isExact()) {
                overlay.values[node] = std::max(overlay.values[node], pair.error.maxRelative);
            }
        }
        if (const std::optional<Ranking>& ranking = comparison_.numbers()->ranking) {
            overlay = costOverlay(*ranking, isB ? comparison_.b() : comparison_.a(), isB);
        }
        canvas(isB).setOverlay(std::move(overlay));
    }
}

void LinkedCanvases::reveal(NodeId ofA, NodeId ofB) {
    for (const bool isB : {false, true}) {
        const NodeId node = isB ? ofB : ofA;
        canvas(isB).setSelection(node ? Selection::of(node) : Selection());
        if (node) {
            canvas(isB).reveal(node);
        }
    }
}

void LinkedCanvases::reveal(ValueId ofA, ValueId ofB) {
    for (const bool isB : {false, true}) {
        const ValueId value = isB ? ofB : ofA;
        canvas(isB).setSelection(value ? Selection::of(value) : Selection());
        if (value) {
            canvas(isB).reveal(value);
        }
    }
}

void LinkedCanvases::followSelection(bool fromB) {
    const Selection& chosen = canvas(fromB).selection();
    const Matching& matching = comparison_.matching();
    std::vector<NodeId> wholes;
    std::unordered_set<NodeId> seen;
    for (const NodeId node : chosen.nodes) {
        if (seen.insert(matching.wholeOf(node, fromB)).second) {
            wholes.push_back(matching.wholeOf(node, fromB));
        }
    }
    const Selection partners{withParts(partnersOf(wholes, matching.nodes, fromB), matching, !fromB),
                             partnersOf(chosen.values, matching.values, fromB)};
    canvas(!fromB).setSelection(partners);
    if (!partners.nodes.empty()) {
        canvas(!fromB).reveal(partners.nodes.front(), !canvas(fromB).selectedGroup());
    } else if (!partners.values.empty()) {
        canvas(!fromB).reveal(partners.values.front());
    }
    Q_EMIT picked(fromB);
}

void LinkedCanvases::followFolds(bool fromB) {
    const auto leading = canvas(fromB).groups();
    const auto following = canvas(!fromB).groups();
    if (!canvas(fromB).hasFocus() || !leading || !following) {
        return;
    }
    std::unordered_map<std::string_view, bool> wanted;
    for (GroupId group{1}; group.index < leading->size(); ++group.index) {
        const GroupId parent = (*leading)[group].parent;
        if (parent == GroupTree::root || (canvas(fromB).isOpen(parent) && wanted.contains((*leading)[parent].key))) {
            wanted[(*leading)[group].key] = canvas(fromB).isOpen(group);
        }
    }
    for (GroupId group{1}; group.index < following->size(); ++group.index) {
        const auto found = wanted.find((*following)[group].key);
        if (found != wanted.end() && found->second != canvas(!fromB).isOpen(group)) {
            canvas(!fromB).setOpen(group, found->second);
        }
    }
}

bool LinkedCanvases::eventFilter(QObject* watched, QEvent* event) {
    // A layout or a reveal moves a canvas without a signal, but never without painting it.
    if (event->type() == QEvent::Paint && (watched == canvases_[0] || watched == canvases_[1])) {
        lastViews_[watched == canvases_[1]] = static_cast<Canvas*>(watched)->viewport();
    }
    return QSplitter::eventFilter(watched, event);
}

void LinkedCanvases::followMovement(bool fromB) {
    // The two pictures have their own coordinates, so the other moves by as much, and not to the same place.
    const Viewport view = canvas(fromB).viewport();
    const QPointF moved = view.center - std::exchange(lastViews_[fromB], view).center;
    lastViews_[!fromB] = {canvas(!fromB).viewport().center + moved, view.zoom};
    canvas(!fromB).setViewport(lastViews_[!fromB]);
}

} // namespace graphloupe
