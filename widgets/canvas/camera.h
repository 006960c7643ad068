#pragma once

#include "core/layout/scene.h"
#include "widgets/canvas/canvas.h"

#include <QMarginsF>
#include <QObject>
#include <QTransform>

#include <functional>

namespace graphloupe {

/// Which part of a scene a widget shows. A "point" is in the scene's coordinates, and a "position" in the widget's.
class Camera : public QObject {
    Q_OBJECT

public:
    static constexpr double largestZoom = 4;

    const Viewport& view() const { return view_; }
    double zoom() const { return view_.zoom; }
    QSizeF widgetSize() const { return widgetSize_; }
    const QRectF& sceneBounds() const { return sceneBounds_; }

    QPointF toScene(QPointF position) const { return view_.center + (position - widgetCenter()) / zoom(); }
    QPointF toWidget(QPointF point) const { return widgetCenter() + (point - view_.center) * zoom(); }
    QRectF toWidget(const QRectF& rect) const { return {toWidget(rect.topLeft()), rect.size() * zoom()}; }
    QRectF visible() const { return {toScene({}), widgetSize_ / zoom()}; }
    QTransform transform() const;
    /// A view in which the rectangle is in plain sight: the present one, if it already is.
    Viewport viewShowing(const QRectF& rect) const;

    // The user's moves. Each ends automatic framing and emits `moved`.
    void moveTo(const Viewport& view);
    /// Moves the picture by so many pixels, but not out of sight.
    void pan(QPointF by);
    void zoomAt(QPointF position, double factor);
    void fit(const QRectF& rect, double mostZoom = 1);
    void centerOn(QPointF point);

    /// Brings a rectangle into plain sight. This is no move of the user's, so it emits `jumped`.
    void show(const QRectF& rect);

    // The canvas's own adjustments, which emit nothing.
    void setView(const Viewport& view) { view_ = view; }
    void setSceneBounds(const QRectF& bounds) { sceneBounds_ = bounds; }
    void setWidgetSize(QSizeF size) { widgetSize_ = size; }
    /// A panel that opens below the canvas must not push the picture up, unless it would cover `selected`.
    void resizeKeepingTop(QSizeF size, const QRectF& selected);
    /// Puts a point of the scene at a position in the widget.
    void pin(QPointF point, QPointF position);
    /// Shows the whole scene if its titles are readable at that size, and otherwise its beginning.
    void frame(const Scene& scene);
    /// Centres on a group that has just been unfolded, or on its beginning if it is too long to be read at once.
    void frameGroup(const QRectF& rect, bool horizontal);
    /// Tells what floats over the picture, which a fitted view keeps clear of.
    void setCoveredMargins(std::function<QMarginsF(bool withMinimap)> margins) { coveredMargins_ = std::move(margins); }

    /// True until the user moves the camera. Until then, the scene is framed anew whenever it or the widget changes.
    bool framesAutomatically() const { return framesAutomatically_; }
    void setFramesAutomatically(bool automatic) { framesAutomatically_ = automatic; }

Q_SIGNALS:
    void moved();
    void jumped();

private:
    QPointF widgetCenter() const { return {widgetSize_.width() / 2, widgetSize_.height() / 2}; }
    /// The part of the widget that nothing covers, less a margin.
    QRectF clearArea(bool withMinimap) const;
    Viewport viewFitting(const QRectF& rect, double mostZoom) const;
    /// `start` is the point of `rect` that must be in sight if it is also too broad.
    Viewport viewOfBeginning(const QRectF& rect, QPointF start, bool horizontal) const;

    Viewport view_;
    QSizeF widgetSize_;
    QRectF sceneBounds_;
    bool framesAutomatically_ = true;
    std::function<QMarginsF(bool)> coveredMargins_ = [](bool) { return QMarginsF(); };
};

} // namespace graphloupe
