#pragma once

#include "widgets/canvas/decorations.h"
#include "widgets/compare/comparison.h"

#include <QWidget>

namespace graphloupe {

/// A bar for each ranked layer, along the run, as high as what the layer costs at the outputs.
class CostPlot : public QWidget {
    Q_OBJECT

public:
    explicit CostPlot(const Comparison& comparison);

    /// Layers go by their place in the ranking.
    void setCurrent(std::size_t layer);
    QRectF barOf(std::size_t layer) const;

Q_SIGNALS:
    void picked(std::size_t layer);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    void takeRanking();
    QRectF plotArea() const;

    struct Bar {
        std::size_t column = 0;
        double cost = 0;
    };
    const Comparison& comparison_;
    std::vector<Bar> bars_;
    /// The largest finite cost.
    double top_ = 0;
    std::size_t current_ = SIZE_MAX;
};

/// `1.2%`
QString costText(double cost);
/// For the canvas of A or of B.
Overlay costOverlay(const Ranking& ranking, const Model& model, bool ofB);

} // namespace graphloupe
