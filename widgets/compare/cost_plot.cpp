#include "widgets/compare/cost_plot.h"

#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <cmath>
#include <numeric>
#include <ranges>

namespace graphloupe {

QString costText(double cost) {
    return numberText(100 * cost, 3) + '%';
}

Overlay costOverlay(const Ranking& ranking, const Model& model, bool ofB) {
    Overlay overlay{.title = QObject::tr("Cost at the outputs"), .combine = Overlay::Combine::Max, .text = costText};
    for (const LayerCost& layer : ranking.layers) {
        if (const NodeId node = model[ofB ? layer.pair.b : layer.pair.a].producer) {
            overlay.values[node] = std::max(overlay.values[node], layer.cost);
        }
    }
    return overlay;
}

CostPlot::CostPlot(const Comparison& comparison) : comparison_(comparison) {
    setAccessibleName(tr("Cost along the run"));
    setFixedHeight(104);
    connect(&comparison, &Comparison::numbersReady, this, &CostPlot::takeRanking);
}

void CostPlot::takeRanking() {
    const std::vector<LayerCost> layers = comparison_.numbers()->ranking.value_or(Ranking()).layers;
    std::vector<std::size_t> alongRun(layers.size());
    std::iota(alongRun.begin(), alongRun.end(), 0);
    std::ranges::stable_sort(alongRun, {}, [&](std::size_t layer) { return layers[layer].pair.inB.time; });
    bars_.resize(layers.size());
    top_ = 0;
    for (std::size_t column = 0; column < layers.size(); ++column) {
        const double cost = layers[alongRun[column]].cost;
        bars_[alongRun[column]] = {column, cost};
        top_ = std::isfinite(cost) ? std::max(top_, cost) : top_;
    }
    setCurrent(SIZE_MAX);
}

void CostPlot::setCurrent(std::size_t layer) {
    current_ = layer;
    update();
}

QRectF CostPlot::plotArea() const {
    return QRectF(rect()).adjusted(64, 12, -14, -12);
}

QRectF CostPlot::barOf(std::size_t layer) const {
    const QRectF area = plotArea();
    const Bar& bar = bars_[layer];
    const double pitch = std::min(area.width() / static_cast<double>(bars_.size()), 40.0);
    const double height = std::max(area.height() * (bar.cost > 0 ? std::min(bar.cost / top_, 1.0) : 0), 1.0);
    return {area.left() + pitch * static_cast<double>(bar.column), area.bottom() - height, std::max(pitch * 0.8, 1.0),
            height};
}

void CostPlot::paintEvent(QPaintEvent* /*event*/) {
    using theme::Color;
    QPainter painter(this);
    painter.fillRect(rect(), theme::color(Color::Panel));
    const QRectF area = plotArea();
    for (const double share : {0.0, 0.5, 1.0}) {
        const double y = area.bottom() - share * area.height();
        painter.setPen(theme::color(Color::Border));
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
        painter.setPen(theme::color(Color::MutedText));
        painter.drawText(QRectF(0, y - 10, area.left() - 8, 20), Qt::AlignRight | Qt::AlignVCenter,
                         costText(share * top_));
    }
    for (std::size_t layer = 0; layer < bars_.size(); ++layer) {
        painter.fillRect(barOf(layer), theme::color(layer == current_ ? Color::Text : Color::Accent));
    }
}

void CostPlot::mousePressEvent(QMouseEvent* event) {
    if (!bars_.empty()) {
        const auto distance = [&](std::size_t layer) {
            return std::abs(barOf(layer).center().x() - event->position().x());
        };
        Q_EMIT picked(std::ranges::min(std::views::iota(std::size_t{0}, bars_.size()), {}, distance));
    }
}

} // namespace graphloupe
