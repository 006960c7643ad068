#include "widgets/debugger/run_bar.h"

#include "core/workflows/suspect_inputs.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/short_name.h"
#include "widgets/controls/elided_label.h"
#include "widgets/controls/parts.h"
#include "widgets/debugger/timeline.h"
#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

#include <QtWidgets>

namespace graphloupe {
namespace {

QToolButton* textButton(const QString& text, const QString& explanation) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setToolTip(explanation);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    return button;
}

QIcon statusIcon(const DebugSession& session) {
    const RunState& state = session.state();
    if (session.isRunning()) {
        return theme::icon("run", theme::Color::Accent);
    }
    switch (state.status) {
    case RunStatus::Failed: return theme::icon("error", theme::Color::Error);
    case RunStatus::Finished: return theme::icon("success", theme::Color::Success);
    default: break;
    }
    return state.reason == RunState::Reason::Breakpoint ? theme::icon("breakpoint", theme::Color::Error)
                                                        : theme::icon("pause", theme::Color::Accent);
}

} // namespace

RunBar::RunBar(DebugSession& session, QAction* supplyResult, QAction* loadWeights, QAction* clearReplacements)
    : SessionPanel(session), icon_(new QLabel), status_(new ElidedLabel), position_(plainLabel()),
      supply_(textButton(tr("Supply Result…"), tr("Enter this node's outputs, and continue"))),
      madeUp_(textButton(
          {}, tr("The file has no data for these weights, so the run uses random numbers. Click to load them."))),
      generated_(textButton(tr("Generated inputs"), tr("The run uses generated inputs. Click to give your own."))),
      replaced_(textButton({}, {})) {
    replaced_->setObjectName("replacedValues");
    replaced_->setIcon(theme::icon("edit", theme::Color::Warning));
    status_->setObjectName("runStatus");
    madeUp_->setObjectName("madeUpWeights");
    supply_->setIcon(theme::icon("edit"));
    madeUp_->setIcon(theme::icon("warning", theme::Color::Warning));
    generated_->setIcon(theme::icon("input", theme::Color::MutedText));
    theme::setLook(position_, theme::Look::Muted);
    auto* top = new QHBoxLayout;
    top->addStrut(supply_->sizeHint().height());
    for (QWidget* part : std::initializer_list<QWidget*>{icon_, status_, supply_, replaced_, madeUp_, generated_}) {
        top->addWidget(part, part == status_ ? 1 : 0);
    }
    top->setSpacing(6);
    auto* bottom = new QHBoxLayout;
    bottom->addWidget(new Timeline(session), 1);
    bottom->addWidget(position_);
    bottom->setSpacing(6);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 2, 8, 3);
    layout->setSpacing(0);
    layout->addLayout(top);
    layout->addLayout(bottom);

    poll_.setInterval(100);
    connect(&poll_, &QTimer::timeout, this, &RunBar::invalidate);
    connect(theme::notifier(), &theme::Notifier::changed, this, &RunBar::invalidate);
    connect(supply_, &QToolButton::clicked, supplyResult, &QAction::trigger);
    connect(madeUp_, &QToolButton::clicked, loadWeights, &QAction::trigger);
    connect(replaced_, &QToolButton::clicked, clearReplacements, &QAction::trigger);
    connect(generated_, &QToolButton::clicked, this, &RunBar::inputsWanted);
    followRun();
}

QString RunBar::statusText() const {
    const Model& model = session_.model();
    const RunState& state = session_.state();
    const auto named = [&](NodeId node) {
        const QString op = displayText(model[node].op);
        constexpr int widestName = 260;
        const QString name = elideName(nodeName(model, node), fontMetrics(), widestName);
        return name.contains(op) ? name : op + ' ' + name;
    };
    if (session_.isRunning()) {
        const NodeId node = session_.client().progress().first;
        return model.contains(node) ? tr("Running %1").arg(named(node)) : tr("Running…");
    }
    QString text = state.status == RunStatus::Finished ? tr("Finished")
                   : state.status == RunStatus::Failed ? tr("Failed")
                                                       : tr("Paused");
    if (model.contains(state.node)) {
        text = (state.status == RunStatus::Failed ? tr("Failed at %1")
                : state.isAfterNode               ? tr("Paused after %1")
                                                  : tr("Paused before %1"))
                   .arg(named(state.node));
    }
    const auto loop = std::ranges::find_if(state.stack, [](const StackFrame& frame) { return frame.iteration >= 0; });
    if (loop != state.stack.end()) {
        text += tr(", iteration %1").arg(loop->iteration);
    }
    if (const std::string suspects = suspectInputsText(model, state);
        state.status == RunStatus::Failed && !suspects.empty()) {
        text += " (" + displayText(suspects) + ')';
    }
    return state.message.empty() ? text : text + ": " + displayText(state.message);
}

void RunBar::showReplacements() {
    QStringList names;
    for (const ValueId value : session_.replacedValues()) {
        if (session_.model().contains(value)) {
            names << valueName(session_.model(), value);
        }
    }
    replaced_->setVisible(!names.empty());
    replaced_->setText(counted(names.size(), tr("replaced value")));
    replaced_->setToolTip(plainToolTip(
        tr("These are not what the model computes, nor is anything that follows from them. Click to undo.\n%1")
            .arg(names.join('\n'))));
}

void RunBar::refresh() {
    const RunState& state = session_.state();
    session_.isRunning() ? poll_.start() : poll_.stop();
    icon_->setPixmap(statusIcon(session_).pixmap({18, 18}, devicePixelRatio()));
    status_->setText(statusText());
    const auto count = [](std::uint64_t steps) { return countText(static_cast<std::int64_t>(steps)); };
    position_->setText(session_.isRunning() ? tr("step %1").arg(count(session_.client().progress().second))
                       : state.position == state.last
                           ? tr("step %1").arg(count(state.position))
                           : tr("step %1 of %2").arg(count(state.position), count(state.last)));
    // Wide enough for any position, so that the timeline keeps still under the cursor.
    position_->setMinimumWidth(fontMetrics().horizontalAdvance(tr("step %1 of %1 ").arg(count(state.last))));
    supply_->setVisible(session_.isAtRest() && state.status == RunStatus::Failed && state.node);
    madeUp_->setVisible(!state.madeUpWeights.empty());
    madeUp_->setText(counted(state.madeUpWeights.size(), tr("random weight")));
    showReplacements();
    generated_->setVisible(!state.generatedInputs.empty() && replaced_->isHidden() &&
                           (state.message.empty() || state.status == RunStatus::Failed));
}

} // namespace graphloupe
