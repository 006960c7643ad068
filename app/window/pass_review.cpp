#include "app/window/pass_review.h"

#include "core/edit/pass.h"
#include "core/workflows/rewrite/rewrite.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"
#include "widgets/editing/form_dialog.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

void addRemarks(QBoxLayout& column, const std::vector<std::string>& notes) {
    for (const std::string& note : notes) {
        column.addWidget(paragraph(QObject::tr("Note: %1.").arg(displayText(note)), theme::Look::Muted));
    }
}

void addPassReport(QBoxLayout& column, const PassReport& report, bool namesPass) {
    if (namesPass) {
        column.addWidget(
            paragraph(QObject::tr("Edit %1: %2").arg(report.position + 1).arg(displayText(report.pass->title)),
                      theme::Look::Muted));
    }
    column.addWidget(paragraph(report.changes.empty()
                                   ? QObject::tr("Nothing changed.")
                                   : QString::fromStdString(fmt::to_string(fmt::join(report.changes, "\n")))));
    if (report.verification) {
        column.addWidget(paragraph(displayText(report.verification->text),
                                   report.breaksPromise() ? std::optional(theme::Look::Error) : std::nullopt));
        addRemarks(column, report.verification->notes);
    } else if (!report.changes.empty()) {
        column.addWidget(paragraph(QObject::tr("It is not meant to keep the numbers, so they were not compared."),
                                   theme::Look::Muted));
    }
}

void askToKeep(DocumentView& view, const History::Step& step, const std::vector<PassReport>& reports,
               std::function<void()> keep) {
    if (step.edits.size() == 1 && reports.front().changes.empty()) {
        QString message = QObject::tr("%1 found nothing to change.").arg(displayText(reports.front().pass->title));
        for (const std::string& note : step.effects.notes) {
            message += QObject::tr(" Note: %1.").arg(displayText(note));
        }
        Q_EMIT view.document().notice(message, Severity::Note);
        return;
    }
    auto* page = new QWidget;
    QBoxLayout* column = tightColumn(page);
    column->setSpacing(10);
    for (const PassReport& report : reports) {
        addPassReport(*column, report, !step.description.starts_with(report.pass->title));
    }
    addRemarks(*column, step.effects.notes);
    column->addStretch();
    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(page);
    constexpr int width = 520;
    constexpr int greatestHeight = 420;
    scroller->setMinimumWidth(width);
    scroller->setFixedHeight(std::min(page->heightForWidth(width) + 16, greatestHeight));

    const bool differs = reports.back().breaksPromise();
    auto* dialog = new FormDialog(displayText(step.description),
                                  differs ? QObject::tr("Keep Anyway") : QObject::tr("Keep"), &view);
    dialog->addWideRow(scroller);
    QPushButton* discard = dialog->findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Cancel);
    discard->setText(QObject::tr("Discard"));
    discard->setDefault(differs);
    if (differs) {
        discard->setFocus();
    }
    dialog->ask(std::move(keep));
}

} // namespace

void reviewPassesIn(DocumentView& view) {
    const auto inputs = [&view] {
        return [choices = view.debugger().session().choices()](const Model& model) {
            return requireSetup(model, choices);
        };
    };
    view.document().setPassReviewer({inputs, std::bind_front(askToKeep, std::ref(view))});
}

} // namespace graphloupe
