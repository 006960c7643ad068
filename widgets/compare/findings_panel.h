#pragma once

#include "widgets/compare/comparison.h"

#include <QTabWidget>

class QLabel;

namespace graphloupe {

class ErrorPlot;
class RowList;

/// The list of changes, and the list of paired values under their plot.
class FindingsPanel : public QTabWidget {
    Q_OBJECT

public:
    explicit FindingsPanel(const Comparison& comparison);

    /// To the next or previous change, or on the page of values to the next or previous pair that diverges.
    void step(int direction);
    /// These make it the current row, and emit nothing.
    void markChange(std::size_t change);
    void markPair(std::size_t pair);

Q_SIGNALS:
    void changePicked(const graphloupe::Change& change);
    void pairPicked(const graphloupe::ValuePair& pair);

private:
    void listChanges();
    void listPairs();
    void pickChange(std::size_t change);
    void pickPair(std::size_t pair);

    const Comparison& comparison_;
    RowList* changes_;
    QLabel* changeDetail_;
    RowList* pairs_;
    QLabel* pairDetail_;
    ErrorPlot* plot_;
};

} // namespace graphloupe
