#include "app/window/status_bar.h"

#include "app/window/document_view.h"
#include "app/window/workspace.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/weights/weight_browser.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QTimer>
#include <QToolButton>

namespace graphloupe {

StatusBar::StatusBar(Workspace& workspace, QWidget* parent)
    : QStatusBar(parent), workspace_(workspace), activity_(new QWidget), activityName_(plainLabel()),
      format_(plainLabel()), problems_(new QToolButton), delay_(new QTimer(this)) {
    setSizeGripEnabled(false);
    setFixedHeight(28);
    QProgressBar* bar = progressBar([this] {
        return workspace_.currentView() ? workspace_.currentView()->document().tasks().activity().fraction : -1;
    });
    bar->setFixedWidth(140);
    QToolButton* cancel = iconButton("close", tr("Cancel"));
    auto* row = new QHBoxLayout(activity_);
    row->setContentsMargins(0, 0, 12, 0);
    row->addWidget(activityName_);
    row->addWidget(bar);
    row->addWidget(cancel);
    theme::setLook(format_, theme::Look::Muted);
    problems_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    problems_->setIconSize({16, 16});
    problems_->setFocusPolicy(Qt::NoFocus);
    addPermanentWidget(activity_);
    addPermanentWidget(format_);
    addPermanentWidget(problems_);

    // An edit is usually done before anyone could read about it.
    delay_->setSingleShot(true);
    delay_->setInterval(std::chrono::milliseconds(200));
    connect(delay_, &QTimer::timeout, activity_, &QWidget::show);
    connect(cancel, &QToolButton::clicked, this, [this] { workspace_.currentView()->document().tasks().cancelAll(); });
    connect(problems_, &QToolButton::clicked, this, [this] { workspace_.currentView()->focusPanel(panels::problems); });
    connect(&workspace, &Workspace::stateChanged, this, &StatusBar::refresh);
    connect(&workspace, &Workspace::statusMessage, this,
            [this](const QString& message) { showMessage(message.isEmpty() ? message : "  " + message, 8000); });
    refresh();
}

void StatusBar::refresh() {
    const Document* document = workspace_.currentView() ? &workspace_.currentView()->document() : nullptr;
    const QString activity = document ? document->tasks().activity().name : QString();
    activityName_->setText(activity + "…");
    if (activity.isEmpty()) {
        delay_->stop();
        activity_->hide();
    } else if (!delay_->isActive()) {
        delay_->start();
    }
    const WeightBrowser* weights = workspace_.currentWeights();
    format_->setText(displayText(document  ? formatInfo(document->storage().format()).title
                                 : weights ? weights->file().formatTitle
                                           : ""));
    format_->setContentsMargins(0, 0, document ? 0 : 10, 0);
    if (!document) {
        problems_->hide();
    } else if (document->analysis().isFinished()) {
        const std::vector<Diagnostic>& problems = document->analysis().problems();
        problems_->setText(problems.empty() ? tr("No problems") : counted(problems.size(), "problem"));
        problems_->setIcon(problems.empty()
                               ? theme::icon("success", theme::Color::Success)
                               : severityIcon(std::ranges::max_element(problems, {}, &Diagnostic::severity)->severity));
        problems_->show();
    }
}

} // namespace graphloupe
