#include "widgets/editing/history_panel.h"

#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/refresher.h"
#include "widgets/controls/row_list.h"
#include "widgets/editing/prompts.h"

#include <QPushButton>
#include <QVBoxLayout>

namespace graphloupe {

HistoryPanel::HistoryPanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), list_(new RowList(tr("History"))),
      save_(new QPushButton(tr("Save as Edit Script…"))) {
    list_->setEmptyText(tr("Your edits appear here. Click one to return to it, or save them all as a script to replay "
                           "on the next export."));
    auto* footer = new QVBoxLayout;
    footer->setContentsMargins(10, 10, 10, 10);
    footer->addWidget(save_);
    QBoxLayout* column = tightColumn(this);
    column->addWidget(list_, 1);
    column->addLayout(footer);
    setFocusProxy(list_);

    connect(list_, &RowList::picked, &document, &Document::goToStep);
    connect(save_, &QPushButton::clicked, this, [this] { prompts::saveEditScript(document_, this); });
    (new Refresher(this, [this] { refresh(); }))->follow(&document, &Document::stateChanged);
}

void HistoryPanel::refresh() {
    const History& history = document_.history();
    std::vector<Row> rows;
    const auto addRow = [&](const char* icon, const QString& text, const Snapshot& state) {
        const bool saved = state == document_.storage().saved() && !document_.storage().path().empty();
        rows.push_back({theme::icon(icon, theme::Color::MutedText), text, saved ? tr("on disk") : QString(),
                        rows.size() > history.position()});
    };
    if (!history.steps().empty()) {
        addRow("file", tr("As opened"), history.original());
    }
    for (const History::Step& step : history.steps()) {
        addRow("edit", displayText(step.description), step.result);
    }
    list_->setRows(rows.size(), [rows](std::size_t row) { return rows[row]; });
    list_->setCurrentRow(history.position());
    save_->setEnabled(history.canUndo());
}

} // namespace graphloupe
