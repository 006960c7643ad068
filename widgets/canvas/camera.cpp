#include "widgets/canvas/camera.h"

#include <algorithm>

namespace graphloupe {
namespace {

constexpr double viewMargin = 28;
constexpr double readableZoom = 0.7;
constexpr double overviewZoom = 0.27;
constexpr double detailedZoom = 0.5;

/// Where something begins that should have its middle at `middle`, but must lie between `from` and `to`, or cover them.
double startBetween(double middle, double length, double from, double to) {
    const auto [least, most] = std::minmax({from, to - length});
    return std::clamp(middle - length / 2, least, most);
}

/// The middle of the first box along the flow. The scene must not be empty.
QPointF beginningOf(const Scene& scene) {
    const auto depth = [&](const Box& box) { return scene.options.horizontal ? box.rect.left() : box.rect.top(); };
    return std::ranges::min_element(scene.root().boxes, {}, depth)->rect.center();
}

} // namespace

QTransform Camera::transform() const {
    // Whole pixels keep the picture from shimmering as it is panned.
    const QPointF origin = toWidget(QPointF());
    return {zoom(), 0, 0, zoom(), std::round(origin.x()), std::round(origin.y())};
}

Viewport Camera::viewShowing(const QRectF& rect) const {
    const double inset = viewMargin / zoom();
    // A zoom that the user chose may be smaller than one that merely fits the model.
    const bool isReadable = zoom() >= (framesAutomatically_ ? readableZoom : detailedZoom);
    if (isReadable && visible().adjusted(inset, inset, -inset, -2 * inset).contains(rect)) {
        return view_;
    }
    const double newZoom = isReadable ? zoom() : 1;
    // Of something larger than the widget, the top left corner is what names it.
    const QSizeF room = (widgetSize_ - QSizeF(2 * viewMargin, 4 * viewMargin)) / newZoom;
    const QRectF part(rect.topLeft(), rect.size().boundedTo(room));
    const double reach = widgetSize_.width() / 2 / newZoom - inset;
    const bool isInSightAcross = view_.center.x() - reach <= part.left() && part.right() <= view_.center.x() + reach;
    return {{isInSightAcross ? view_.center.x() : part.center().x(), part.center().y()}, newZoom};
}

void Camera::moveTo(const Viewport& view) {
    view_ = view;
    framesAutomatically_ = false;
    Q_EMIT moved();
}

void Camera::show(const QRectF& rect) {
    if (const Viewport view = viewShowing(rect); view != view_) {
        view_ = view;
        framesAutomatically_ = false;
        Q_EMIT jumped();
    }
}

void Camera::pan(QPointF by) {
    const QSizeF slack = widgetSize_ * 0.45 / zoom();
    const QRectF limits = sceneBounds_.adjusted(-slack.width(), -slack.height(), slack.width(), slack.height());
    const auto panned = [&](double from, double pixels, double low, double high) {
        return std::clamp(from - pixels / zoom(), std::min(from, low), std::max(from, high));
    };
    const QPointF center(panned(view_.center.x(), by.x(), limits.left(), limits.right()),
                         panned(view_.center.y(), by.y(), limits.top(), limits.bottom()));
    moveTo({center, zoom()});
}

void Camera::zoomAt(QPointF position, double factor) {
    const double smallestZoom = std::min({zoom(), viewFitting(sceneBounds_, 1).zoom * 0.8, 0.4});
    const double newZoom = std::clamp(zoom() * factor, smallestZoom, largestZoom);
    moveTo({toScene(position) - (position - widgetCenter()) / newZoom, newZoom});
}

void Camera::fit(const QRectF& rect, double mostZoom) {
    moveTo(viewFitting(rect, mostZoom));
}

void Camera::centerOn(QPointF point) {
    // Along a side that is all in sight there is nowhere to go.
    const auto along = [](double wanted, double length, double inSight) {
        return length <= inSight ? length / 2 : std::clamp(wanted, 0.0, length);
    };
    const QPointF center(along(point.x(), sceneBounds_.width(), visible().width()),
                         along(point.y(), sceneBounds_.height(), visible().height()));
    moveTo({center, zoom()});
}

void Camera::resizeKeepingTop(QSizeF size, const QRectF& selected) {
    constexpr double roomBelowSelection = 40;
    const QRectF before = visible();
    widgetSize_ = size;
    const double height = visible().height();
    double top = before.top();
    if (height < before.height() && !selected.isEmpty() && before.contains(selected)) {
        top = std::max(top, std::min(selected.bottom() + roomBelowSelection - height, selected.top()));
    }
    view_.center.setY(top + height / 2);
}

void Camera::pin(QPointF point, QPointF position) {
    view_.center = point - (position - widgetCenter()) / zoom();
}

void Camera::frame(const Scene& scene) {
    if (scene.root().boxes.empty()) {
        return;
    }
    view_ = viewFitting(scene.bounds(), 1);
    if (zoom() < overviewZoom) {
        view_ = viewOfBeginning(scene.bounds(), beginningOf(scene), scene.options.horizontal);
    }
}

void Camera::frameGroup(const QRectF& rect, bool horizontal) {
    framesAutomatically_ = false;
    view_ = viewFitting(rect, std::max(zoom(), 1.0));
    if (zoom() < detailedZoom) {
        view_ = viewOfBeginning(rect, rect.center(), horizontal);
    }
}

QRectF Camera::clearArea(bool withMinimap) const {
    constexpr double gap = 10;
    const QRectF widget(QPointF(), widgetSize_);
    const QRectF inside = widget.adjusted(viewMargin, viewMargin, -viewMargin, -viewMargin);
    const QRectF clear = inside & widget.marginsRemoved(coveredMargins_(withMinimap) + gap);
    return clear.isEmpty() ? QRectF(widgetCenter(), QSizeF(1, 1)) : clear;
}

Viewport Camera::viewFitting(const QRectF& rect, double mostZoom) const {
    const QRectF clear = clearArea(!rect.contains(sceneBounds_));
    const double newZoom = std::min(
        {mostZoom, clear.width() / std::max(rect.width(), 1.0), clear.height() / std::max(rect.height(), 1.0)});
    const QPointF corner(startBetween(widgetCenter().x(), rect.width() * newZoom, clear.left(), clear.right()),
                         startBetween(widgetCenter().y(), rect.height() * newZoom, clear.top(), clear.bottom()));
    return {rect.topLeft() - (corner - widgetCenter()) / newZoom, newZoom};
}

Viewport Camera::viewOfBeginning(const QRectF& rect, QPointF start, bool horizontal) const {
    // In these coordinates x lies across the flow, and y along it.
    const auto turned = [&](QPointF point) { return horizontal ? point.transposed() : point; };
    const QRectF area = clearArea(true);
    const QPointF from = turned(area.topLeft());
    const QPointF to = turned(area.bottomRight());
    const double breadth = std::max(turned(rect.bottomRight() - rect.topLeft()).x(), 1.0);
    const double room = to.x() - from.x();
    const double newZoom = room / breadth < detailedZoom ? readableZoom : std::min(room / breadth, 1.0);
    const double offCenter = breadth * newZoom > room ? turned(rect.center() - start).x() * newZoom : 0;
    const QPointF corner(startBetween(turned(widgetCenter()).x() + offCenter, breadth * newZoom, from.x(), to.x()),
                         from.y());
    return {rect.topLeft() - (turned(corner) - widgetCenter()) / newZoom, newZoom};
}

} // namespace graphloupe
