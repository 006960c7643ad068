#include "widgets/controls/row.h"

#include "widgets/common/plain_text.h"
#include "widgets/common/short_name.h"
#include "widgets/theme/theme.h"

#include <QPainter>
#include <QTreeView>

namespace graphloupe {
namespace {

constexpr int iconSize = 16;
constexpr int gap = 6;

} // namespace

void Row::paint(QPainter& painter, QRect rect, const QColor& textColor) const {
    if (!icon.isNull()) {
        icon.paint(&painter, QRect(rect.left(), rect.top() + (rect.height() - iconSize) / 2, iconSize, iconSize));
        rect.setLeft(rect.left() + iconSize + gap);
    }
    const QFontMetrics metrics = painter.fontMetrics();
    const int spare = rect.width() - metrics.horizontalAdvance(text) - 2 * gap;
    const int wanted = detail.isEmpty() ? 0 : metrics.horizontalAdvance(detail) + 1;
    const int room = std::max(spare, rect.width() * 2 / 5);
    // Beside a name, half a shape or operator says nothing, and the name can use the room.
    const int detailWidth = wanted <= room ? wanted : isName ? 0 : room;
    painter.setPen(theme::color(theme::Color::MutedText));
    painter.drawText(rect, Qt::AlignRight | Qt::AlignVCenter, metrics.elidedText(detail, Qt::ElideMiddle, detailWidth));
    if (!muted) {
        painter.setPen(textColor);
    }
    const int textWidth = rect.width() - (detailWidth > 0 ? detailWidth + gap : 0);
    painter.drawText(rect, Qt::AlignLeft | Qt::AlignVCenter,
                     isName ? elideName(text, metrics, textWidth)
                            : metrics.elidedText(text, Qt::ElideRight, textWidth));
}

QString Row::plainText() const {
    return detail.isEmpty() ? text : text + '\n' + detail;
}

QVariant Row::data(int role) const {
    switch (role) {
    case Qt::DisplayRole: return text;
    case Qt::ToolTipRole: return plainToolTip(plainText());
    case Qt::AccessibleTextRole: return plainText();
    case Qt::UserRole: return QVariant::fromValue(*this);
    default: return {};
    }
}

int rowHeight(const QFontMetrics& metrics) {
    return std::max(metrics.height(), iconSize) + 8;
}

void RowDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    painter->save();
    if (option.state & (QStyle::State_Selected | QStyle::State_MouseOver)) {
        const bool selected = option.state.testFlag(QStyle::State_Selected);
        painter->fillRect(option.rect, theme::color(selected ? theme::Color::Selection : theme::Color::Hover));
    }
    const int indent = qobject_cast<const QTreeView*>(option.widget) ? 1 : 10;
    index.data(Qt::UserRole)
        .value<Row>()
        .paint(*painter, option.rect.adjusted(indent, 0, -8, 0), theme::color(theme::Color::Text));
    painter->restore();
}

QSize RowDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex&) const {
    return {100, rowHeight(option.fontMetrics)};
}

} // namespace graphloupe
