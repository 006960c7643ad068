#include "widgets/tensor_view/mosaic.h"

#include "core/ir/elements.h"
#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

#include <QKeyEvent>
#include <QPainter>

#include <cmath>

namespace graphloupe {
namespace {

constexpr int margin = 8;
constexpr int legendHeight = 20;
constexpr double gapShare = 0.06;
constexpr double largestCell = 96;
constexpr double tileCellLimit = 2e6;
constexpr std::size_t ringLimit = 64;

double real(std::int64_t number) {
    return static_cast<double>(number);
}

/// The first index and the count of the items of `pitch` that lie between `from` and `to`.
std::pair<std::int64_t, std::int64_t> covered(double from, double to, double pitch, std::int64_t total) {
    const auto first = static_cast<std::int64_t>(std::clamp(std::floor(from / pitch), 0.0, real(total)));
    const auto end = static_cast<std::int64_t>(std::clamp(std::ceil(to / pitch), 0.0, real(total)));
    return {first, end - first};
}

/// Centres what fits, and lets no blank show beside what does not.
double confined(double origin, double extent, double start, double room) {
    return extent <= room ? start + (room - extent) / 2 : std::clamp(origin, start + room - extent, start);
}

} // namespace

Mosaic::Mosaic() {
    setAccessibleName(tr("Picture of the elements"));
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setCursor(Qt::CrossCursor);
    connect(theme::notifier(), &theme::Notifier::changed, this, &Mosaic::colorize);
}

void Mosaic::setPlanes(const TensorSlice& planes, bool rgb) {
    const Place size{planes.axes[0].size, planes.axes[1].size, planes.axes[2].size};
    const bool same = rgb == rgb_ && size.plane == size_.plane && size.row == size_.row && size.column == size_.column;
    size_ = size;
    rgb_ = rgb;
    planeAxis_ = planes.axes[0];
    numbers_.clear();
    update();
    if (same) {
        Q_EMIT viewChanged();
    } else {
        zoom_ = 1;
        fit();
    }
}

QRectF Mosaic::pictureArea() const {
    return {margin, margin / 2.0, std::max(width() - 2.0 * margin, 1.0),
            std::max(height() - margin / 2.0 - legendHeight, 1.0)};
}

QSizeF Mosaic::pitch() const {
    const double gap = pictureCount() > 1 ? std::min(planeSize().width(), planeSize().height()) * gapShare : 0;
    return planeSize() + QSizeF(gap, gap);
}

void Mosaic::fit() {
    if (size_.plane == 0) {
        return;
    }
    // Elements are square unless that would make the plane a sliver.
    const double aspect = std::clamp(real(size_.column) / real(size_.row), 1 / 6.0, 6.0);
    const QSizeF room = pictureArea().size() / (pictureCount() > 1 ? 1 + gapShare : 1);
    double widest = 0;
    for (std::int64_t perRow = 1; perRow <= pictureCount(); ++perRow) {
        const double rows = std::ceil(real(pictureCount()) / real(perRow));
        const double width = std::min(room.width() / real(perRow), room.height() / rows * aspect);
        if (width > widest) {
            widest = width;
            perRow_ = perRow;
        }
    }
    widest = std::min(widest, largestCell * real(size_.column));
    fittedPlane_ = {widest, widest / aspect};
    moveView(zoom_, origin_);
}

void Mosaic::moveView(double zoom, QPointF origin) {
    zoom_ = zoom;
    const QRectF area = pictureArea();
    const QSizeF gap = pitch() - planeSize();
    const double rows = std::ceil(real(pictureCount()) / real(perRow_));
    origin_ = {confined(origin.x(), pitch().width() * real(perRow_) - gap.width(), area.left(), area.width()),
               confined(origin.y(), pitch().height() * rows - gap.height(), area.top(), area.height())};
    update();
    Q_EMIT viewChanged();
}

void Mosaic::zoomAt(QPointF point, double factor) {
    const double cell = std::min(fittedPlane_.width() / real(size_.column), fittedPlane_.height() / real(size_.row));
    const double zoom = std::clamp(zoom_ * factor, 1.0, std::max(largestCell / cell, 1.0));
    moveView(zoom, point + (origin_ - point) * (zoom / zoom_));
}

QRectF Mosaic::planeRect(std::int64_t plane) const {
    const std::int64_t row = plane / perRow_;
    return {origin_ + QPointF(real(plane % perRow_) * pitch().width(), real(row) * pitch().height()), planeSize()};
}

QPointF Mosaic::centerOf(Place place) const {
    const QRectF plane = planeRect(place.plane);
    return plane.topLeft() + QPointF((real(place.column) + 0.5) * plane.width() / real(size_.column),
                                     (real(place.row) + 0.5) * plane.height() / real(size_.row));
}

std::optional<Mosaic::Place> Mosaic::placeAt(QPointF point) const {
    if (size_.plane == 0 || !pictureArea().contains(point)) {
        return std::nullopt;
    }
    const QPointF offset = point - origin_;
    const std::int64_t plane = qFloor(offset.y() / pitch().height()) * perRow_ + qFloor(offset.x() / pitch().width());
    if (plane < 0 || plane >= pictureCount() || !planeRect(plane).contains(point)) {
        return std::nullopt;
    }
    const QPointF within = point - planeRect(plane).topLeft();
    const auto index = [](double fraction, std::int64_t size) {
        return std::min(static_cast<std::int64_t>(fraction * real(size)), size - 1);
    };
    return Place{plane, index(within.y() / planeSize().height(), size_.row),
                 index(within.x() / planeSize().width(), size_.column)};
}

std::optional<Mosaic::Region> Mosaic::regionInSight() const {
    if (size_.plane == 0) {
        return std::nullopt;
    }
    const QRectF sight = pictureArea().translated(-origin_);
    const auto [firstRow, rows] = covered(sight.top(), sight.bottom(), pitch().height(), pictureCount());
    const auto [firstColumn, columns] = covered(sight.left(), sight.right(), pitch().width(), perRow_);
    Region region{{firstRow * perRow_ + firstColumn}, size_};
    region.count.plane = std::min((rows - 1) * perRow_ + columns, pictureCount() - region.first.plane);
    const QSizeF element(planeSize().width() / real(size_.column), planeSize().height() / real(size_.row));
    if (region.count.plane == 1) {
        const QRectF part = pictureArea().translated(-planeRect(region.first.plane).topLeft());
        std::tie(region.first.row, region.count.row) = covered(part.top(), part.bottom(), element.height(), size_.row);
        std::tie(region.first.column, region.count.column) =
            covered(part.left(), part.right(), element.width(), size_.column);
        region.count.plane = rgb_ ? 3 : 1;
    }
    if (region.count.plane < 1 || region.count.row < 1 || region.count.column < 1) {
        return std::nullopt;
    }
    // No cell is smaller than a pixel, so none gets lost in drawing.
    const QSizeF cells(real(region.count.column) * std::min(element.width(), 1.0),
                       real(region.count.row) * std::min(element.height(), 1.0));
    const double shrink =
        std::min(std::sqrt(tileCellLimit / (cells.width() * cells.height() * real(region.count.plane))), 1.0);
    region.cells = QSize(qFloor(cells.width() * shrink), qFloor(cells.height() * shrink)).expandedTo({1, 1});
    return region;
}

void Mosaic::setTile(const Region& region, const Tensor& tile, double low, double high) {
    region_ = region;
    numbers_ = toDoubles(tile);
    range_ = {low, high};
    colorize();
}

void Mosaic::colorize() {
    if (numbers_.empty()) {
        return;
    }
    scale_ = ColorScale(range_.first, range_.second);
    const std::int64_t count = std::ssize(numbers_) / (rgb_ ? 3 : 1);
    image_ = QImage(region_.cells.width(), static_cast<int>(count / region_.cells.width()), QImage::Format_RGB32);
    auto* pixels = reinterpret_cast<QRgb*>(image_.bits());
    nonFinite_.clear();
    hasNan_ = hasInf_ = false;
    for (std::int64_t i = 0; i < count; ++i) {
        const double number =
            rgb_ ? numbers_[i] / 3 + numbers_[count + i] / 3 + numbers_[2 * count + i] / 3 : numbers_[i];
        const auto level = [&](int channel) { return qRound(scale_.fraction(numbers_[channel * count + i]) * 255); };
        pixels[i] = rgb_ && std::isfinite(number) ? qRgb(level(0), level(1), level(2)) : scale_.color(number);
        if (!std::isfinite(number)) {
            (std::isnan(number) ? hasNan_ : hasInf_) = true;
            if (nonFinite_.size() <= ringLimit) {
                nonFinite_.push_back(i);
            }
        }
    }
    update();
}

QRectF Mosaic::tileRect(std::int64_t index) const {
    const QRectF plane = planeRect(region_.first.plane + index);
    const double width = plane.width() / real(size_.column);
    const double height = plane.height() / real(size_.row);
    return {plane.left() + real(region_.first.column) * width, plane.top() + real(region_.first.row) * height,
            real(region_.count.column) * width, real(region_.count.row) * height};
}

void Mosaic::paintPlane(QPainter& painter, std::int64_t index) const {
    const QRectF area = tileRect(index);
    if (!area.intersects(pictureArea())) {
        return;
    }
    painter.drawImage(area, image_, QRect({0, static_cast<int>(index) * region_.cells.height()}, region_.cells));
    const bool exact = region_.cells.width() == region_.count.column && region_.cells.height() == region_.count.row;
    if (exact && !rgb_ && area.width() / region_.cells.width() >= 54 && area.height() / region_.cells.height() >= 18) {
        paintNumbers(painter, index, area);
    }
    if (pictureCount() > 1 && planeSize().width() >= 56 && planeSize().height() >= 30) {
        const QString label = QString::number(planeAxis_.at(region_.first.plane + index));
        const QRectF plate(planeRect(region_.first.plane + index).topLeft(),
                           painter.fontMetrics().size(0, label) + QSize(6, 0));
        painter.fillRect(plate, QColor(0, 0, 0, 150));
        painter.setPen(Qt::white);
        painter.drawText(plate, Qt::AlignCenter, label);
    }
}

void Mosaic::paintNumbers(QPainter& painter, std::int64_t index, const QRectF& area) const {
    const QSizeF cell(area.width() / region_.cells.width(), area.height() / region_.cells.height());
    const QRectF sight = pictureArea().translated(-area.topLeft());
    const auto [firstRow, rows] = covered(sight.top(), sight.bottom(), cell.height(), region_.cells.height());
    const auto [firstColumn, columns] = covered(sight.left(), sight.right(), cell.width(), region_.cells.width());
    for (std::int64_t row = firstRow; row < firstRow + rows; ++row) {
        for (std::int64_t column = firstColumn; column < firstColumn + columns; ++column) {
            const double number = numbers_[(index * region_.cells.height() + row) * region_.cells.width() + column];
            painter.setPen(inkOn(scale_.color(number)));
            painter.drawText(
                QRectF(area.topLeft() + QPointF(real(column) * cell.width(), real(row) * cell.height()), cell),
                Qt::AlignCenter, numberText(number, cell.width() < 80 ? 2 : 4));
        }
    }
}

// A lone bad element is a single pixel of a large picture.
void Mosaic::ringNonFinite(QPainter& painter) const {
    const QSize cells = region_.cells;
    if (nonFinite_.size() > ringLimit ||
        std::min(tileRect(0).width() / cells.width(), tileRect(0).height() / cells.height()) > 6) {
        return;
    }
    painter.setRenderHint(QPainter::Antialiasing);
    for (const std::int64_t i : nonFinite_) {
        const std::int64_t line = i / cells.width();
        const QRectF area = tileRect(line / cells.height());
        const QPointF center =
            area.topLeft() + QPointF((real(i % cells.width()) + 0.5) * area.width() / cells.width(),
                                     (real(line % cells.height()) + 0.5) * area.height() / cells.height());
        painter.setPen(QPen(image_.pixelColor(static_cast<int>(i % cells.width()), static_cast<int>(line)), 2));
        painter.drawEllipse(center, 6, 6);
    }
}

void Mosaic::paintEvent(QPaintEvent*) {
    if (numbers_.empty()) {
        return;
    }
    QPainter painter(this);
    painter.setFont(theme::monospaceFont());
    painter.setOpacity(isEnabled() ? 1 : 0.35);
    const QRect legend(margin, height() - legendHeight, width() - 2 * margin, legendHeight);
    (rgb_ ? ColorScale(qQNaN()) : scale_).paintLegend(painter, legend, hasNan_, hasInf_);
    if (rgb_) {
        painter.drawText(legend, Qt::AlignVCenter,
                         tr("black %1, full %2").arg(numberText(range_.first, 3), numberText(range_.second, 3)));
    }
    painter.setClipRect(pictureArea());
    for (std::int64_t index = 0; index < (rgb_ ? 1 : region_.count.plane); ++index) {
        paintPlane(painter, index);
    }
    ringNonFinite(painter);
}

void Mosaic::resizeEvent(QResizeEvent*) {
    fit();
}

void Mosaic::wheelEvent(QWheelEvent* event) {
    zoomAt(event->position(), std::pow(1.3, event->angleDelta().y() / 120.0));
}

void Mosaic::mousePressEvent(QMouseEvent* event) {
    grabbed_ = event->position() - origin_;
}

void Mosaic::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons() != Qt::NoButton) {
        moveView(zoom_, event->position() - grabbed_);
    } else if (const auto place = placeAt(event->position())) {
        Q_EMIT hovered(*place);
    }
}

void Mosaic::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const auto place = placeAt(event->position())) {
        Q_EMIT activated(*place);
    }
}

void Mosaic::keyPressEvent(QKeyEvent* event) {
    constexpr double stride = 40;
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal: return zoomAt(pictureArea().center(), 1.5);
    case Qt::Key_Minus: return zoomAt(pictureArea().center(), 1 / 1.5);
    case Qt::Key_0: return moveView(1, {});
    case Qt::Key_Left: return moveView(zoom_, origin_ + QPointF(stride, 0));
    case Qt::Key_Right: return moveView(zoom_, origin_ - QPointF(stride, 0));
    case Qt::Key_Up: return moveView(zoom_, origin_ + QPointF(0, stride));
    case Qt::Key_Down: return moveView(zoom_, origin_ - QPointF(0, stride));
    default: QWidget::keyPressEvent(event);
    }
}

} // namespace graphloupe
