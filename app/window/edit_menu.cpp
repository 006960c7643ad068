#include "app/window/menus.h"
#include "app/window/panel_layout.h"
#include "app/window/pass_review.h"
#include "core/edit/bulk_edits.h"
#include "core/edit/edits.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "widgets/canvas/canvas.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/panel_stack.h"
#include "widgets/debugger/debugger.h"
#include "widgets/editing/node_clipboard.h"
#include "widgets/editing/prompts.h"

namespace graphloupe {
namespace {

using Run = std::function<void(DocumentView&)>;

NodeId selectedNode(DocumentView& view) {
    return view.document().navigation().selection().node();
}

bool hasNodes(DocumentView& view) {
    return !view.document().navigation().selection().nodes.empty();
}

bool hasOneNode(DocumentView& view) {
    return static_cast<bool>(selectedNode(view));
}

/// A node stands for its first output.
ValueId selectedValue(DocumentView& view) {
    const Document& document = view.document();
    const NodeId node = selectedNode(view);
    return node && !document.model()[node].outputs.empty() ? document.model()[node].outputs.front()
                                                           : document.navigation().selection().value();
}

/// Whether a value is selected of which `holds` is true.
std::function<bool(DocumentView&)> valueIs(bool (*holds)(const Model&, ValueId)) {
    return [holds](DocumentView& view) {
        return selectedValue(view) && holds(view.document().model(), selectedValue(view));
    };
}

bool isOutput(const Model& model, ValueId value) {
    return std::ranges::count(model[model[value].graph].outputs, value) > 0;
}

bool infersTypes(DocumentView& view) {
    return conventionsOf(view.document().model()).infersTypes;
}

Run onValue(Edit (*make)(const Model&, ValueId)) {
    return [make](DocumentView& view) {
        view.document().edit([make, value = selectedValue(view)](const Model& model) { return make(model, value); });
    };
}

Run onNodes(Edit (*make)(const Model&, std::span<const NodeId>)) {
    return [make](DocumentView& view) {
        view.document().edit([make, nodes = view.document().navigation().selection().nodes](const Model& model) {
            return make(model, nodes);
        });
    };
}

Run onModel(Edit (*make)()) {
    return [make](DocumentView& view) { view.document().edit([make](const Model&) { return make(); }); };
}

Run asking(void (*prompt)(Document&, QWidget*)) {
    return [prompt](DocumentView& view) { prompt(view.document(), &view); };
}

Run askingAboutValue(void (*prompt)(Document&, ValueId, QWidget*)) {
    return [prompt](DocumentView& view) { prompt(view.document(), selectedValue(view), &view); };
}

Edit deleteAlone(const Model& model, std::span<const NodeId> nodes) {
    return edits::deleteNodes(model, nodes);
}

Edit bypassAll(const Model& model, std::span<const NodeId> nodes) {
    const Edit ofFirst = edits::bypass(model, nodes.front());
    return nodes.size() == 1 ? ofFirst : edits::forEachOf(model, nodes, ofFirst, "Bypass");
}

void freezeFromRun(DocumentView& view) {
    const ValueId value = selectedValue(view);
    view.debugger().fetch(value, &view, [&view, value](Datum data) {
        view.document().edit(
            [value, data = std::move(data)](const Model& model) { return edits::freeze(model, value, data); });
    });
}

} // namespace

EditMenu::EditMenu(Workspace& workspace, QWidget* window) : Menu(tr("&Edit"), workspace, window) {
    addHistory();
    addSeparator();
    addClipboard();
    addSeparator();
    const qsizetype first = actions().size();
    addNodeCommands();
    addSeparator();
    addValueCommands();
    forSelection_ += actions().mid(first);
    addSeparator();
    addModelCommands();
    for (QAction* action : std::as_const(graphKeys_)) {
        action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    }
    connect(&workspace, &Workspace::viewOpened, this, &EditMenu::adopt);
}

void EditMenu::adopt(DocumentView* view) {
    reviewPassesIn(*view);
    view->canvas().addActions(graphKeys_);
    view->panels().stack(PanelLayout::Side::Left).addActions(graphKeys_);
    connect(view, &DocumentView::selectionMenuNeeded, this, [this](QMenu* menu) {
        for (QAction* action : std::as_const(forSelection_)) {
            if (action->isEnabled()) {
                menu->addAction(action);
            }
        }
    });
}

void EditMenu::addHistory() {
    const auto step = [](std::ptrdiff_t by) {
        return [by](DocumentView& view) { view.document().goToStep(view.document().history().position() + by); };
    };
    undoAction = add({tr("&Undo"), "Ctrl+Z", step(-1),
                      [](DocumentView& view) { return view.document().history().canUndo(); }, "undo"});
    redoAction = add({tr("&Redo"), "Ctrl+Shift+Z; Ctrl+Y", step(1),
                      [](DocumentView& view) { return view.document().history().canRedo(); }, "redo"});
    onStateChanged([this](DocumentView* view) {
        const auto describe = [&](QAction* action, const QString& verb, std::size_t before) {
            const History* history = action->isEnabled() ? &view->document().history() : nullptr;
            const QString what =
                history ? displayText(history->steps()[history->position() - before].description) : QString();
            action->setText(
                (verb + ' ' + fontMetrics().elidedText(what, Qt::ElideMiddle, 220).replace('&', "&&")).trimmed());
        };
        describe(undoAction, tr("&Undo"), 1);
        describe(redoAction, tr("&Redo"), 0);
    });
}

void EditMenu::addClipboard() {
    graphKeys_ << add({tr("Cu&t"), "Ctrl+X",
                       [](DocumentView& view) {
                           copyNodes(view.document());
                           onNodes(deleteAlone)(view);
                       },
                       hasNodes});
    graphKeys_ << add({tr("&Copy"), "Ctrl+C", [](DocumentView& view) { copyNodes(view.document()); }, hasNodes});
    forSelection_ << graphKeys_.back();
    addGeneral(tr("&Paste"), "Ctrl+V", [this] {
        if (DocumentView* view = workspace_.currentView(); !view || !pasteNodes(view->document())) {
            workspace_.openClipboard();
        }
    });
    graphKeys_ << add({tr("Select &All"), "Ctrl+A", [](DocumentView& view) {
                           Document& document = view.document();
                           document.navigation().select(
                               {document.model()[document.navigation().shownGraph()].nodes, {}});
                       }});
}

void EditMenu::addNodeCommands() {
    add({tr("Add &Node…"), "Ctrl+N", asking(prompts::addNode), {}, "add"});
    add({tr("&Insert Node After…"), "Ctrl+Shift+N",
         [](DocumentView& view) { prompts::insertNode(view.document(), selectedValue(view), std::nullopt, &view); },
         valueIs([](const Model&, ValueId) { return true; })});
    add({tr("C&hange Operator…"),
         {},
         [](DocumentView& view) { prompts::changeOperator(view.document(), selectedNode(view), &view); },
         hasOneNode});
    add({tr("Rena&me…"), "F2", asking(prompts::rename),
         [](DocumentView& view) { return hasNodes(view) || view.document().navigation().selection().value(); },
         "edit"});
    add({tr("&Bypass"), "Ctrl+Shift+B", onNodes(bypassAll), hasNodes});
    graphKeys_ << add({tr("&Delete"), "Del", onNodes(deleteAlone), hasNodes, "delete"});
    graphKeys_ << add({tr("Delete &with Dependents"), "Shift+Del",
                       onNodes([](const Model& model, std::span<const NodeId> nodes) {
                           return edits::deleteNodes(model, nodes, true);
                       }),
                       hasNodes});
    add({tr("E&xtract the Selection"), {}, onNodes(edits::extractNodes), hasNodes});
}

void EditMenu::addValueCommands() {
    add({tr("Make an &Output"), "Ctrl+Shift+O", onValue(edits::addOutput),
         valueIs([](const Model& model, ValueId value) { return !isOutput(model, value); }), "output"});
    QMenu* more = addMenu(tr("&Value"));
    add({tr("Remove from the Outputs"),
         {},
         onValue(
             [](const Model& model, ValueId value) { return edits::removeOutput(model, model[value].graph, value); }),
         valueIs(isOutput)},
        more);
    add({tr("Make an Input"), {}, onValue(edits::makeInput), valueIs([](const Model& model, ValueId value) {
             return model[value].role != Value::Role::Input;
         })},
        more);
    add({tr("Make a Constant…"),
         {},
         askingAboutValue(prompts::setConstant),
         valueIs([](const Model& model, ValueId value) { return !constantOf(model, value); })},
        more);
    add({tr("Freeze as in This Run"),
         {},
         freezeFromRun,
         [](DocumentView& view) {
             const ValueId value = selectedValue(view);
             return value && !constantOf(view.document().model(), value) && view.debugger().hasValue(value);
         }},
        more);
    const auto isWeight =
        valueIs([](const Model& model, ValueId value) { return constantOf(model, value) != nullptr; });
    add({tr("Replace the Weight…"), {}, askingAboutValue(prompts::setConstant), isWeight}, more);
    add({tr("Export the Weight…"), {}, askingAboutValue(prompts::exportWeight), isWeight}, more);
    onStateChanged([more](DocumentView* view) { more->menuAction()->setEnabled(view && selectedValue(*view)); });
}

void EditMenu::addModelCommands() {
    QMenu* model = addMenu(tr("Mode&l"));
    add({tr("Add an Input…"), {}, asking(prompts::addInput)}, model);
    add({tr("Add an Output…"), {}, asking(prompts::addOutput)}, model);
    add({tr("Add Metadata…"), {}, asking(prompts::addMetadata)}, model);
    add({tr("Extract Between Values…"), {}, asking(prompts::extractBetween)}, model);
    add({tr("Merge with a Model…"),
         {},
         asking(prompts::mergeModel),
         [](DocumentView& view) { return conventionsOf(view.document().model()).hasOpsets; }},
        model);
    model->addSeparator();
    for (const Pass& pass : allPasses()) {
        add({displayText(pass.title) + (pass.options.empty() ? "" : "…"),
             {},
             [&pass](DocumentView& view) { prompts::runPass(view.document(), pass, &view); },
             [&pass](DocumentView& view) { return pass.appliesTo(view.document().model()); }},
            model);
    }
    add({tr("Update Declared Shapes"), {}, onModel(edits::updateShapes), infersTypes}, model);

    QMenu* script = addMenu(tr("Edit &Script"));
    add({tr("Save the History As…"),
         {},
         asking(prompts::saveEditScript),
         [](DocumentView& view) { return view.document().history().canUndo(); }},
        script);
    add({tr("Apply…"), {}, asking(prompts::applyEditScript)}, script);
}

} // namespace graphloupe
