#pragma once

#include "widgets/common/job.h"

#include <QWidget>

class QLabel;
class QTreeWidget;

namespace graphloupe {

class Canvas;
class Document;

/// Operator counts, parameters, bytes and multiply-adds of the selected group or nodes, or else of the graph shown.
class SummaryPanel : public QWidget {
    Q_OBJECT

public:
    SummaryPanel(Document& document, Canvas& canvas, QWidget* parent = nullptr);

private:
    struct Figures;
    void refresh();
    void showFigures(const Figures& figures);

    Document& document_;
    Canvas& canvas_;
    QLabel* subject_;
    std::array<QLabel*, 4> totals_{};
    QLabel* caveat_;
    QTreeWidget* table_;
    Job job_;
};

} // namespace graphloupe
