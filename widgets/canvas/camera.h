#pragma once

#include "widgets/canvas/canvas.h"

#include <QTransform>

namespace graphloupe {

/// Which part of a scene a widget shows.
struct Camera {
    static constexpr double largestZoom = 4;

    Viewport view;
    QSizeF size;
    /// Of the scene.
    QRectF bounds;

    QPointF toScene(QPointF position) const { return view.center + (position - middle()) / view.zoom; }
    QPointF toWidget(QPointF point) const { return middle() + (point - view.center) * view.zoom; }
    QRectF toWidget(const QRectF& rect) const { return {toWidget(rect.topLeft()), rect.size() * view.zoom}; }
    QRectF visible() const { return {toScene({}), size / view.zoom}; }
    QTransform transform() const;

    /// Moves the picture by so many pixels, but not out of sight.
    void pan(QPointF by);
    void zoomAt(QPointF position, double factor);
    /// Puts a point of the scene at a position in the widget.
    void pin(QPointF point, QPointF position);
    void fit(const QRectF& rect, double mostZoom = 1);
    /// All of it where that can be read, and otherwise its beginning, at `start`.
    void home(QPointF start, bool horizontal);
    /// Moves only if the rectangle is not in plain sight.
    void bringIntoSight(const QRectF& rect);

private:
    QPointF middle() const { return {size.width() / 2, size.height() / 2}; }
    double zoomToFit(const QRectF& rect) const;
};

} // namespace graphloupe
