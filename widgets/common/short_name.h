#pragma once

#include <QFontMetrics>
#include <QString>

namespace graphloupe {

/// Fits a path such as `/encoder/layer.5/attention/self/Softmax` into a width by leaving out whole parts. Its end and
/// the layer's number stay longest, since they tell it from others: `…layer.5/…Softmax`.
QString elideName(const QString& name, const QFontMetrics& metrics, int width);

} // namespace graphloupe
