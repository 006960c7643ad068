#include "widgets/controls/flow_layout.h"

#include <QWidget>

#include <algorithm>

namespace graphloupe {

FlowLayout::FlowLayout(QWidget* owner, QSize gaps) : QLayout(owner), gaps_(gaps) {
    setContentsMargins({});
}

QLayoutItem* FlowLayout::takeAt(int index) {
    if (index >= count()) {
        return nullptr;
    }
    QLayoutItem* item = items_[index].release();
    items_.erase(items_.begin() + index);
    return item;
}

QSize FlowLayout::minimumSize() const {
    QSize largest(0, 0);
    for (const auto& item : items_) {
        largest = largest.expandedTo(item->sizeHint());
    }
    return largest.grownBy(contentsMargins());
}

std::vector<QRect> FlowLayout::places(int width) const {
    const QRect area = QRect(0, 0, width, QWIDGETSIZE_MAX).marginsRemoved(contentsMargins());
    std::vector<QRect> rects;
    QPoint next = area.topLeft();
    int bottom = area.top();
    for (const auto& item : items_) {
        if (next.x() > area.left() && next.x() + item->sizeHint().width() > area.right() + 1) {
            next = {area.left(), bottom + gaps_.height()};
        }
        const QRect& rect = rects.emplace_back(next, item->sizeHint());
        bottom = std::max(bottom, rect.bottom() + 1);
        next.rx() += rect.isEmpty() ? 0 : rect.width() + gaps_.width();
    }
    return rects;
}

int FlowLayout::heightForWidth(int width) const {
    int bottom = 0;
    for (const QRect& place : places(width)) {
        bottom = std::max(bottom, place.bottom() + 1);
    }
    return bottom + contentsMargins().bottom();
}

void FlowLayout::setGeometry(const QRect& rect) {
    QLayout::setGeometry(rect);
    const std::vector<QRect> rects = places(rect.width());
    for (std::size_t index = 0; index < rects.size(); ++index) {
        items_[index]->setGeometry(rects[index].translated(rect.topLeft()));
    }
}

} // namespace graphloupe
