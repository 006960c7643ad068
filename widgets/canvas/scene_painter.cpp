#include "widgets/canvas/scene_painter.h"

#include "core/layout/scene_query.h"
#include "widgets/canvas/box_painter.h"
#include "widgets/canvas/wire_thinning.h"

#include <QPainter>
#include <QPainterPath>

namespace graphloupe {
namespace {

constexpr double arrowLength = 6;

bool touches(const QRectF& area, QPointF a, QPointF b) {
    return QRectF(a, b).normalized().adjusted(-10, -10, 10, 10).intersects(area);
}

QPointF clamped(QPointF point, const QRectF& area) {
    return {std::clamp(point.x(), area.left(), area.right()), std::clamp(point.y(), area.top(), area.bottom())};
}

/// A wide stroke costs more than its length, so of a curve that is much larger than the view only pieces are drawn.
void addVisiblePieces(QPainterPath& path, const Curve& curve, const QRectF& area) {
    constexpr double steps = 96;
    QPointF from = curve.points.front();
    for (int step = 1; step <= steps; ++step) {
        const QPointF to = curve.at(step / steps);
        if (touches(area, from, to)) {
            if (path.currentPosition() != from) {
                path.moveTo(from);
            }
            path.lineTo(to);
        }
        from = to;
    }
}

/// Paints a panel and those within it, which nest no deeper than the group tree lets them.
class PanelPainter {
public:
    PanelPainter(QPainter& painter, const Picture& picture, const Panel& panel, const QRectF& area, int depth)
        : painter_(painter), picture_(picture), style_(picture.style), panel_(panel), area_(area), depth_(depth),
          horizontal_(picture.scene.options.horizontal) {
        const MarkTable::Tally& tally = picture.marks.of(panel.group);
        isSelected_ = depth > 0 && tally.selected == tally.size;
    }

    void paint() {
        const double margin = 12 + 6 / picture_.zoom;
        const QRectF near = area_.adjusted(-margin, -margin, margin, margin);
        for (const Box& box : panel_.boxes) {
            if (box.panel && box.rect.intersects(near)) {
                paintGroup(box);
            }
        }
        paintWires();
        for (const Outlet& outlet : panel_.outlets) {
            if (picture_.showsDetails() && outlet.rect.intersects(near)) {
                paintLabel(outlet);
            }
        }
        for (const Box& box : panel_.boxes) {
            if (!box.panel && box.rect.intersects(near)) {
                BoxPainter(painter_, picture_, box, isSelected_).paint();
            }
        }
        if (picture_.isEditable && picture_.showsDetails()) {
            paintPorts();
        }
    }

private:
    void paintGroup(const Box& box) {
        BoxPainter frame(painter_, picture_, box, isSelected_);
        const QSizeF pixels = box.rect.size() * picture_.zoom;
        if (!picture_.showsCurves() && std::min(pixels.width(), pixels.height()) < 6 &&
            std::max(pixels.width(), pixels.height()) < 60) {
            frame.paint();
            return;
        }
        const QColor fill = style_.groupFill(depth_ + 1);
        frame.paintFrame(fill, area_);
        const QTransform outside = painter_.transform();
        painter_.translate(box.rect.topLeft());
        PanelPainter(painter_, picture_, *box.panel, area_.translated(-box.rect.topLeft()), depth_ + 1).paint();
        painter_.setTransform(outside);
        frame.paintGroupTitle(area_, fill);
    }

    bool isLit(ValueId value) const { return value == picture_.hoveredValue || picture_.marks.isSelected(value); }
    bool isLit(const Wire& wire) const { return isLit(wire.value) || picture_.marks.touchesSelection(wire); }

    QColor colorOf(const Wire& wire, bool lit) const {
        const NodeMarks* mark = picture_.marks.markOf(wire.value);
        const QColor unlit = mark ? mark->color : style_.wire;
        const QColor color = lit ? style_.accent : picture_.marks.hasProblem(wire.value) ? style_.error : unlit;
        const double faded = !picture_.marks.isTraced(wire, panel_) ? 0.8 : !lit && !picture_.showsTitles() ? 0.35 : 0;
        return faded > 0 ? blended(color, style_.groupFill(depth_), faded) : color;
    }

