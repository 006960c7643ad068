#include "widgets/compare/error_plot.h"

#include "widgets/theme/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace graphloupe {
namespace {

using theme::Color;

// From below float32's rounding to an error as large as the value.
constexpr int lowestPower = -9;
constexpr int highestPower = 0;

} // namespace

ErrorPlot::ErrorPlot(const Comparison& comparison) : comparison_(comparison) {
    setAccessibleName(tr("Error along the run"));
    setFixedHeight(104);
    connect(&comparison, &Comparison::numbersReady, this, [this] { setCurrent(SIZE_MAX); });
}

void ErrorPlot::setCurrent(std::size_t pair) {
    current_ = pair;
    update();
}

QRectF ErrorPlot::plotArea() const {
    return QRectF(rect()).adjusted(48, 12, -14, -12);
}

double ErrorPlot::heightOf(double error) const {
    const double power =
        std::isnan(error) ? highestPower : std::clamp<double>(std::log10(error), lowestPower, highestPower);
    return plotArea().bottom() - plotArea().height() * (power - lowestPower) / (highestPower - lowestPower);
}

QPointF ErrorPlot::pointOf(std::size_t pair) const {
    const std::vector<ValuePair>& pairs = comparison_.numbers()->pairs;
    const double along = (static_cast<double>(pair) + 0.5) / static_cast<double>(pairs.size());
    return {plotArea().left() + along * plotArea().width(), heightOf(pairs[pair].error.maxRelative)};
}

void ErrorPlot::paintAxes(QPainter& painter) const {
    const QRectF area = plotArea();
    for (int power = lowestPower; power <= highestPower; power += 3) {
        const double y = heightOf(std::pow(10.0, power));
        painter.setPen(theme::color(Color::Border));
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
        painter.setPen(theme::color(Color::MutedText));
        const QString label = power == lowestPower ? "0" : power == 0 ? "≥ 1" : QStringLiteral("1e%1").arg(power);
        painter.drawText(QRectF(0, y - 10, area.left() - 8, 20), Qt::AlignRight | Qt::AlignVCenter, label);
    }
    // Then each pair has its own allowance.
    if (comparison_.numbers() && comparison_.numbers()->isByPrecision) {
        return;
    }
    const double tolerance = heightOf(comparison_.ranOptions().tolerance.value_or(Tolerance()).relative);
    painter.setPen(QPen(theme::color(Color::Warning), 1, Qt::DashLine));
    painter.drawLine(QPointF(area.left(), tolerance), QPointF(area.right(), tolerance));
}

void ErrorPlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), theme::color(Color::Panel));
    paintAxes(painter);
    if (!comparison_.numbers()) {
        return;
    }
    painter.setRenderHint(QPainter::Antialiasing);
    const std::vector<ValuePair>& pairs = comparison_.numbers()->pairs;
    const double size = pairs.size() < 200 ? 5 : 3;
    QPoint previous;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        // Tens of thousands of pairs share a few hundred pixels.
        if (std::exchange(previous, pointOf(i).toPoint()) != pointOf(i).toPoint()) {
            const Color color = pairs[i].isDoubtful   ? Color::MutedText
                                : pairs[i].diverges() ? Color::Error
                                                      : Color::Accent;
            painter.setPen(
                QPen(theme::color(color), size, Qt::SolidLine, pairs[i].diverges() ? Qt::SquareCap : Qt::RoundCap));
            painter.drawPoint(pointOf(i));
        }
    }
    if (current_ < pairs.size()) {
        painter.setPen(QPen(theme::color(Color::Text), 1.5));
        painter.drawEllipse(pointOf(current_), 6, 6);
    }
}

void ErrorPlot::mousePressEvent(QMouseEvent* event) {
    const std::size_t count = comparison_.numbers() ? comparison_.numbers()->pairs.size() : 0;
    if (count > 0) {
        const auto distance = [&](std::size_t pair) { return QLineF(pointOf(pair), event->position()).length(); };
        Q_EMIT picked(std::ranges::min(std::views::iota(std::size_t{0}, count), {}, distance));
    }
}

} // namespace graphloupe
