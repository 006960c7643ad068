#include "widgets/problems/problems_panel.h"

#include "core/analysis/shapes.h"
#include "core/edit/edits.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/refresher.h"
#include "widgets/controls/row_list.h"
#include "widgets/document/document.h"
#include "widgets/document/rows.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace graphloupe {
namespace {

QString placeOf(const Model& model, const Diagnostic& problem) {
    QStringList parts;
    if (model.contains(problem.node)) {
        parts.append(displayText(nodeLabel(model, problem.node)));
    } else if (model.contains(problem.value)) {
        parts.append(valueLabel(model, problem.value));
    }
    if (problem.span.line > 0) {
        parts.append(QStringLiteral("line %1:%2").arg(problem.span.line).arg(std::max(problem.span.column, 1U)));
    }
    return parts.join(", ");
}

} // namespace

ProblemsPanel::ProblemsPanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), list_(new RowList(tr("Problems"))), offer_(new QWidget) {
    auto* update = new QPushButton(tr("Update Declared Shapes"));
    auto* row = new QHBoxLayout(offer_);
    row->addWidget(paragraph(tr("Some declared shapes no longer fit the graph."), theme::Look::Muted), 1);
    row->addWidget(update);
    QBoxLayout* column = tightColumn(this);
    column->addWidget(list_, 1);
    column->addWidget(offer_);
    setFocusProxy(list_);

    connect(update, &QPushButton::clicked, this,
            [this] { document_.edit([](const Model&) { return edits::updateShapes(); }); });
    for (const auto signal : {&RowList::picked, &RowList::opened}) {
        connect(list_, signal, this, [this](std::size_t index) { goTo(problems_.at(index)); });
    }
    (new Refresher(this, [this] {
        refresh();
    }))->follow(&document, &Document::analysisFinished, &Document::modelReplaced);
}

void ProblemsPanel::refresh() {
    problems_ = document_.analysis().problems();
    list_->setEmptyText(document_.analysis().isFinished() ? tr("No problems found in this model.") : tr("Checking…"));
    list_->setRows(problems_.size(), [this](std::size_t index) {
        const Diagnostic& problem = problems_[index];
        return Row{severityIcon(problem.severity), QString::fromStdString(problem.message).simplified(),
                   placeOf(document_.model(), problem)};
    });
    const auto shapes = document_.analysis().shapes();
    offer_->setVisible(shapes && std::ranges::any_of(shapes->conflicts, [](const Diagnostic& conflict) {
                           return static_cast<bool>(conflict.value);
                       }));
}

void ProblemsPanel::goTo(const Diagnostic& problem) {
    if (document_.model().contains(problem.node)) {
        document_.navigation().goTo(problem.node);
    } else if (document_.model().contains(problem.value)) {
        document_.navigation().goTo(problem.value);
    }
    if (problem.span.line > 0) {
        Q_EMIT sourceRequested(problem.span);
    }
}

} // namespace graphloupe
