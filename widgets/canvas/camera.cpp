#include "widgets/canvas/camera.h"

#include <algorithm>

namespace graphloupe {
namespace {

constexpr double viewMargin = 28;
constexpr double readableZoom = 0.7;

} // namespace

QTransform Camera::transform() const {
    // Whole pixels keep the picture from shimmering as it is panned.
    const QPointF origin = toWidget(QPointF());
    return {view.zoom, 0, 0, view.zoom, std::round(origin.x()), std::round(origin.y())};
}

void Camera::pan(QPointF by) {
    const QSizeF slack = size * 0.45 / view.zoom;
    const auto moved = [&](double from, double pixels, double low, double high) {
        return std::clamp(from - pixels / view.zoom, std::min(from, low), std::max(from, high));
    };
    view.center = {moved(view.center.x(), by.x(), bounds.left() - slack.width(), bounds.right() + slack.width()),
                   moved(view.center.y(), by.y(), bounds.top() - slack.height(), bounds.bottom() + slack.height())};
}

void Camera::zoomAt(QPointF position, double factor) {
    const QPointF point = toScene(position);
    view.zoom = std::clamp(view.zoom * factor, std::min({view.zoom, zoomToFit(bounds) * 0.8, 0.4}), largestZoom);
    pin(point, position);
}

void Camera::pin(QPointF point, QPointF position) {
    view.center = point - (position - middle()) / view.zoom;
}

double Camera::zoomToFit(const QRectF& rect) const {
    return std::min(std::max(size.width() - 2 * viewMargin, 1.0) / std::max(rect.width(), 1.0),
                    std::max(size.height() - 2 * viewMargin, 1.0) / std::max(rect.height(), 1.0));
}

void Camera::fit(const QRectF& rect, double mostZoom) {
    view = {rect.center(), std::min(mostZoom, zoomToFit(rect))};
}

void Camera::home(QPointF start, bool horizontal) {
    fit(bounds);
    if (view.zoom >= readableZoom) {
        return;
    }
    const double room = (horizontal ? size.height() : size.width()) - 2 * viewMargin;
    const double breadth = horizontal ? bounds.height() : bounds.width();
    view.zoom = std::clamp(room / std::max(breadth, 1.0), readableZoom, 1.0);
    const QSizeF half = (size / 2 - QSizeF(viewMargin, viewMargin)) / view.zoom;
    const auto within = [](double wanted, double length, double reach) {
        return length <= 2 * reach ? length / 2 : std::clamp(wanted, reach, length - reach);
    };
    view.center = {within(horizontal ? 0 : start.x(), bounds.width(), half.width()),
                   within(horizontal ? start.y() : 0, bounds.height(), half.height())};
}

void Camera::bringIntoSight(const QRectF& rect) {
    const double inset = viewMargin / view.zoom;
    if (view.zoom >= 0.5 && visible().adjusted(inset, inset, -inset, -2 * inset).contains(rect)) {
        return;
    }
    view.zoom = view.zoom >= 0.5 ? view.zoom : 1;
    // Of something larger than the widget, the top left corner is what names it.
    const QSizeF room = (size - QSizeF(2 * viewMargin, 4 * viewMargin)) / view.zoom;
    const QRectF part(rect.topLeft(), rect.size().boundedTo(room));
    const bool isInSightAcross = visible().left() + inset <= part.left() && part.right() <= visible().right() - inset;
    view.center = {isInSightAcross ? view.center.x() : part.center().x(), part.center().y()};
}

} // namespace graphloupe
