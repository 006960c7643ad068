#include "widgets/summary/summary_panel.h"

#include "core/analysis/cost.h"
#include "core/analysis/graph_titles.h"
#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "widgets/canvas/canvas.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/refresher.h"
#include "widgets/document/document.h"

#include <QGridLayout>
#include <QHeaderView>
#include <QLabel>
#include <QTreeWidget>

namespace graphloupe {
namespace {

/// Sorts by the numbers behind the rounded texts.
class NumberItem : public QTreeWidgetItem {
public:
    void setNumber(int column, double number) {
        setText(column, number > 0 ? displayText(roundedCountText(number)) : QString());
        setData(column, Qt::UserRole, number);
        setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    }

    bool operator<(const QTreeWidgetItem& other) const override {
        const int column = treeWidget()->sortColumn();
        return column == 0 ? text(0) < other.text(0)
                           : data(column, Qt::UserRole).toDouble() < other.data(column, Qt::UserRole).toDouble();
    }
};

} // namespace

struct SummaryPanel::Figures {
    std::size_t nodes = 0;
    Cost total;
    std::vector<OperatorCost> operators;
};

SummaryPanel::SummaryPanel(Document& document, Canvas& canvas, QWidget* parent)
    : QWidget(parent), document_(document), canvas_(canvas), subject_(paragraph({})),
      caveat_(paragraph({}, theme::Look::Muted)), table_(new QTreeWidget) {
    auto* top = new QGridLayout;
    top->setContentsMargins(12, 12, 12, 8);
    top->setVerticalSpacing(2);
    top->addWidget(subject_, 0, 0, 1, 2);
    const QStringList names{tr("Nodes"), tr("Multiply-adds"), tr("Parameters"), tr("Weights")};
    for (int index = 0; index < names.size(); ++index) {
        QLabel* name = paragraph(names[index], theme::Look::Muted);
        name->setContentsMargins(0, 8, 0, 0);
        top->addWidget(name, 1 + index / 2 * 2, index % 2);
        top->addWidget(totals_[index] = paragraph({}, theme::Look::Title), 2 + index / 2 * 2, index % 2);
    }
    top->addWidget(caveat_, 5, 0, 1, 2);

    table_->setAccessibleName(tr("Operators"));
    table_->setHeaderLabels({tr("Operator"), tr("Count"), tr("Params"), tr("MACs")});
    table_->setRootIsDecorated(false);
    table_->setSortingEnabled(true);
    table_->sortByColumn(1, Qt::DescendingOrder);
    table_->header()->setSortIndicatorShown(false);
    table_->header()->setStretchLastSection(false);
    table_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    table_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    QBoxLayout* column = tightColumn(this);
    column->addLayout(top);
    column->addWidget(table_, 1);
    setFocusProxy(table_);
    (new Refresher(this, [this] {
        refresh();
    }))->follow(&document, &Document::shapesChanged, &Document::selectionChanged, &Document::shownGraphChanged);
}

void SummaryPanel::refresh() {
    if (!document_.analysis().shapes()) {
        return;
    }
    const Model& model = document_.model();
    const std::vector<NodeId>& selected = document_.navigation().selection().nodes;
    const GroupId group = canvas_.selectedGroup();
    subject_->setText(group                 ? displayText(canvas_.groups()->pathOf(group))
                      : selected.size() > 1 ? tr("The selection")
                                            : displayText(graphTitle(model, document_.navigation().shownGraph())));
    job_.start(
        [snapshot = document_.snapshot(), shapes = document_.analysis().shapes(),
         nodes =
             group || selected.size() > 1 ? selected : model[document_.navigation().shownGraph()].nodes](Progress&) {
            Figures figures{0, costOf(*snapshot, *shapes, nodes), costByOperator(*snapshot, *shapes, nodes)};
            for (const OperatorCost& one : figures.operators) {
                figures.nodes += one.count;
            }
            return figures;
        },
        [this](const Figures& figures) { showFigures(figures); },
        [this](const QString& message) {
            showFigures({});
            caveat_->setText(message);
        });
}

void SummaryPanel::showFigures(const Figures& figures) {
    const Cost& total = figures.total;
    totals_[0]->setText(QLocale(QLocale::English).toString(static_cast<qulonglong>(figures.nodes)));
    totals_[1]->setText(displayText(roundedCountText(total.multiplyAdds)));
    totals_[2]->setText(displayText(roundedCountText(static_cast<double>(total.parameters))));
    totals_[3]->setText(displayText(byteCountText(total.bytes)));
    QStringList caveats;
    if (total.symbolic) {
        caveats.append(tr("Symbolic dimensions count as 1."));
    }
    if (total.uncounted > 0) {
        caveats.append(tr("Multiply-adds leave out %1 of unknown shape.").arg(counted(total.uncounted, "node")));
    }
    caveat_->setText(caveats.join(' '));

    QList<QTreeWidgetItem*> items;
    for (const OperatorCost& one : figures.operators) {
        auto* item = new NumberItem;
        item->setText(0, displayText(one.op));
        item->setToolTip(0, plainToolTip(item->text(0)));
        item->setNumber(1, static_cast<double>(one.count));
        item->setText(1, QString::number(one.count));
        item->setNumber(2, static_cast<double>(one.cost.parameters));
        item->setNumber(3, one.cost.multiplyAdds);
        items.append(item);
    }
    table_->clear();
    table_->addTopLevelItems(items);
}

} // namespace graphloupe
