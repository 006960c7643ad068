#pragma once

#include <QIcon>
#include <QStyledItemDelegate>

namespace graphloupe {

/// One line of a list: an icon, a text, and a muted detail at the right. Neither text is ever taken for markup.
struct Row {
    QIcon icon;
    QString text;
    QString detail;
    bool muted = false;
    /// A name is shortened by its parts, and a sentence at its end.
    bool isName = false;

    void paint(QPainter& painter, QRect rect, const QColor& textColor) const;
    QString plainText() const;
    /// For the `data` of an item model that RowDelegate shows.
    QVariant data(int role) const;
};

int rowHeight(const QFontMetrics& metrics);

class RowDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

} // namespace graphloupe
