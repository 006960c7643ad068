#include "widgets/compare/findings_panel.h"

#include "widgets/common/plain_text.h"
#include "widgets/compare/cost_plot.h"
#include "widgets/compare/error_plot.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/row_list.h"
#include "widgets/tensor_view/number_text.h"

#include <QBoxLayout>
#include <QLabel>

#include <cmath>

namespace graphloupe {
namespace {

using theme::Color;

enum FindingsPage : std::uint8_t { ChangesPage, ValuesPage, RankingPage };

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

QString relativeErrorText(const ErrorMeasures& error) {
    return error.comparable && !error.isExact() ? numberText(error.maxRelative, 2) : displayText(errorText(error));
}

Row pairRow(const Comparison& comparison, const ValuePair& pair, const QString& figure) {
    const std::string& inA = comparison.a()[pair.a].name;
    const std::string& inB = comparison.b()[pair.b].name;
    const QIcon icon = pair.diverges()   ? theme::icon("error", Color::Error)
                       : pair.isDoubtful ? theme::icon("warning", Color::MutedText)
                                         : theme::icon("success", Color::Success);
    return {icon, displayText(inA == inB ? inB : inA + "  ↔  " + inB), figure, pair.isDoubtful, true};
}

} // namespace

FindingsPanel::FindingsPanel(const Comparison& comparison)
    : comparison_(comparison), changes_(new RowList(tr("Changes"))), changeDetail_(paragraph({}, theme::Look::Muted)),
      pairs_(new RowList(tr("Paired values"))), pairDetail_(paragraph({}, theme::Look::Muted)),
      plot_(new ErrorPlot(comparison)), layers_(new RowList(tr("Ranked layers"))),
      layerDetail_(paragraph({}, theme::Look::Muted)), costPlot_(new CostPlot(comparison)) {
    setDocumentMode(true);
    addTab(page({changes_}, changeDetail_), tr("Changes"));
    addTab(page({plot_, pairs_}, pairDetail_), tr("Values"));
    addTab(page({costPlot_, layers_}, layerDetail_), tr("Ranking"));
    setTabVisible(RankingPage, false);
    layers_->setEmptyText(tr("No layer makes an error of its own."));
    pairs_->setEmptyText(tr("Run both models to compare their values."));
    connect(&comparison, &Comparison::structureReady, this, &FindingsPanel::listChanges);
    connect(&comparison, &Comparison::numbersReady, this, &FindingsPanel::listPairs);
    connect(changes_, &RowList::picked, this, &FindingsPanel::pickChange);
    connect(pairs_, &RowList::picked, this, &FindingsPanel::pickPair);
    connect(plot_, &ErrorPlot::picked, this, &FindingsPanel::pickPair);
    connect(layers_, &RowList::picked, this, &FindingsPanel::pickLayer);
    connect(costPlot_, &CostPlot::picked, this, &FindingsPanel::pickLayer);
}

void FindingsPanel::listChanges() {
    const std::vector<Change>& changes = comparison_.changes();
    changes_->setEmptyText(tr("The two graphs are the same, except for names and order."));
    changes_->setRows(changes.size(), [&changes](std::size_t row) { return changeRow(changes[row]); });
    const auto count = [&](Change::Kind kind) { return countText(std::ranges::count(changes, kind, &Change::kind)); };
    changeDetail_->setText(
        tr("%1 added, %2 removed, %3 changed")
            .arg(count(Change::Kind::Added), count(Change::Kind::Removed), count(Change::Kind::Changed)));
    setTabText(ChangesPage, tr("Changes (%1)").arg(countText(std::ssize(changes))));
}

void FindingsPanel::listPairs() {
    const NumericComparison& numbers = *comparison_.numbers();
    pairs_->setRows(numbers.pairs.size(), [this](std::size_t row) {
        const ValuePair& pair = comparison_.numbers()->pairs[row];
        return pairRow(comparison_, pair, relativeErrorText(pair.error));
    });
    pairDetail_->clear();
    setTabText(ValuesPage, tr("Values (%1 paired; unpaired: %2 in A, %3 in B)")
                               .arg(numbers.pairs.size())
                               .arg(numbers.a.unpairedValues)
                               .arg(numbers.b.unpairedValues));
    listLayers();
    showResults();
}

void FindingsPanel::showResults() {
    setCurrentIndex(comparison_.numbers()->ranking ? RankingPage : ValuesPage);
}

void FindingsPanel::listLayers() {
    const std::optional<Ranking>& ranking = comparison_.numbers()->ranking;
    setTabVisible(RankingPage, ranking.has_value());
    layers_->setRows(ranking ? ranking->layers.size() : 0, [this](std::size_t row) {
        const LayerCost& layer = comparison_.numbers()->ranking.value().layers[row];
        return pairRow(comparison_, layer.pair, costText(layer.cost));
    });
    QString detail = tr("The output error that each layer causes by itself, relative to the norm of the outputs.");
    if (ranking && ranking->unranked > 0) {
        detail += ' ' + tr("%1 layers with smaller errors of their own were not ranked.").arg(ranking->unranked);
    }
    layerDetail_->setText(detail);
}

void FindingsPanel::pickLayer(std::size_t layer) {
    layers_->setCurrentRow(layer);
    costPlot_->setCurrent(layer);
    Q_EMIT pairPicked(comparison_.numbers()->ranking.value().layers[layer].pair);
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
    QStringList parts{tr("Paired by %1%2: %3")
                          .arg(displayText(evidenceName(pair.evidence)), pair.isDoubtful ? tr(", doubtfully") : "",
                               displayText(errorText(pair.error)))};
    if (!std::isnan(pair.allowance)) {
        parts << tr("its own error %1, of %2 allowed").arg(numberText(pair.ownError, 2), numberText(pair.allowance, 2));
    }
    parts << displayText(comparison_.report().occasionOf(pair)) << displayText(faultText(pair.fault));
    parts.removeAll(QString());
    pairDetail_->setText(parts.join("; "));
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
    const RowList& list = *std::array{changes_, pairs_, layers_}.at(currentIndex());
    const auto count = static_cast<int>(list.count());
    int row = list.currentIndex().isValid() ? list.currentIndex().row() : direction > 0 ? -1 : 0;
    for (int tried = 0; tried < count; ++tried) {
        row = (row + direction + count) % count;
        if (currentIndex() != ValuesPage) {
            return currentIndex() == ChangesPage ? pickChange(row) : pickLayer(row);
        }
        if (comparison_.numbers()->pairs[row].diverges()) {
            return pickPair(row);
        }
    }
}

} // namespace graphloupe
