#include "widgets/debugger/debugger.h"

#include "widgets/canvas/canvas.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/debugger/breakpoints_panel.h"
#include "widgets/debugger/call_stack_panel.h"
#include "widgets/debugger/canvas_link.h"
#include "widgets/debugger/inputs_panel.h"
#include "widgets/debugger/interventions.h"
#include "widgets/debugger/profile_panel.h"
#include "widgets/debugger/run_bar.h"
#include "widgets/debugger/tensor_panel.h"
#include "widgets/debugger/watches_panel.h"
#include "widgets/theme/theme.h"

#include <QtWidgets>

namespace graphloupe {

struct Debugger::Parts {
    Parts(Debugger& owner, Document& document, Canvas& canvas);
    ~Parts();

    QAction* add(Action which, const QString& text, const QString& icon, const QKeySequence& key,
                 std::function<void()> run);
    void addRunActions();
    void addValueActions();
    void addOverlayActions();
    QList<QAction*> listOf(std::initializer_list<std::initializer_list<Action>> groups);
    void updateActions();
    void showArrival();
    void askKernel();
    QWidget* wrap(QWidget* panel);

    const Selection& selection() const { return session.document().navigation().selection(); }
    /// The selected node, or the one that makes the selected value.
    NodeId targetNode() const;
    /// The selected value, or else the selected node's operand that was clicked, or its output.
    ValueId targetValue() const;
    /// The selected value, or else the one that the tensor panel shows.
    ValueId valueToReplace() const;
    void runToTarget();

