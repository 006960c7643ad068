#include "app/window/document_view.h"

#include "app/window/canvas_link.h"
#include "app/window/disk_watcher.h"
#include "app/window/panel_layout.h"
#include "app/window/questions.h"
#include "app/window/recovery.h"
#include "app/window/saving.h"
#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "widgets/canvas/canvas.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/banner.h"
#include "widgets/controls/panel_stack.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/picker.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"
#include "widgets/debugger/value_list.h"
#include "widgets/document/breadcrumb.h"
#include "widgets/document/rows.h"
#include "widgets/editing/history_panel.h"
#include "widgets/editing/prompts.h"
#include "widgets/inspector/inspector.h"
#include "widgets/outline/outline.h"
#include "widgets/problems/problems_panel.h"
#include "widgets/search/search_panel.h"
#include "widgets/source/source_pane.h"
#include "widgets/summary/summary_panel.h"

#include <QBoxLayout>
#include <QDialog>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenu>

namespace graphloupe {

using Side = PanelLayout::Side;

DocumentView::DocumentView(Model model, Origin origin, QWidget* parent)
    : QWidget(parent), document_(std::move(model), std::move(origin)), canvas_(new Canvas), banner_(new Banner) {
    linkCanvas(document_, *canvas_);
    debugger_ = std::make_unique<Debugger>(document_, *canvas_);
    recovery_ = std::make_unique<Recovery>(document_);

    auto* breadcrumb = new Breadcrumb(document_);
    auto* center = new QFrame;
    theme::setLook(center, theme::Look::Panel);
    QBoxLayout* column = tightColumn(center);
    column->addWidget(breadcrumb);
    column->addWidget(banner_);
    column->addWidget(canvas_, 1);
    column->addWidget(debugger_->createRunBar());
    panels_ = new PanelLayout(center, document_.model().sourceText != nullptr);
    addBrowsingPanels();
    addInspector();
    addDebuggerPanels();
    tightColumn(this)->addWidget(panels_);
    setFocusProxy(canvas_);

    connect(breadcrumb, &Breadcrumb::dumpChoiceRequested, this, &DocumentView::chooseDump);
    connect(canvas_, &Canvas::contextMenuRequested, this, &DocumentView::showContextMenu);
    connect(canvas_, &Canvas::nodeActivated, this, [this] { focusPanel(panels::inspector); });
    connect(&document_, &Document::taskFinished, banner_, &Banner::showMessage);
    connect(&document_, &Document::notice, banner_, [this](const QString& message, Severity severity) {
        if (severity != Severity::Note) {
            banner_->showMessage(message, severity);
        }
    });
    connect(&document_, &Document::modelChanged, banner_, &Banner::hide);
    connect(&document_, &Document::saveFinished, this, &DocumentView::showSaveOutcome);
    connect(&document_, &Document::modelReplaced, this, &DocumentView::greet);
    connect(&document_, &Document::analysisFinished, this, &DocumentView::showProblems);
    connect(&document_, &Document::modelReplaced, this, &DocumentView::withdrawQuestions);
    connect(new DiskWatcher(document_), &DiskWatcher::fileChanged, this, &DocumentView::offerReload);
    greet();
}

DocumentView::~DocumentView() {
    // All of these use the document, which as a member would otherwise go before the child widgets do.
    document_.blockSignals(true);
    panels_->blockSignals(true);
    hide();
    debugger_.reset();
    while (QWidget* child = findChild<QWidget*>(Qt::FindDirectChildrenOnly)) {
        delete child;
    }
}

void DocumentView::addBrowsingPanels() {
    PanelStack& left = panels_->stack(Side::Left);
    if (document_.model().sourceText) {
        left.add(panels::source, [this] {
            return new SourcePane(document_, std::bind_front(peekValue, std::ref(debugger_->session())));
        });
    }
    left.add(panels::outline, [this] { return new Outline(document_, *canvas_); });
    left.add(panels::search, [this] {
        auto* search = new SearchPanel(document_);
        connect(search, &SearchPanel::left, canvas_, qOverload<>(&QWidget::setFocus));
        return search;
    });
    left.add(panels::summary, [this] { return new SummaryPanel(document_, *canvas_); });
    panels_->stack(Side::Bottom).add(panels::problems, [this] {
        auto* problems = new ProblemsPanel(document_);
        connect(problems, &ProblemsPanel::sourceRequested, this, [this](SourceSpan span) {
            if (auto* source = qobject_cast<SourcePane*>(panels_->bringUp(panels::source))) {
                source->showSpan(span);
            }
        });
        return problems;
    });
}

void DocumentView::addInspector() {
    PanelStack& right = panels_->stack(Side::Right);
    right.add(panels::inspector, [this] {
        const auto selectedGroup = [this] {
            const GroupId group = canvas_->selectedGroup();
            return group ? displayText(canvas_->groups()->pathOf(group)) : QString();
        };
        auto* inspector =
            new Inspector(document_, {[this](NodeId node) { return debugger_->kernelOf(node); }, selectedGroup,
                                      [this](QMenu& menu) { Q_EMIT selectionMenuNeeded(&menu); }});
        connect(debugger_.get(), &Debugger::kernelsChanged, inspector, &Inspector::refreshKernel);
        connect(&debugger_->session(), &DebugSession::runStopped, inspector, &Inspector::waitForLull);
        return inspector;
    });
    right.add(panels::history, [this] { return new HistoryPanel(document_); });
}

void DocumentView::addDebuggerPanels() {
    using Panel = Debugger::Panel;
    for (const Panel panel :
         {Panel::Tensor, Panel::Inputs, Panel::CallStack, Panel::Breakpoints, Panel::Watches, Panel::Profile}) {
        const Side side = panel == Panel::Inputs ? Side::Right : Side::Bottom;
        panels_->stack(panel == Panel::Tensor ? Side::Tensor : side).add(Debugger::panelTitle(panel), [this, panel] {
            return debugger_->createPanel(panel);
        });
    }
    connect(debugger_.get(), &Debugger::panelWanted, this, [this](Panel panel) {
        panels_->bringUp(Debugger::panelTitle(panel));
        if (panel == Panel::Tensor) {
            panels_->makeRoomForTensor();
        }
    });
    connect(debugger_.get(), &Debugger::stateChanged, this, &DocumentView::showTensorIfAny);
    connect(&document_, &Document::selectionChanged, this, &DocumentView::showTensorIfAny);
}

void DocumentView::showTensorIfAny() {
    const Model& model = document_.model();
    const Selection& selection = document_.navigation().selection();
    const std::vector<ValueId>& values = selection.node() ? model[selection.node()].outputs : selection.values;
    const bool any = std::ranges::any_of(values, [&](ValueId value) {
        const Datum* constant = value ? constantOf(model, value) : nullptr;
        return value && ((constant && constant->isTensor()) || model[value].constant || debugger_->hasValue(value));
    });
    if (any && panels_->isShown(Side::Right)) {
        panels_->bringUp(Debugger::panelTitle(Debugger::Panel::Tensor));
    } else if (!any && !debugger_->action(Debugger::Action::Stop)->isEnabled()) {
        panels_->stack(Side::Tensor).hide();
    }
}

void DocumentView::greet() {
    const Model& model = document_.model();
    problemsTold_ = false;
    banner_->hide();
    if (model.contains(model.focus)) {
        document_.navigation().reveal(model.focus);
        document_.navigation().select(Selection::of(model.focus));
        const auto cause = std::ranges::find(model.diagnostics, model.focus, &Diagnostic::node);
        if (cause != model.diagnostics.end()) {
            banner_->showMessage(QString::fromStdString(cause->message), cause->severity);
        }
    } else if (model.dumps.size() > 1 && model.dumpIndex == 0) {
        banner_->showMessage((model.sourceText ? tr("This log holds %1 dumps, and this is the first.")
                                               : tr("This archive holds %1 programs, and this is the first."))
                                 .arg(model.dumps.size()),
                             Severity::Note);
        banner_->addButton(tr("Choose a Dump…"), [this] { chooseDump(); });
    }
}

void DocumentView::offerReload() {
    QStringList names;
    for (const std::filesystem::path& file : document_.storage().changedFiles()) {
        names << toQString(file.filename());
    }
    banner_->showMessage(
        (names.size() == 1 ? tr("%1 has changed on disk.") : tr("%1 have changed on disk.")).arg(names.join(", ")),
        Severity::Warning);
    addReloadButtons();
}

void DocumentView::addReloadButtons() {
    if (canReloadKeepingEdits()) {
        banner_->addButton(tr("Reload and Keep My Edits"), [this] { reloadKeepingEdits(); });
    }
    banner_->addButton(tr("Reload"), [this] { reload(document_.storage().origin()); });
}

bool DocumentView::canReloadKeepingEdits() const {
    const Storage& storage = document_.storage();
    return !storage.path().empty() && storage.isModified() && storage.editsSinceSave();
}

void DocumentView::reloadKeepingEdits() {
    const Storage& storage = document_.storage();
    if (const auto edits = storage.editsSinceSave(); edits && !document_.tasks().isChanging()) {
        document_.reload(storage.origin(), *edits);
    } else {
        reload(storage.origin());
    }
}

void DocumentView::showSaveOutcome(const QString& error, const std::vector<UnusedDataFile>& unused) {
    if (error.isEmpty()) {
        banner_->hide();
        offerToPrune(unused);
        return;
    }
    banner_->showMessage(tr("The model was not saved: %1").arg(error), Severity::Error);
    if (document_.storage().hasChangedOnDisk()) {
        addReloadButtons();
    }
    banner_->addButton(tr("Save As…"), [this] { saveAs(document_, this); });
}

void DocumentView::offerToPrune(std::vector<UnusedDataFile> unused) {
    std::erase_if(unused, [](const UnusedDataFile& file) { return file.isUsedBySource; });
    if (unused.empty()) {
        return;
    }
    QStringList names;
    for (const UnusedDataFile& file : unused) {
        names << QStringLiteral("%1 (%2)").arg(toQString(file.path.filename()), displayText(byteCountText(file.size)));
    }
    banner_->showMessage(tr("Saved. %1 no longer uses %2, though a copy or a backup of it may.")
                             .arg(document_.title(), names.join(", ")),
                         Severity::Note);
    banner_->addButton(tr("Move to Trash"), [this, unused, path = document_.storage().path()] {
        document_.tasks().run(tr("Moving to the trash"), [unused, path](const Snapshot&, Progress&) {
            for (const UnusedDataFile& file : unused) {
                moveToTrash(file, path);
            }
            return TaskQueue::Outcome{tr("The unused data is in the trash.")};
        });
    });
}

// Their answers would be about elements of the model that has gone.
void DocumentView::withdrawQuestions() {
    for (QWidget* child : findChildren<QWidget*>()) {
        if (child->isVisible() && (qobject_cast<QDialog*>(child) || qobject_cast<QMenu*>(child))) {
            child->close();
        }
    }
}

void DocumentView::showProblems() {
    const std::vector<Diagnostic>& problems = document_.analysis().problems();
    panels_->stack(Side::Bottom).setCount(panels::problems, problems.size());
    if (!std::exchange(problemsTold_, true) &&
        std::ranges::count(problems, Severity::Error, &Diagnostic::severity) > 0) {
        panels_->bringUp(panels::problems);
    }
}

void DocumentView::focusPanel(const QString& name) {
    if (QWidget* panel = panels_->bringUp(name)) {
        panel->setFocus(Qt::ShortcutFocusReason);
        // Qt selects a field's text only when the focus arrives, not when it was there already.
        if (auto* field = qobject_cast<QLineEdit*>(panel->focusProxy())) {
            field->selectAll();
        }
    }
}

void DocumentView::chooseDump() {
    const Model& model = document_.model();
    auto* picker = new Picker(tr("Choose a dump"), dumpRows(model), this);
    picker->setCurrent(model.dumpIndex);
    connect(picker, &Picker::chosen, this, [this](std::size_t row) {
        Origin origin = document_.storage().origin();
        origin.options = {.dumpIndex = row};
        reload(std::move(origin));
    });
    picker->open();
}

void DocumentView::reload(Origin origin) {
    if ((!document_.storage().isModified() && !document_.tasks().isChanging()) ||
        confirm(this, tr("Discard the edits to %1?").arg(document_.title()),
                tr("They have not been saved, and opening it again drops them."), tr("Discard"))) {
        document_.reload(std::move(origin));
    }
}

bool DocumentView::isSettled() const {
    return document_.tasks().activity().name.isEmpty() && document_.analysis().isFinished() &&
           !document_.analysis().isMeasuringShapes() && !canvas_->isBusy();
}

void DocumentView::showContextMenu(const CanvasTarget& target, const QPoint& position) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addActions(canvas_->contextActions(target, menu));
    menu->addSeparator();
    menu->addActions(debugger_->contextActions(target));
    menu->addSeparator();
    if (target.use.graph && target.value) {
        menu->addAction(tr("Insert Node on This Edge…"), this,
                        [this, target] { prompts::insertNode(document_, target.value, target.use, this); });
    }
    Q_EMIT selectionMenuNeeded(menu);
    menu->popup(position);
}

void DocumentView::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape) {
        banner_->hide();
        canvas_->setFocus();
    } else {
        QWidget::keyPressEvent(event);
    }
}

} // namespace graphloupe
