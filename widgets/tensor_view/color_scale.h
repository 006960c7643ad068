#pragma once

#include <QColor>

#include <array>

class QPainter;
class QRect;

namespace graphloupe {

/// From numbers to colours: two hues that meet at zero where the range spans it, and otherwise one ramp.
class ColorScale {
public:
    static constexpr QRgb nanColor = 0xffff1fc8;
    static constexpr QRgb infColor = 0xff00f0d0;

    ColorScale(double low = 0, double high = 1);

    /// From 0 to 1 over the range.
    double fraction(double number) const;
    QRgb color(double number) const;
    /// The ramp with its ends labelled, then the colours of NaN and Inf where asked for.
    void paintLegend(QPainter& painter, const QRect& area, bool nan, bool inf) const;

private:
    double low_;
    double high_;
    std::array<QRgb, 256> ramp_{};
};

/// Black or white, whichever reads better on it.
QColor inkOn(QRgb background);

} // namespace graphloupe
