#include "widgets/weights/weight_browser.h"

#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/tensor_view/tensor_view.h"
#include "widgets/weights/weight_tree_model.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QTreeView>

namespace graphloupe {

WeightBrowser::WeightBrowser(WeightFile file, QWidget* parent)
    : QSplitter(parent), file_(std::make_shared<const WeightFile>(std::move(file))),
      model_(new WeightTreeModel(file_, this)), field_(searchField(tr("Filter by name, dtype or shape"))),
      totals_(paragraph({}, theme::Look::Muted)), tree_(new QTreeView), tensor_(new TensorView) {
    tree_->setAccessibleName(tr("Tensors"));
    tree_->setModel(model_);
    tree_->setItemDelegate(new RowDelegate(this));
    tree_->setHeaderHidden(true);
    tree_->setUniformRowHeights(true);
    tree_->setIndentation(14);
    field_->setClearButtonEnabled(true);
    field_->installEventFilter(this);

    auto* top = new QVBoxLayout;
    top->setContentsMargins(10, 10, 10, 6);
    top->setSpacing(6);
    top->addWidget(field_);
    top->addWidget(totals_);
    auto* side = new QWidget;
    QBoxLayout* column = tightColumn(side);
    column->addLayout(top);
    column->addWidget(tree_, 1);
    addWidget(side);
    addWidget(tensor_);
    setHandleWidth(1);
    setChildrenCollapsible(false);
    setStretchFactor(1, 1);
    setSizes({440, 1000});
    setFocusProxy(tree_);

    connect(field_, &QLineEdit::textChanged, this, &WeightBrowser::filter);
    connect(tree_->selectionModel(), &QItemSelectionModel::currentChanged, this, &WeightBrowser::showBranch);
    connect(tensor_, &TensorView::notice, this, &WeightBrowser::notice);
    filter();
}

void WeightBrowser::startFiltering() {
    field_->setFocus();
    field_->selectAll();
}

bool WeightBrowser::isBusy() const {
    return filtering_.isRunning() || tensor_->isBusy();
}

bool WeightBrowser::eventFilter(QObject* watched, QEvent* event) {
    const int key = watched == field_ && event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key == Qt::Key_Up || key == Qt::Key_Down) {
        return QCoreApplication::sendEvent(tree_, event);
    }
    if (key == Qt::Key_Escape) {
        field_->clear();
    }
    if (key == Qt::Key_Escape || key == Qt::Key_Return || key == Qt::Key_Enter) {
        tree_->setFocus();
        return true;
    }
    return QSplitter::eventFilter(watched, event);
}

void WeightBrowser::filter() {
    filtering_.start(
        [file = file_, words = field_->text().toStdString()](Progress&) { return WeightTree(file->entries, words); },
        [this](WeightTree tree) {
            model_->setTree(std::move(tree));
            totals_->setText(displayText(totalsText(model_->branchAt({}))));
            revealChoice();
        },
        [this](const QString& message) { totals_->setText(message); });
}

void WeightBrowser::revealChoice() {
    const std::vector<WeightTree::Branch>& branches = model_->tree().branches;
    // A small file shows whole. Unfolding takes time, so only a filter that leaves few rows unfolds a large one.
    if (branches.size() <= (field_->text().isEmpty() ? 40U : 5000U)) {
        tree_->expandAll();
    }
    const auto firstThat = [&](const auto& fits) { return std::ranges::find_if(branches, fits) - branches.begin(); };
    for (const std::ptrdiff_t index :
         {firstThat([&](const WeightTree::Branch& branch) { return chosen_ && branch.entry == chosen_; }),
          firstThat([](const WeightTree::Branch& branch) { return branch.entry && branch.tensors > 0; }),
          firstThat([](const WeightTree::Branch& branch) { return branch.entry.has_value(); })}) {
        if (index < std::ssize(branches)) {
            tree_->setCurrentIndex(model_->indexOf(index));
            tree_->scrollTo(model_->indexOf(index));
            return;
        }
    }
    tensor_->showMessage({}, file_->entries.empty() ? tr("This file holds nothing.") : tr("Nothing matches."));
}

void WeightBrowser::showBranch(const QModelIndex& index) {
    if (!index.isValid()) {
        return;
    }
    const WeightTree::Branch& branch = model_->branchAt(index);
    if (branch.entry) {
        chosen_ = branch.entry;
        tensor_->setSource(localSource(file_->entries[*branch.entry].value), displayText(branch.path));
    } else {
        tensor_->showMessage(displayText(branch.path), displayText(totalsText(branch)));
    }
}

} // namespace graphloupe
