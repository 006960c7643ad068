#include "widgets/controls/elided_label.h"

#include "widgets/common/plain_text.h"

#include <QPainter>

namespace graphloupe {

ElidedLabel::ElidedLabel(Qt::TextElideMode mode) : mode_(mode) {
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
}

void ElidedLabel::setText(const QString& text) {
    setAccessibleName(text);
    setToolTip(text.isEmpty() ? QString() : plainToolTip(text));
    update();
}

QSize ElidedLabel::sizeHint() const {
    return {100, fontMetrics().height() + 2};
}

void ElidedLabel::paintEvent(QPaintEvent*) {
    QPainter(this).drawText(rect(), Qt::AlignVCenter | Qt::TextSingleLine,
                            fontMetrics().elidedText(text(), mode_, width()));
}

} // namespace graphloupe
