#include "widgets/controls/elided_label.h"

#include "widgets/common/plain_text.h"
#include "widgets/common/short_name.h"

#include <QPainter>

namespace graphloupe {

ElidedLabel::ElidedLabel(Kind kind) : kind_(kind) {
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
                            kind_ == Kind::Name ? elideName(text(), fontMetrics(), width())
                                                : fontMetrics().elidedText(text(), Qt::ElideRight, width()));
}

} // namespace graphloupe
