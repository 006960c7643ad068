#include "widgets/compare/findings_panel.h"

#include "widgets/common/plain_text.h"
#include "widgets/compare/error_plot.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/row_list.h"
#include "widgets/tensor_view/number_text.h"

#include <QBoxLayout>
#include <QLabel>

namespace graphloupe {
namespace {

using theme::Color;

QWidget* page(const QList<QWidget*>& parts, QLabel* detail) {
    auto* frame = new QFrame;
    theme::setLook(frame, theme::Look::Panel);
    QBoxLayout* column = tightColumn(frame);
    for (QWidget* part : parts) {
        column->addWidget(part, part == parts.back() ? 1 : 0);
    }
    detail->setContentsMargins(10, 6, 10, 6);
    column->addWidget(detail);
    return frame;
}

Row changeRow(const Change& change) {
    const QIcon icon = change.kind == Change::Kind::Added     ? theme::icon("add", Color::Success)
                       : change.kind == Change::Kind::Removed ? theme::icon("delete", Color::Error)
                                                              : theme::icon("edit", Color::Warning);
    return {icon, displayText(fmt::format("{} — {}", change.label, change.what)), displayText(change.op)};
}

Row pairRow(const Comparison& comparison, const ValuePair& pair) {
    const std::string& inA = comparison.a()[pair.a].name;
    const std::string& inB = comparison.b()[pair.b].name;
    const QIcon icon = pair.diverges()   ? theme::icon("error", Color::Error)
                       : pair.isDoubtful ? theme::icon("warning", Color::MutedText)
                                         : theme::icon("success", Color::Success);
    const QString error = pair.error.comparable && !pair.error.isExact() ? numberText(pair.error.maxRelative, 2)
                                                                         : displayText(errorText(pair.error));
    return {icon, displayText(inA == inB ? inB : inA + "  ↔  " + inB), error, pair.isDoubtful, Qt::ElideMiddle};
}

} // namespace

FindingsPanel::FindingsPanel(const Comparison& comparison)
    : comparison_(comparison), changes_(new RowList(tr("Changes"))), changeDetail_(paragraph({}, theme::Look::Muted)),
      pairs_(new RowList(tr("Paired values"))), pairDetail_(paragraph({}, theme::Look::Muted)),
      plot_(new ErrorPlot(comparison)) {
    setDocumentMode(true);
    addTab(page({changes_}, changeDetail_), tr("Changes"));
    addTab(page({plot_, pairs_}, pairDetail_), tr("Values"));
    pairs_->setEmptyText(tr("Run both models to compare their values."));
    connect(&comparison, &Comparison::structureReady, this, &FindingsPanel::listChanges);
    connect(&comparison, &Comparison::numbersReady, this, &FindingsPanel::listPairs);
    connect(changes_, &RowList::picked, this, &FindingsPanel::pickChange);
    connect(pairs_, &RowList::picked, this, &FindingsPanel::pickPair);
    connect(plot_, &ErrorPlot::picked, this, &FindingsPanel::pickPair);
}

void FindingsPanel::listChanges() {
    const std::vector<Change>& changes = comparison_.changes();
    changes_->setEmptyText(tr("The two graphs are the same, names and order aside."));
    changes_->setRows(changes.size(), [&changes](std::size_t row) { return changeRow(changes[row]); });
    const auto count = [&](Change::Kind kind) { return countText(std::ranges::count(changes, kind, &Change::kind)); };
    changeDetail_->setText(
        tr("%1 added, %2 removed, %3 changed")
            .arg(count(Change::Kind::Added), count(Change::Kind::Removed), count(Change::Kind::Changed)));
    setTabText(0, tr("Changes (%1)").arg(countText(std::ssize(changes))));
}

void FindingsPanel::listPairs() {
    const NumericComparison& numbers = *comparison_.numbers();
    pairs_->setRows(numbers.pairs.size(),
                    [this](std::size_t row) { return pairRow(comparison_, comparison_.numbers()->pairs[row]); });
    pairDetail_->clear();
    setTabText(1, tr("Values (%1 paired; without a partner: %2 in A, %3 in B)")
                      .arg(numbers.pairs.size())
                      .arg(numbers.a.unpairedValues)
                      .arg(numbers.b.unpairedValues));
    setCurrentIndex(1);
}

void FindingsPanel::markChange(std::size_t change) {
    changes_->setCurrentRow(change);
    changeDetail_->setText(displayText(comparison_.changes()[change].what));
}

void FindingsPanel::markPair(std::size_t index) {
    const ValuePair& pair = comparison_.numbers()->pairs[index];
    pairs_->setCurrentRow(index);
    pairs_->scrollTo(pairs_->model()->index(static_cast<int>(std::min(index + 1, pairs_->count() - 1)), 0));
    plot_->setCurrent(index);
    pairDetail_->setText(tr("Paired by %1%2: %3")
                             .arg(displayText(evidenceName(pair.evidence)), pair.isDoubtful ? tr(", doubtfully") : "",
                                  displayText(errorText(pair.error))));
}

void FindingsPanel::pickChange(std::size_t change) {
    markChange(change);
    Q_EMIT changePicked(comparison_.changes()[change]);
}

void FindingsPanel::pickPair(std::size_t pair) {
    markPair(pair);
    Q_EMIT pairPicked(comparison_.numbers()->pairs[pair]);
}

void FindingsPanel::step(int direction) {
    const bool onPairs = currentIndex() == 1;
    const RowList& list = onPairs ? *pairs_ : *changes_;
    const auto count = static_cast<int>(list.count());
    int row = list.currentIndex().isValid() ? list.currentIndex().row() : direction > 0 ? -1 : 0;
    for (int tried = 0; tried < count; ++tried) {
        row = (row + direction + count) % count;
        if (!onPairs) {
            return pickChange(row);
        }
        if (comparison_.numbers()->pairs[row].diverges()) {
            return pickPair(row);
        }
    }
}

} // namespace graphloupe