    void paintWires() {
        std::vector<const Wire*> wires;
        for (const Wire& wire : panel_.wires) {
            if (wire.bounds.intersects(area_)) {
                wires.push_back(&wire);
            }
        }

        // Edges that are lit go on top of those that share their lanes.
        const auto firstLit =
            std::ranges::stable_partition(wires, [&](const Wire* wire) { return !isLit(*wire); }).begin();
        paintWires({wires.begin(), firstLit}, false);
        paintWires({firstLit, wires.end()}, true);
        painter_.setRenderHint(QPainter::Antialiasing, picture_.showsCurves());
    }

    void paintWires(std::vector<const Wire*> wires, bool lit) {
        // Many panels may be in sight at once, so each gets edges by its share of the screen.
        const QSizeF pixels = (area_ & QRectF(QPointF(), panel_.size)).size() * picture_.zoom;
        const auto most = static_cast<std::size_t>(std::clamp(pixels.width() * pixels.height() / 6000, 100.0, 240.0));
        const bool isThinned = picture_.isLive && wires.size() > most;
        if (isThinned) {
            thinWires(wires, panel_, area_, picture_.zoom, most);
        }
        painter_.setRenderHint(QPainter::Antialiasing, picture_.showsCurves() && !isThinned);
        for (const Wire* wire : wires) {
            paintWire(*wire, lit, lit || isThinned || picture_.marks.isTracing());
        }
    }

    /// Without `isWhole`, it starts where it parts from the other edges of its value.
    void paintWire(const Wire& wire, bool lit, bool isWhole) {
        const std::vector<QPointF>& points = wire.route.points;
        const QPointF flow = horizontal_ ? QPointF(1, 0) : QPointF(0, 1);
        const Box* target = wire.to == Wire::border ? nullptr : &panel_.boxes[wire.to];
        const bool hasArrow = target != nullptr && !target->panel &&
                              (picture_.hasManyWires ? picture_.showsDetails() : picture_.showsTitles());
        const QRectF near = area_.adjusted(-20, -20, 20, 20);
        QPainterPath path;
        for (std::size_t end = isWhole ? 1 : wire.route.branch + 1; end < points.size(); ++end) {
            if (!touches(area_, points[end - 1], points[end])) {
                continue;
            }
            Curve curve = curveOf(wire.route, end, horizontal_);
            auto& [from, first, second, to] = curve.points;
            const bool isStraight = curve.isStraight();
            if (isStraight) {
                from = clamped(from, near);
                to = clamped(hasArrow && end + 1 == points.size() ? to - flow * (arrowLength - 1) : to, near);
            }
            if (path.elementCount() == 0 || path.currentPosition() != from) {
                path.moveTo(from);
            }
            if (isStraight || !picture_.showsCurves()) {
                path.lineTo(to);
            } else if ((to - from).manhattanLength() > area_.width() && !picture_.hasManyWires) {
                addVisiblePieces(path, curve, area_);
            } else {
                path.cubicTo(first, second, to);
            }
        }
        const QColor color = colorOf(wire, lit);
        const double width = picture_.marks.isSelected(wire.value) ? std::max(2.2, 1.6 / picture_.zoom)
                             : lit                                 ? 1.6
                                                                   : 1.15;
        painter_.strokePath(path, QPen(color, picture_.hasManyWires ? 0 : picture_.lineWidth(width),
                                       wire.captured ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap));
        if (hasArrow && near.contains(points.back())) {
            paintArrow(wire, flow, color);
        }
    }

    void paintArrow(const Wire& wire, QPointF flow, const QColor& color) {
        const QPointF tip = wire.route.points.back();
        const QPointF base = tip - flow * arrowLength;
        const QPointF side = flow.transposed() * 3.2;
        const std::array corners{tip, base + side, base - side};
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(color);
        painter_.drawConvexPolygon(corners.data(), corners.size());
        if (wire.numbered && picture_.zoom >= 0.7 && picture_.marks.isTraced(wire, panel_)) {
            const QTransform before = painter_.transform();
            painter_.translate(tip + (horizontal_ ? QPointF(-6, -7) : QPointF(4.5, -5)));
            painter_.scale(0.8, 0.8);
            paintText(painter_, {}, QString::number(wire.use.slot), TextStyle::Label, style_.mutedText);
            painter_.setTransform(before);
        }
    }

