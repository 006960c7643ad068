#pragma once

#include "core/ir/ids.h"
#include "core/ir/type.h"

#include <QString>

#include <functional>

class QHelpEvent;
class QObject;
class QWidget;

namespace graphloupe {

/// Asks the run what a value holds. No answer comes where there is nothing to tell, or once `context` is destroyed.
using PeekValue = std::function<void(ValueId value, QObject* context,
                                     std::function<void(const Type& type, const QString& content)> done)>;

/// Shows a tooltip at once, and adds the value's content when that arrives. `describe` is given its real type, or an
/// unknown one. `peek` may be null.
void showValueTip(QWidget& owner, const QHelpEvent& help, ValueId value, const PeekValue& peek,
                  const std::function<QString(const Type&)>& describe);

} // namespace graphloupe
