#include "widgets/canvas/camera.h"

#include <algorithm>

namespace graphloupe {
namespace {

constexpr double viewMargin = 28;
constexpr double readableZoom = 0.7;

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
    if (zoom() >= 0.5 && visible().adjusted(inset, inset, -inset, -2 * inset).contains(rect)) {
        return view_;
    }
    const double newZoom = zoom() >= 0.5 ? zoom() : 1;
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
    const double smallestZoom = std::min({zoom(), zoomToFit(sceneBounds_) * 0.8, 0.4});
    const double newZoom = std::clamp(zoom() * factor, smallestZoom, largestZoom);
    moveTo({toScene(position) - (position - widgetCenter()) / newZoom, newZoom});
}

void Camera::fit(const QRectF& rect, double mostZoom) {
    moveTo({rect.center(), std::min(mostZoom, zoomToFit(rect))});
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
    const QRectF bounds = scene.bounds();
    view_ = {bounds.center(), std::min(1.0, zoomToFit(bounds))};
    if (zoom() >= readableZoom) {
        return;
    }
    const bool horizontal = scene.options.horizontal;
    const double room = (horizontal ? widgetSize_.height() : widgetSize_.width()) - 2 * viewMargin;
    const double breadth = horizontal ? bounds.height() : bounds.width();
    view_.zoom = std::clamp(room / std::max(breadth, 1.0), readableZoom, 1.0);
    const QSizeF half = (widgetSize_ / 2 - QSizeF(viewMargin, viewMargin)) / zoom();
    const auto within = [](double wanted, double length, double reach) {
        return length <= 2 * reach ? length / 2 : std::clamp(wanted, reach, length - reach);
    };
    const QPointF start = beginningOf(scene);
    view_.center = {within(horizontal ? 0 : start.x(), bounds.width(), half.width()),
                    within(horizontal ? start.y() : 0, bounds.height(), half.height())};
}

double Camera::zoomToFit(const QRectF& rect) const {
    return std::min(std::max(widgetSize_.width() - 2 * viewMargin, 1.0) / std::max(rect.width(), 1.0),
                    std::max(widgetSize_.height() - 2 * viewMargin, 1.0) / std::max(rect.height(), 1.0));
}

} // namespace graphloupe
