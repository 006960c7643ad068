#pragma once

#include "widgets/compare/comparison.h"

#include <QWidget>

namespace graphloupe {

/// The relative error of each pair along B's run, on a logarithmic scale.
class ErrorPlot : public QWidget {
    Q_OBJECT

public:
    explicit ErrorPlot(const Comparison& comparison);

    void setCurrent(std::size_t pair);
    QPointF pointOf(std::size_t pair) const;

Q_SIGNALS:
    void picked(std::size_t pair);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    QRectF plotArea() const;
    double heightOf(double error) const;
    void paintAxes(QPainter& painter) const;

    const Comparison& comparison_;
    std::size_t current_ = SIZE_MAX;
};

} // namespace graphloupe
