#include "widgets/outline/outline.h"

#include "widgets/canvas/canvas.h"
#include "widgets/controls/refresher.h"
#include "widgets/document/document.h"
#include "widgets/outline/outline_model.h"

#include <QKeyEvent>
#include <QScopedValueRollback>
#include <QScrollBar>

namespace graphloupe {

Outline::Outline(Document& document, Canvas& canvas, QWidget* parent)
    : QTreeView(parent), document_(document), canvas_(canvas), model_(new OutlineModel(document, this)) {
    setAccessibleName(tr("Outline"));
    setModel(model_);
    setItemDelegate(new RowDelegate(this));
    setHeaderHidden(true);
    setUniformRowHeights(true);
    setIndentation(14);
    setViewportMargins(4, 4, 0, 0);

    connect(this, &QTreeView::clicked, this, [this](const QModelIndex& index) { pick(index, true); });
    connect(this, &QTreeView::expanded, this, [this](const QModelIndex& index) { open_.insert(model_->keyOf(index)); });
    connect(this, &QTreeView::collapsed, this,
            [this](const QModelIndex& index) { open_.remove(model_->keyOf(index)); });
    connect(&document, &Document::selectionChanged, this, &Outline::followSelection);
    connect(&document, &Document::shapesChanged, viewport(), qOverload<>(&QWidget::update));
    connect(&document, &Document::modelReplaced, this, [this] { model_->reset(nullptr, groups_ = nullptr); });
    (new Refresher(this, [this] { rebuild(); }))->follow(&canvas, &Canvas::groupsChanged, &Canvas::pictureComplete);
}

bool Outline::isCurrent() const {
    return groups_ && groups_ == canvas_.groups();
}

void Outline::rebuild() {
    // While the canvas lags, its groups are those of another model than its own.
    if (isCurrent() || canvas_.isBusy()) {
        return;
    }
    const int scrolled = verticalScrollBar()->value();
    groups_ = canvas_.groups();
    model_->reset(canvas_.model(), groups_);
    reopen();
    doItemsLayout();
    verticalScrollBar()->setValue(scrolled);
    followSelection();
}

void Outline::reopen() {
    for (QModelIndexList pending{QModelIndex()}; !pending.empty();) {
        const QModelIndex parent = pending.takeLast();
        int groupCount = 0;
        for (int row = 0; row < model_->rowCount(parent); ++row) {
            groupCount += model_->elementAt(model_->index(row, 0, parent)).group ? 1 : 0;
        }
        for (int row = 0; row < model_->rowCount(parent); ++row) {
            const QModelIndex index = model_->index(row, 0, parent);
            const QString key = model_->keyOf(index);
            const bool onlyWayDown = groupCount == 1 && model_->elementAt(index).group;
            if (!key.isEmpty() && (open_.contains(key) || onlyWayDown)) {
                expand(index);
                pending.append(index);
            }
        }
    }
}

void Outline::followSelection() {
    if (picking_ || !isCurrent()) {
        return;
    }
    const NodeId node = document_.navigation().selection().node();
    const GroupId group = canvas_.selectedGroup();
    const QModelIndex index = group ? model_->indexOf(group) : node ? model_->indexOf(node) : QModelIndex();
    if (index.isValid()) {
        setCurrentIndex(index);
        scrollTo(index);
    } else {
        clearSelection();
    }
}

void Outline::pick(const QModelIndex& index, bool enterGraphs) {
    const QScopedValueRollback picking(picking_, true);
    const OutlineModel::Element element = model_->elementAt(index);
    if (element.node) {
        document_.navigation().goTo(element.node);
    } else if (element.value) {
        document_.navigation().goTo(element.value);
    } else if (element.graph && enterGraphs) {
        document_.navigation().goTo(element.graph);
    } else if (element.group && index.isValid() && isCurrent()) {
        canvas_.reveal(element.group);
        canvas_.selectGroup(element.group);
    }
}

void Outline::keyPressEvent(QKeyEvent* event) {
    const QModelIndex before = currentIndex();
    QTreeView::keyPressEvent(event);
    const bool enter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    if (enter || currentIndex() != before) {
        pick(currentIndex(), enter);
    }
}

} // namespace graphloupe
