#include "widgets/tensor_view/histogram_page.h"

#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

#include <QCheckBox>
#include <QMouseEvent>
#include <QPainter>
#include <QVBoxLayout>

#include <cmath>

namespace graphloupe {

HistogramPage::HistogramPage() : logarithmic_(new QCheckBox(tr("Logarithmic counts"))) {
    setAccessibleName(tr("Histogram"));
    setMouseTracking(true);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 0, 8, 0);
    layout->addStretch();
    layout->addWidget(logarithmic_);
    connect(logarithmic_, &QCheckBox::toggled, this, qOverload<>(&QWidget::update));
}

void HistogramPage::refresh(bool) {
    showRange(subject_.statistics.min, subject_.statistics.max);
}

void HistogramPage::showRange(double low, double high) {
    constexpr int binLimit = 64;
    const bool whole = !isFloat(subject_.dtype) && !isComplex(subject_.dtype);
    discrete_ = low == high || (whole && high - low < binLimit);
    low_ = whole && discrete_ ? std::ceil(low) : low;
    high_ = whole && discrete_ ? std::floor(high) : high;
    bins_.clear();
    hovered_ = pressed_ = -1;
    update();
    if (subject_.statistics.finiteCount == 0) {
        return;
    }
    TensorQuery query = subject_.query(TensorQuery::Kind::Histogram);
    query.count = discrete_ ? std::llround(high_ - low_) + 1 : binLimit;
    query.low = low_;
    query.high = high_;
    channel_.cancel();
    channel_.ask(subject_.source, query, [this](const TensorAnswer& answer) {
        bins_ = answer.numbers;
        update();
    });
}

QRectF HistogramPage::plot() const {
    const int line = fontMetrics().height() + 6;
    return rect().adjusted(8, line + 2, -8, -line - logarithmic_->height());
}

int HistogramPage::binAt(double x) const {
    const int count = static_cast<int>(bins_.size());
    return std::clamp(qFloor((x - plot().left()) / plot().width() * count), 0, count - 1);
}

double HistogramPage::edge(int bin) const {
    return discrete_ ? std::min(low_ + bin, high_) : std::lerp(low_, high_, bin / static_cast<double>(bins_.size()));
}

QString HistogramPage::binText(int bin) const {
    const double share = 100.0 * static_cast<double>(bins_[bin]) / static_cast<double>(subject_.statistics.count);
    const QString range = numberText(edge(bin), 4) + (discrete_ ? QString() : " … " + numberText(edge(bin + 1), 4));
    return QStringLiteral("%1: %2 (%3%)").arg(range, countText(bins_[bin]), numberText(share, 3));
}

void HistogramPage::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setOpacity(isEnabled() ? 1 : 0.35);
    painter.setPen(theme::color(theme::Color::MutedText));
    if (bins_.empty()) {
        painter.drawText(rect(), Qt::AlignCenter, isBusy() ? tr("Counting…") : tr("No element is finite."));
        return;
    }
    const QRectF area = plot();
    const std::int64_t tallest = std::ranges::max(bins_);
    const auto scaled = [&](std::int64_t count) {
        return logarithmic_->isChecked() ? std::log1p(count) : static_cast<double>(count);
    };
    const double width = area.width() / static_cast<double>(bins_.size());
    for (int bin = 0; bin < std::ssize(bins_); ++bin) {
        const QRectF column(area.left() + bin * width, area.top(), width, area.height());
        if (bin == hovered_ ||
            (pressed_ >= 0 && bin >= std::min(pressed_, hovered_) && bin <= std::max(pressed_, hovered_))) {
            painter.fillRect(column, theme::color(theme::Color::Selection));
        }
        // A single outlier still shows.
        const double height = bins_[bin] == 0 ? 0 : std::max(area.height() * scaled(bins_[bin]) / scaled(tallest), 2.0);
        painter.fillRect(column.adjusted(0, area.height() - height, -1, 0), theme::color(theme::Color::Accent));
    }
    painter.setFont(theme::monospaceFont());
    painter.drawText(area.adjusted(0, -area.top(), 0, -area.height() - 3), Qt::AlignBottom, countText(tallest));
    const QRectF axis(area.left(), area.bottom() + 3, area.width(), fontMetrics().height());
    painter.drawText(axis, Qt::AlignLeft, numberText(low_, 4));
    painter.drawText(axis, Qt::AlignRight, numberText(high_, 4));
    if (!discrete_) {
        painter.drawText(axis, Qt::AlignHCenter, numberText(std::midpoint(low_, high_), 4));
    }
    painter.setPen(theme::color(theme::Color::Border));
    painter.drawLine(area.topLeft(), area.topRight());
    painter.drawLine(area.bottomLeft(), area.bottomRight());
}

void HistogramPage::mousePressEvent(QMouseEvent* event) {
    pressed_ = hovered_ = bins_.empty() ? -1 : binAt(event->position().x());
}

void HistogramPage::mouseMoveEvent(QMouseEvent* event) {
    if (!bins_.empty()) {
        hovered_ = binAt(event->position().x());
        Q_EMIT readoutChanged(binText(hovered_));
        update();
    }
}

void HistogramPage::mouseReleaseEvent(QMouseEvent*) {
    const int from = std::exchange(pressed_, -1);
    if (from >= 0 && from != hovered_) {
        showRange(edge(std::min(from, hovered_)), edge(std::max(from, hovered_) + (discrete_ ? 0 : 1)));
    }
}

void HistogramPage::mouseDoubleClickEvent(QMouseEvent*) {
    refresh(true);
}

} // namespace graphloupe
