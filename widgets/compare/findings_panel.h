#pragma once

#include "widgets/compare/comparison.h"

#include <QTabWidget>

class QLabel;

namespace graphloupe {

class CostPlot;
class ErrorPlot;
class RowList;

/// The list of changes, and those of the paired values and of the ranked layers, each under its plot.
class FindingsPanel : public QTabWidget {
    Q_OBJECT

public:
    explicit FindingsPanel(const Comparison& comparison);

    /// To the next or previous change, or on the page of values to the next or previous pair that diverges, or
    /// layer.
    void step(int direction);
    /// Turns to the ranking if there is one, and else to the values.
    void showResults();
    /// These make it the current row, and emit nothing.
    void markChange(std::size_t change);
    void markPair(std::size_t pair);

Q_SIGNALS:
    void changePicked(const graphloupe::Change& change);
    void pairPicked(const graphloupe::ValuePair& pair);

private:
    void listChanges();
    void listPairs();
    void listLayers();
    void pickLayer(std::size_t layer);
    void pickChange(std::size_t change);
    void pickPair(std::size_t pair);

    const Comparison& comparison_;
    RowList* changes_;
    QLabel* changeDetail_;
    RowList* pairs_;
    QLabel* pairDetail_;
    ErrorPlot* plot_;
    RowList* layers_;
    QLabel* layerDetail_;
    CostPlot* costPlot_;
};

} // namespace graphloupe
