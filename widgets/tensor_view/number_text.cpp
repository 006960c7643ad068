#include "widgets/tensor_view/number_text.h"

#include "core/ir/elements.h"

#include <QLocale>
#include <QStringList>

#include <cmath>

namespace graphloupe {

QString numberText(double number, int digits) {
    if (std::isnan(number)) {
        return "NaN";
    }
    if (std::isinf(number)) {
        return number > 0 ? "Inf" : "-Inf";
    }
    const bool whole = number == std::trunc(number) && std::abs(number) < 1e7;
    return QString::number(number, 'g', whole ? 7 : digits);
}

QString countText(std::int64_t count) {
    return QLocale(QLocale::English).toString(count);
}

QString durationText(double seconds) {
    return seconds >= 1      ? numberText(seconds, seconds < 999 ? 3 : 6) + " s"
           : seconds >= 1e-3 ? QString::number(seconds * 1e3, 'f', seconds < 0.01 ? 2 : 1) + " ms"
                             : QString::number(seconds * 1e6, 'f', 0) + " µs";
}

QString cellText(const Tensor& tensor, std::int64_t index) {
    if (!isFloat(tensor.dtype)) {
        return QString::fromStdString(elementText(tensor, index));
    }
    double number = 0;
    readDoubles(tensor, index, {&number, 1});
    return numberText(number);
}

QString rangeText(const Statistics& statistics) {
    QStringList parts;
    if (statistics.finiteCount > 0 && statistics.nanCount + statistics.infCount == 0) {
        parts << numberText(statistics.min, 4) +
                     (statistics.min == statistics.max ? QString() : " to " + numberText(statistics.max, 4));
    }
    if (statistics.nanCount > 0) {
        parts << countText(statistics.nanCount) + " NaN";
    }
    if (statistics.infCount > 0) {
        parts << countText(statistics.infCount) + " Inf";
    }
    return parts.join(", ");
}

} // namespace graphloupe
