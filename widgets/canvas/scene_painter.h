#pragma once

#include "widgets/canvas/mark_table.h"
#include "widgets/canvas/picture_style.h"

class QPainter;

namespace graphloupe {

/// One painting of a scene: the canvas and every export go through this.
struct Picture {
    const Scene& scene;
    const PictureStyle& style;
    const MarkTable& marks;
    /// The part of the scene that matters. Whatever lies outside it is skipped.
    QRectF area;
    /// Decides how much detail there is.
    double zoom = 1;

    /// On screen, where speed counts.
    bool isLive = false;
    // Set by paintPicture where so much is in sight that it must be drawn more plainly to be quick.
    bool hasManyBoxes = false;
    bool hasManyWires = false;
    const Box* hoveredBox = nullptr;
    ValueId hoveredValue;
    /// The box under the cursor shows its ports.
    bool isEditable = false;
    bool offersBreakpoints = false;
    std::function<Type(ValueId)> realTypeOf;
    std::function<QString(ValueId, const Type&)> literalOf;

    // Below these zooms the rows and labels, the titles, and the curves and corners go.
    bool showsDetails() const { return zoom >= 0.5; }
    bool showsTitles() const { return zoom >= 0.22; }
    bool showsCurves() const { return zoom >= 0.07; }
    /// In the scene's units, but never under a pixel.
    double lineWidth(double width) const { return std::max(width, 0.99 / zoom); }
};

/// The painter's coordinates must be the scene's. The background is the caller's.
void paintPicture(QPainter& painter, Picture picture);

/// With the middle of its left side at `start`.
void paintText(QPainter& painter, QPointF start, const QString& text, TextStyle style, const QColor& color);
/// The colour that stands for a box from afar.
QColor boxColor(const Picture& picture, const Box& box);

} // namespace graphloupe
