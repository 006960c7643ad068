#pragma once

#include <QPointF>
#include <QStringList>

#include <string>

class QWidget;

/// What a user would see of a widget.
namespace graphloupe::test {

/// The tooltip that is on show, as plain text.
QString toolTip();
/// The one that resting the pointer there brings up at once.
QString toolTipAt(QWidget& widget, QPointF point);
/// Every piece of text that it paints.
QStringList paintedTexts(QWidget& widget);
/// A line for each text in it that is cut off, and each pair of widgets that overlap.
std::string clippedOrOverlapping(const QWidget& top);

} // namespace graphloupe::test
