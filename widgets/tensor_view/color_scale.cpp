#include "widgets/tensor_view/color_scale.h"

#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

#include <QPainter>

#include <cmath>

namespace graphloupe {
namespace {

using Stops = std::array<QRgb, 5>;
// Blue against orange can be told apart with any colour vision, and each arm runs steadily in lightness.
constexpr Stops signedOnLight{0x173f8f, 0x6f9fdd, 0xf4f4f2, 0xeda45a, 0x9c3a06};
constexpr Stops signedOnDark{0x9cc4ff, 0x3568bd, 0x23262d, 0xb5621b, 0xffc785};
constexpr Stops ramp{0x0f1438, 0x27499b, 0x7d849b, 0xe0a24f, 0xfff3b8};

QRgb blend(const Stops& stops, double fraction) {
    const int segment = std::min(static_cast<int>(fraction * 4), 3);
    const auto mix = [&](int (*channel)(QRgb)) {
        return qRound(std::lerp(channel(stops[segment]), channel(stops[segment + 1]), fraction * 4 - segment));
    };
    return qRgb(mix(qRed), mix(qGreen), mix(qBlue));
}

} // namespace

ColorScale::ColorScale(double low, double high) : low_(low), high_(high) {
    const bool isSigned = low < 0 && high > 0;
    for (std::size_t i = 0; i < ramp_.size(); ++i) {
        const double along = static_cast<double>(i) / 255;
        // Both arms have the same scale, so that equal magnitudes look equally strong.
        ramp_[i] = isSigned ? blend(theme::isDark() ? signedOnDark : signedOnLight,
                                    0.5 + std::lerp(low, high, along) / std::max(-low, high) / 2)
                            : blend(ramp, along);
    }
}

double ColorScale::fraction(double number) const {
    const double halfRange = high_ / 2 - low_ / 2;
    return halfRange > 0 ? std::clamp((number / 2 - low_ / 2) / halfRange, 0.0, 1.0) : number != 0 ? 1 : 0;
}

QRgb ColorScale::color(double number) const {
    return std::isnan(number) ? nanColor : std::isinf(number) ? infColor : ramp_[qRound(fraction(number) * 255)];
}

void ColorScale::paintLegend(QPainter& painter, const QRect& area, bool nan, bool inf) const {
    constexpr int gap = 6;
    QRect rest = area;
    painter.setPen(theme::color(theme::Color::MutedText));
    const auto label = [&](const QString& text, Qt::Alignment side) {
        painter.drawText(rest, side | Qt::AlignVCenter, text);
        const int width = painter.fontMetrics().horizontalAdvance(text) + gap;
        side == Qt::AlignLeft ? rest.setLeft(rest.left() + width) : rest.setRight(rest.right() - width);
    };
    const auto swatch = [&](const QString& text, QRgb fill) {
        label(text, Qt::AlignRight);
        painter.fillRect(rest.right() - 9, rest.center().y() - 4, 10, 10, QColor(fill));
        rest.setRight(rest.right() - 10 - 2 * gap);
    };
    if (inf) {
        swatch("Inf", infColor);
    }
    if (nan) {
        swatch("NaN", nanColor);
    }
    if (std::isnan(low_)) {
        return;
    }
    label(numberText(low_, 3), Qt::AlignLeft);
    label(numberText(high_, 3), Qt::AlignRight);
    for (int x = 0; x < rest.width(); ++x) {
        painter.fillRect(rest.left() + x, rest.center().y() - 4, 1, 10,
                         QColor(color(std::lerp(low_, high_, static_cast<double>(x) / rest.width()))));
    }
}

QColor inkOn(QRgb background) {
    return qGray(background) > 128 ? Qt::black : Qt::white;
}

} // namespace graphloupe
