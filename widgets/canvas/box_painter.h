#pragma once

#include "widgets/canvas/scene_painter.h"

namespace graphloupe {

/// Paints one box, in the coordinates of its panel.
class BoxPainter {
public:
    /// `isInSelection` says that a group around it is selected as a whole.
    BoxPainter(QPainter& painter, const Picture& picture, const Box& box, bool isInSelection);

    /// An open group's, before what it holds. `area` is what is in sight.
    void paintFrame(const QColor& fill, const QRectF& area);
    /// An open group's, after what it holds.
    void paintGroupTitle(const QRectF& area, const QColor& fill);
    /// Any other box.
    void paint();

private:
    void paintNode();
    void paintFolded();
    void paintComposition(double thickness);
    void paintTerminal();
    void paintStub();
    void paintFromAfar();

    void paintCard(const QColor& fill, const QColor& border, double radius);
    void paintHeader(double left, const QColor& ink);
    void paintGroupHeader(const QColor& ink);
    void paintRows();
    void paintChevron(QPointF center, bool pointsDown, const QColor& color);
    void paintRing(const QRectF& rect, double radius);
    void paintBadges();
    void paintBadge(double& right, const QString& text, const QColor& fill);
    void paintBreakpoint();
    double opacity() const;

    QPainter& painter_;
    const Picture& picture_;
    const PictureStyle& style_;
    const Box& box_;
    const MarkTable::Tally& tally_;
    bool isInSelection_;
};

} // namespace graphloupe