    Debugger& debugger;
    DebugSession session;
    CanvasLink link;
    Interventions interventions;
    std::map<Action, QAction*> actions;
    QMenu overlayMenu{tr("Show on Nodes")};
    QList<QAction*> menu;
    QList<QAction*> toolBar;
    QList<QPointer<QWidget>> panels;
    QPointer<TensorPanel> tensorPanel;
    /// The last selection that was the debugger's doing.
    Selection ownSelection;
    std::pair<NodeId, QString> kernel;
    bool seekingNan = false;
    /// Runs for the first moments of a command. A step that is asked for meanwhile waits its turn instead of being
    /// lost.
    QTimer brief;
    std::function<void()> nextStep;
};

Debugger::Parts::Parts(Debugger& owner, Document& document, Canvas& canvas)
    : debugger(owner), session(document), link(session, canvas), interventions(session, canvas) {
    addRunActions();
    addValueActions();
    addOverlayActions();
    using enum Action;
    menu = listOf({{Continue, Pause, Restart, Stop},
                   {StepOver, StepInto, StepOut, StepBack, RunToNode, FindFirstNan},
                   {ToggleBreakpoint, Watch},
                   {ReplaceValue, ClearReplacements, SupplyResult, LoadWeights},
                   {SaveBugReport}});
    menu << overlayMenu.menuAction();
    toolBar = listOf({{Continue, Pause, Restart, Stop}, {StepBack, StepOver, StepInto, StepOut}, {FindFirstNan}});
    brief.setSingleShot(true);
    brief.setInterval(300);
    connect(&brief, &QTimer::timeout, &link, [this] { updateActions(); });
    const auto update = [this] {
        updateActions();
        askKernel();
    };
    connect(&session, &DebugSession::changed, &link, update);
    connect(&document, &Document::selectionChanged, &link, update);
    connect(&session, &DebugSession::changed, &debugger, &Debugger::stateChanged);
    connect(&session, &DebugSession::runStopped, &link, [this] { showArrival(); });
    connect(&session, &DebugSession::watchesChanged, &link, [this] { updateActions(); });
    connect(&canvas, &Canvas::pictureComplete, &link, [this] { updateActions(); });
    connect(&session, &DebugSession::choicesChecked, &link, [this](bool refused) {
        if (refused || !session.errorOf({}).isEmpty()) {
            Q_EMIT debugger.panelWanted(Panel::Inputs);
        }
    });
    updateActions();
}

Debugger::Parts::~Parts() {
    for (const QPointer<QWidget>& panel : panels) {
        delete panel.data();
    }
}

QAction* Debugger::Parts::add(Action which, const QString& text, const QString& icon, const QKeySequence& key,
                              std::function<void()> run) {
    auto* action = actions[which] = new QAction(icon.isEmpty() ? QIcon() : theme::icon(icon), text, &debugger);
    action->setShortcut(key);
    if (!key.isEmpty()) {
        action->setToolTip(QStringLiteral("%1 (%2)").arg(text, key.toString(QKeySequence::NativeText)));
    }
    connect(action, &QAction::triggered, &link, [this, which, run = std::move(run)] {
        finishTyping();
        seekingNan = which == Action::FindFirstNan;
        if (session.isRunning() && which >= Action::StepOver && which <= Action::StepBack) {
            nextStep = [this, which] { actions[which]->trigger(); };
            return;
        }
        nextStep = nullptr;
        brief.start();
        run();
    });
    return action;
}

void Debugger::Parts::addRunActions() {
    using enum Action;
    add(Continue, tr("Run"), {}, Qt::Key_F5, [this] {
        session.state().status == RunStatus::Paused ? session.command(&RunClient::resume) : session.restart(true);
    })->setIcon(theme::icon("run", theme::Color::Success));
    add(Pause, tr("Pause"), "pause", Qt::Key_F6, [this] { session.pause(); });
    add(Restart, tr("Restart"), "restart", Qt::CTRL | Qt::SHIFT | Qt::Key_F5, [this] { session.restart(false); });
    add(Stop, tr("Stop"), "stop", Qt::SHIFT | Qt::Key_F5, [this] { session.stop(); });
    add(StepOver, tr("Step Over"), "step-over", Qt::Key_F10, [this] { link.stepOver(); });
    add(StepInto, tr("Step Into"), "step-into", Qt::Key_F11, [this] { link.stepInto(); });
    add(StepOut, tr("Step Out"), "step-out", Qt::SHIFT | Qt::Key_F11, [this] { link.stepOut(); });
    add(StepBack, tr("Step Back"), "step-back", Qt::Key_F7, [this] { link.stepBack(); });
    add(RunToNode, tr("Run to Here"), "run-to", Qt::CTRL | Qt::Key_F10, [this] { runToTarget(); });
    add(FindFirstNan, tr("Find First NaN"), "find-nan", Qt::Key_F8,
        [this] { session.command(&RunClient::findFirstNan); });
    add(ToggleBreakpoint, tr("Toggle Breakpoint"), {}, Qt::Key_F9, [this] {
        session.toggleBreakpoint(targetNode());
    })->setIcon(theme::icon("breakpoint", theme::Color::Error));
}

void Debugger::Parts::addValueActions() {
    using enum Action;
    add(Watch, tr("Watch"), "watch", Qt::SHIFT | Qt::Key_F9, [this] {
        const bool watched = std::ranges::count(session.watches(), targetValue()) > 0;
        session.setWatched(targetValue(), !watched);
        Q_EMIT debugger.panelWanted(Panel::Watches);
    });
    add(ReplaceValue, tr("Replace Value…"), {}, {}, [this] { interventions.replaceValue(valueToReplace()); });
    add(ClearReplacements, tr("Undo All Replacements"), {}, {}, [this] { session.clearReplacements(); });
    add(SupplyResult, tr("Supply Result…"), {}, {}, [this] { interventions.supplyResult(); });
    add(SaveBugReport, tr("Save Node for a Bug Report…"), {}, {},
        [this] { interventions.saveBugReport(targetNode()); });
    add(LoadWeights, tr("Load Weights…"), {}, {}, [this] { interventions.loadWeights(); });
}

void Debugger::Parts::addOverlayActions() {
    auto* group = new QActionGroup(&debugger);
    group->setExclusionPolicy(QActionGroup::ExclusionPolicy::ExclusiveOptional);
    using Measure = CanvasLink::Measure;
    for (const auto& [which, measure, text] : {std::tuple(Action::TimeOverlay, Measure::Time, tr("Time")),
                                               std::tuple(Action::SizeOverlay, Measure::Size, tr("Output Size")),
                                               std::tuple(Action::RangeOverlay, Measure::Range, tr("Value Range"))}) {
        QAction* action = add(which, text, {}, {}, [this, which, measure] {
            link.setOverlay(actions[which]->isChecked() ? measure : Measure::None);
            if (actions[which]->isChecked() && !session.isActive()) {
                session.command(&RunClient::resume, false);
            }
        });
        action->setCheckable(true);
        action->setToolTip(tr("Show on the nodes of the canvas"));
        overlayMenu.addAction(group->addAction(action));
    }
}

QList<QAction*> Debugger::Parts::listOf(std::initializer_list<std::initializer_list<Action>> groups) {
    QList<QAction*> list;
    for (const auto& group : groups) {
        if (!list.isEmpty()) {
            list.emplace_back(new QAction(&debugger))->setSeparator(true);
        }
        for (const Action which : group) {
            list << actions.at(which);
        }
    }
    return list;
}

NodeId Debugger::Parts::targetNode() const {
    if (const ValueId value = selection().value()) {
        return session.model()[value].producer;
    }
    // A selected group stands for its first node that is drawn.
    const auto drawn = std::ranges::find_if_not(selection().nodes, [&](NodeId node) { return link.isHidden(node); });
    return drawn != selection().nodes.end() ? *drawn : selection().node();
}

ValueId Debugger::Parts::targetValue() const {
    if (const ValueId shown = tensorPanel ? tensorPanel->pickedValue() : ValueId()) {
        return shown;
    }
    const NodeId node = selection().node();
    return node && !session.model()[node].outputs.empty() ? session.model()[node].outputs[0] : selection().value();
}

ValueId Debugger::Parts::valueToReplace() const {
    const ValueId shown = tensorPanel && !selection().value() ? tensorPanel->shownValue() : ValueId();
    return shown ? shown : targetValue();
}

void Debugger::Parts::runToTarget() {
    session.command([node = targetNode(), after = static_cast<bool>(selection().value())](RunClient& client) {
        client.runToNode(node, after);
    });
}

void Debugger::Parts::updateActions() {
    using enum Action;
    const RunState& state = session.state();
    const bool canGoOn = !session.isActive() || state.status == RunStatus::Paused;
    const bool canBegin = !session.isRunning();
    const NodeId node = targetNode();
    const ValueId value = targetValue();
    const auto hasOperands = [&] {
        return std::ranges::all_of(session.model()[node].inputs,
                                   [&](ValueId input) { return !input || session.hasValue(input); });
    };
    for (const auto& [which, enabled] : std::initializer_list<std::pair<Action, bool>>{
             {Continue, canBegin},
             {Pause, session.isRunning()},
             {Restart, session.isActive()},
             {Stop, session.isActive()},
             {StepOver, canBegin && canGoOn},
             {StepInto, canBegin && canGoOn},
             {StepOut, canBegin && state.status == RunStatus::Paused && link.canStepOut()},
             {StepBack, session.isAtRest() && state.position > state.first},
             {RunToNode, canBegin && node},
             {FindFirstNan, canBegin},
             {ToggleBreakpoint, static_cast<bool>(node)},
             {Watch, static_cast<bool>(value)},
             {ReplaceValue, session.isAtRest() && valueToReplace()},
             {ClearReplacements, session.isAtRest() && !session.replacedValues().empty()},
             {SupplyResult, session.isAtRest() && state.node && !state.isAfterNode},
             {SaveBugReport, session.isAtRest() && node && hasOperands()}}) {
        if (canBegin || !brief.isActive() || which < StepOver || which > StepBack) {
            actions[which]->setEnabled(enabled);
        }
    }
    if (canBegin) {
        actions[Continue]->setText(!session.isActive() ? tr("Run") : canGoOn ? tr("Continue") : tr("Run Again"));
        actions[Continue]->setToolTip(actions[Continue]->text() + " (F5)");
    }
    actions[Watch]->setText(std::ranges::count(session.watches(), value) > 0 ? tr("Stop Watching") : tr("Watch"));
}

void Debugger::Parts::showArrival() {
    const RunState state = session.state();
    Document& document = session.document();
    const Model& model = session.model();
    const bool isTrouble = state.status == RunStatus::Failed || !state.message.empty();
    // An edge that the user picked stays on show, to be seen changing.
    if (!selection().value() || selection() == ownSelection || isTrouble) {
        const std::vector<ValueId>& outputs = model[model.entry].outputs;
        const ValueId value = state.status == RunStatus::Finished && !outputs.empty() ? outputs[0] : state.value;
        ownSelection = state.node ? Selection::of(state.node) : value ? Selection::of(value) : Selection();
        if (state.status == RunStatus::Finished) {
            document.navigation().showGraph(model.entry);
        }
        document.navigation().select(ownSelection);
    }
    link.revealCurrent();
    if (std::exchange(seekingNan, false) && state.status == RunStatus::Finished) {
        session.tell(tr("No node makes a NaN with these inputs."));
    }
    Q_EMIT debugger.panelWanted(state.status == RunStatus::Failed && !state.node && state.value ? Panel::Inputs
                                                                                                : Panel::Tensor);
    if (const auto step = std::exchange(nextStep, nullptr); step && !isTrouble) {
        QTimer::singleShot(0, &link, step);
    }
}

void Debugger::Parts::askKernel() {
    const auto setKernel = [this](const std::pair<NodeId, QString>& known) {
        if (std::exchange(kernel, known) != known) {
            Q_EMIT debugger.kernelsChanged();
        }
    };
    const NodeId node = selection().node();
    const ValueId output =
        node && !session.model()[node].outputs.empty() ? session.model()[node].outputs[0] : ValueId();
    if (!session.hasValue(output)) {
        setKernel({});
        return;
    }
    session.client().summarize({{output}}, &link, [=](const Reply<std::vector<ValueSummary>>& reply) {
        setKernel({node, reply.error.empty() ? displayText(reply.value[0].kernel) : QString()});
    });
}

// The panel goes with the session, and its frame with the window.
QWidget* Debugger::Parts::wrap(QWidget* panel) {
    auto* frame = new QFrame;
    theme::setLook(frame, theme::Look::Panel);
    auto* layout = new QVBoxLayout(frame);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(panel);
    panels << panel;
    return frame;
}

Debugger::Debugger(Document& document, Canvas& canvas, QObject* parent)
    : QObject(parent), parts_(std::make_unique<Parts>(*this, document, canvas)) {}

Debugger::~Debugger() = default;

QAction* Debugger::action(Action which) const {
    return parts_->actions.at(which);
}

QList<QAction*> Debugger::menuActions() const {
    return parts_->menu;
}

QList<QAction*> Debugger::toolBarActions() const {
    return parts_->toolBar;
}

QList<QAction*> Debugger::contextActions(const CanvasTarget& target) const {
    using enum Action;
    QList<QAction*> list;
    for (const Action which : {RunToNode, ToggleBreakpoint, Watch, ReplaceValue, SupplyResult, SaveBugReport}) {
        const bool fits =
            which == SupplyResult ? target.node == parts_->session.state().node : target != CanvasTarget();
        if (fits && action(which)->isEnabled()) {
            list << action(which);
        }
    }
    return list;
}

QString Debugger::panelTitle(Panel panel) {
    const std::array titles{tr("Tensor"),      tr("Inputs"),  tr("Call Stack"),
                            tr("Breakpoints"), tr("Watches"), tr("Profile")};
    return titles.at(static_cast<std::size_t>(panel));
}

QWidget* Debugger::createPanel(Panel panel) {
    switch (panel) {
    case Panel::Inputs: return parts_->wrap(new InputsPanel(session()));
    case Panel::CallStack: return parts_->wrap(new CallStackPanel(session()));
    case Panel::Breakpoints: return parts_->wrap(new BreakpointsPanel(session()));
    case Panel::Watches: return parts_->wrap(new WatchesPanel(session()));
    case Panel::Profile: return parts_->wrap(new ProfilePanel(session(), parts_->overlayMenu.actions()));
    case Panel::Tensor: break;
    }
    parts_->tensorPanel = new TensorPanel(session(), action(Action::LoadWeights), toolBarActions());
    for (const Action which : {Action::Watch, Action::ReplaceValue}) {
        parts_->tensorPanel->addAction(action(which));
    }
    connect(parts_->tensorPanel, &TensorPanel::valueChanged, this, [this] { parts_->updateActions(); });
    return parts_->wrap(parts_->tensorPanel);
}

QWidget* Debugger::createRunBar() {
    auto* bar = new RunBar(session(), action(Action::SupplyResult), action(Action::LoadWeights),
                           action(Action::ClearReplacements));
    connect(bar, &RunBar::inputsWanted, this, [this] { Q_EMIT panelWanted(Panel::Inputs); });
    QWidget* frame = parts_->wrap(bar);
    auto* line = new QFrame;
    theme::setLook(line, theme::Look::Bar);
    line->setFixedHeight(1);
    static_cast<QBoxLayout*>(frame->layout())->insertWidget(0, line);
    frame->layout()->setSpacing(0);
    frame->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    if (!session().isActive()) {
        frame->hide();
    }
    connect(&session(), &DebugSession::changed, frame, [this, frame] { frame->setVisible(session().isActive()); });
    return frame;
}

QString Debugger::kernelOf(NodeId node) const {
    return node == parts_->kernel.first ? parts_->kernel.second : QString();
}

bool Debugger::hasValue(ValueId value) const {
    return session().hasValue(value);
}

void Debugger::fetch(ValueId value, QObject* context, std::function<void(Datum)> done) {
    session().client().fetch(session().refer(value), context, [this, done = std::move(done)](Reply<Datum> reply) {
        reply.error.empty() ? done(std::move(reply.value)) : session().tell(displayText(reply.error), Severity::Error);
    });
}

DebugSession& Debugger::session() const {
    return parts_->session;
}

} // namespace graphloupe
