#include "widgets/controls/row_list.h"

#include "widgets/theme/theme.h"

#include <QKeyEvent>
#include <QPainter>
#include <QResizeEvent>

namespace graphloupe {

class RowList::Rows : public QAbstractListModel {
public:
    using QAbstractListModel::QAbstractListModel;

    void reset(std::size_t count, std::function<Row(std::size_t)> rowAt) {
        beginResetModel();
        count_ = static_cast<int>(count);
        rowAt_ = std::move(rowAt);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : count_; }
    QVariant data(const QModelIndex& index, int role) const override {
        return index.isValid() ? rowAt_(static_cast<std::size_t>(index.row())).data(role) : QVariant();
    }

private:
    int count_ = 0;
    std::function<Row(std::size_t)> rowAt_;
};

RowList::RowList(const QString& accessibleName, QWidget* parent) : QListView(parent), rows_(new Rows(this)) {
    setAccessibleName(accessibleName);
    setModel(rows_);
    setItemDelegate(new RowDelegate(this));
    setUniformItemSizes(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(this, &QListView::clicked, this, [this](const QModelIndex& index) { Q_EMIT picked(index.row()); });
    connect(this, &QListView::doubleClicked, this, [this](const QModelIndex& index) { Q_EMIT opened(index.row()); });
}

void RowList::setRows(std::size_t count, std::function<Row(std::size_t)> rowAt) {
    rows_->reset(count, std::move(rowAt));
}

std::size_t RowList::count() const {
    return static_cast<std::size_t>(rows_->rowCount());
}

void RowList::setEmptyText(const QString& text) {
    emptyText_ = text;
    viewport()->update();
}

void RowList::setCurrentRow(std::size_t row) {
    setCurrentIndex(rows_->index(static_cast<int>(row)));
}

void RowList::resizeEvent(QResizeEvent* event) {
    const bool wasInSight = QRect({}, event->oldSize()).intersects(visualRect(currentIndex()));
    QListView::resizeEvent(event);
    if (wasInSight) {
        scrollTo(currentIndex());
    }
}

void RowList::followKeysOf(QWidget* field) {
    field_ = field;
    field->installEventFilter(this);
}

void RowList::paintEvent(QPaintEvent* event) {
    QListView::paintEvent(event);
    if (count() == 0) {
        QPainter painter(viewport());
        painter.setPen(theme::color(theme::Color::MutedText));
        painter.drawText(viewport()->rect().adjusted(14, 14, -14, -14), Qt::AlignTop | Qt::TextWordWrap, emptyText_);
    }
}

void RowList::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        if (count() > 0) {
            setCurrentRow(static_cast<std::size_t>(std::max(currentIndex().row(), 0)));
            Q_EMIT opened(currentIndex().row());
        }
        return;
    }
    const int before = currentIndex().row();
    QListView::keyPressEvent(event);
    if (currentIndex().isValid() && currentIndex().row() != before) {
        Q_EMIT picked(currentIndex().row());
    }
}

bool RowList::eventFilter(QObject* watched, QEvent* event) {
    if (watched == field_ && event->type() == QEvent::KeyPress) {
        auto* key = static_cast<QKeyEvent*>(event);
        const std::array ours{Qt::Key_Up,       Qt::Key_Down,   Qt::Key_PageUp,
                              Qt::Key_PageDown, Qt::Key_Return, Qt::Key_Enter};
        if (std::ranges::find(ours, key->key()) != ours.end()) {
            keyPressEvent(key);
            return true;
        }
    }
    return QListView::eventFilter(watched, event);
}

} // namespace graphloupe