    void paintLabel(const Outlet& outlet) {
        const Type real = picture_.realTypeOf ? picture_.realTypeOf(outlet.value) : Type{};
        QString text = real.isKnown() && picture_.literalOf ? picture_.literalOf(outlet.value, real) : QString();
        if (text.isEmpty()) {
            text = real.isKnown() ? edgeText(real) : outlet.text;
        }
        if (text.isEmpty()) {
            return;
        }
        // A type from a run gets the room that was kept for the inferred one.
        const double natural = pictureMetrics().width(text, TextStyle::Label);
        const double scale = std::min(1.0, (outlet.rect.width() + (horizontal_ ? 8 : 20)) / natural);
        QRectF plate(0, 0, natural * scale + 6, outlet.rect.height());
        plate.moveCenter(outlet.rect.center());
        painter_.fillRect(plate, style_.groupFill(depth_));
        const QColor ink = isLit(outlet.value) ? style_.accent : real.isKnown() ? style_.text : style_.mutedText;
        const QTransform before = painter_.transform();
        painter_.translate(plate.left() + 3, plate.center().y());
        painter_.scale(scale, scale);
        paintText(painter_, {}, text, TextStyle::Label,
                  picture_.marks.isTraced(outlet.value) ? ink : blended(ink, style_.background, 0.8));
        painter_.setTransform(before);
    }

    void paintPorts() {
        const auto isHovered = [&](std::uint32_t box) {
            return box != Wire::border && &panel_.boxes[box] == picture_.hoveredBox;
        };
        painter_.setPen(QPen(style_.accent, 1.4));
        painter_.setBrush(style_.card);
        for (const Wire& wire : panel_.wires) {
            if (wire.use.graph && isHovered(wire.to)) {
                painter_.drawEllipse(wire.route.points.back(), 3.5, 3.5);
            }
        }
        for (const Outlet& outlet : panel_.outlets) {
            if (isHovered(outlet.box)) {
                painter_.drawEllipse(outlet.port, 3.5, 3.5);
            }
        }
    }

    QPainter& painter_;
    const Picture& picture_;
    const PictureStyle& style_;
    const Panel& panel_;
    QRectF area_;
    int depth_;
    bool horizontal_;
    bool isSelected_ = false;
};

/// Hairlines and square corners are many times quicker, and a crowd is clearer for them.
void noteCrowds(Picture& picture) {
    constexpr double mostWirePixels = 25'000;
    constexpr std::size_t mostBoxes = 500;
    double wirePixels = 0;
    std::size_t boxes = 0;
    forEachPanel(picture.scene, picture.area, [&](const Panel& panel, QPointF origin) {
        const QRectF area = picture.area.translated(-origin);
        for (auto wire = panel.wires.begin(); wire != panel.wires.end() && wirePixels <= mostWirePixels; ++wire) {
            const QSizeF inSight = (wire->bounds & area).size();
            wirePixels += std::max(inSight.width(), inSight.height()) * picture.zoom;
        }
        boxes += std::ranges::count_if(panel.boxes, [&](const Box& box) { return box.rect.intersects(area); });
    });
    picture.hasManyWires = wirePixels > mostWirePixels;
    picture.hasManyBoxes = boxes > mostBoxes;
}

} // namespace

void paintPicture(QPainter& painter, Picture picture) {
    if (picture.isLive) {
        noteCrowds(picture);
    }
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing, picture.showsCurves());
    PanelPainter(painter, picture, picture.scene.root(), picture.area, 0).paint();
    painter.restore();
}

void paintText(QPainter& painter, QPointF start, const QString& text, TextStyle style, const QColor& color) {
    if (!text.isEmpty()) {
        painter.setFont(pictureFont(style));
        painter.setPen(color);
        painter.drawText(start + QPointF(0, textSize(style) * 0.35), text);
    }
}

QColor boxColor(const Picture& picture, const Box& box) {
    const PictureStyle& style = picture.style;
    if (box.value) {
        return box.unresolved                ? blended(style.card, style.error, 0.1)
               : box.kind == Box::Kind::Stub ? style.groupBorder
               : (*picture.scene.model)[box.value].graph != picture.scene.tree->graph() ? style.card
                                                                                        : style.terminal;
    }
    if (picture.marks.hasOverlay()) {
        const std::optional<double> value = picture.marks.of(box).overlay;
        return value ? style.heat(picture.marks.overlayLevel(*value)) : style.fill(OperatorKind::Movement);
    }
    if (box.group) {
        return blended(style.groupBorder, style.wire, 0.6);
    }
    if (box.unresolved) {
        return blended(style.card, style.warning, 0.14);
    }
    // From afar there is no outline to set a faint node off.
    const bool isFaint = box.operatorKind == OperatorKind::Movement && !picture.showsDetails();
    return isFaint ? blended(style.fill(box.operatorKind), style.border, 0.7) : style.fill(box.operatorKind);
}

} // namespace graphloupe
