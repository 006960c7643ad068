#pragma once

#include "core/ir/tensor.h"
#include "core/ir/tensor_slice.h"
#include "widgets/tensor_view/color_scale.h"

#include <QImage>
#include <QWidget>

#include <optional>

namespace graphloupe {

/// Planes of numbers as pictures side by side, to zoom and pan. It holds only a tile of what is in sight.
class Mosaic : public QWidget {
    Q_OBJECT

public:
    struct Place {
        std::int64_t plane = 0;
        std::int64_t row = 0;
        std::int64_t column = 0;
    };
    /// A box of elements, and the cells that each plane of it is shrunk to.
    struct Region {
        Place first;
        Place count;
        QSize cells;
    };

    Mosaic();

    /// With `rgb`, the first three planes make one picture. Drops the tile, and with another shape also the zoom.
    void setPlanes(const TensorSlice& planes, bool rgb);
    /// What a tile should cover. Nothing where no element is in sight.
    std::optional<Region> regionInSight() const;
    /// The colours span `low` to `high`.
    void setTile(const Region& region, const Tensor& tile, double low, double high);
    QPointF centerOf(Place place) const;

Q_SIGNALS:
    void viewChanged();
    void hovered(graphloupe::Mosaic::Place place);
    void activated(graphloupe::Mosaic::Place place);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void fit();
    void moveView(double zoom, QPointF origin);
    void zoomAt(QPointF point, double factor);
    void colorize();
    void paintPlane(QPainter& painter, std::int64_t index) const;
    void paintNumbers(QPainter& painter, std::int64_t index, const QRectF& area) const;
    void ringNonFinite(QPainter& painter) const;

    QRectF pictureArea() const;
    std::int64_t pictureCount() const { return rgb_ ? 1 : size_.plane; }
    QSizeF planeSize() const { return fittedPlane_ * zoom_; }
    /// From one plane to the next.
    QSizeF pitch() const;
    QRectF planeRect(std::int64_t plane) const;
    /// Where the tile's `index`th plane goes.
    QRectF tileRect(std::int64_t index) const;
    std::optional<Place> placeAt(QPointF point) const;

    Place size_;
    TensorSlice::Axis planeAxis_;
    bool rgb_ = false;
    std::int64_t perRow_ = 1;
    QSizeF fittedPlane_;
    double zoom_ = 1;
    QPointF origin_;
    QPointF grabbed_;

    Region region_;
    std::vector<double> numbers_;
    /// The tile's planes, one below the other.
    QImage image_;
    std::pair<double, double> range_;
    ColorScale scale_;
    std::vector<std::int64_t> nonFinite_;
    bool hasNan_ = false;
    bool hasInf_ = false;
};

} // namespace graphloupe
