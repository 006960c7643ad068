#include "widgets/common/value_tip.h"

#include "widgets/common/plain_text.h"

#include <QHelpEvent>
#include <QToolTip>
#include <QWidget>

namespace graphloupe {

void showValueTip(QWidget& owner, const QHelpEvent& help, ValueId value, const PeekValue& peek,
                  const std::function<QString(const Type&)>& describe) {
    const auto show = [&owner, position = help.globalPos(), area = QRect(help.pos() - QPoint(6, 6), QSize(12, 12))](
                          const QString& text) { QToolTip::showText(position, plainToolTip(text), &owner, area); };
    const QString first = describe({});
    show(first);
    if (value && peek) {
        peek(value, &owner, [=](const Type& type, const QString& content) {
            if (QToolTip::text() == plainToolTip(first)) {
                show(describe(type) + '\n' + content);
            }
        });
    }
}

} // namespace graphloupe
