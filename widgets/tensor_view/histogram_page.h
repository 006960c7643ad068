#pragma once

#include "widgets/tensor_view/tensor_page.h"

class QCheckBox;

namespace graphloupe {

/// How the finite elements are distributed. A drag zooms to a range, and a double click zooms out.
class HistogramPage : public TensorPage {
    Q_OBJECT

public:
    HistogramPage();

    const std::vector<std::int64_t>& bins() const { return bins_; }

protected:
    void refresh(bool sameLayout) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    void showRange(double low, double high);
    QRectF plot() const;
    int binAt(double x) const;
    double edge(int bin) const;
    QString binText(int bin) const;

    QCheckBox* logarithmic_;
    std::vector<std::int64_t> bins_;
    double low_ = 0;
    double high_ = 0;
    /// Whether each bin is one whole number.
    bool discrete_ = false;
    int hovered_ = -1;
    int pressed_ = -1;
};

} // namespace graphloupe
