#include "widgets/canvas/box_painter.h"

#include <QPainter>
#include <QPainterPath>

namespace graphloupe {
namespace {

constexpr double nodeRadius = 6;
constexpr double groupRadius = 9;
constexpr double paleOpacity = 0.4;

double widthOf(const QString& text, TextStyle style) {
    return pictureMetrics().width(text, style);
}

QRectF grown(const QRectF& rect, double by) {
    return rect.adjusted(-by, -by, by, by);
}

/// A rectangle with round corners at the top only.
QPainterPath capOf(const QRectF& rect, double radius) {
    QPainterPath path(rect.bottomLeft());
    path.arcTo(rect.left(), rect.top(), 2 * radius, 2 * radius, 180, -90);
    path.arcTo(rect.right() - 2 * radius, rect.top(), 2 * radius, 2 * radius, 90, -90);
    path.lineTo(rect.bottomRight());
    path.closeSubpath();
    return path;
}

void paintScaledTitle(QPainter& painter, QPointF start, double scale, const QString& text, const QColor& color) {
    const QTransform before = painter.transform();
    painter.setTransform(QTransform(before).translate(start.x(), start.y()).scale(scale, scale));
    paintText(painter, {}, text, TextStyle::Title, color);
    painter.setTransform(before);
}

QString titleWithCount(const Box& box) {
    return box.group && box.caption.startsWith(u'×') ? box.title + u"  " + box.caption : box.title;
}

} // namespace

BoxPainter::BoxPainter(QPainter& painter, const Picture& picture, const Box& box, bool isInSelection)
    : painter_(painter), picture_(picture), style_(picture.style), box_(box), tally_(picture.marks.of(box)),
      isInSelection_(isInSelection) {}

double BoxPainter::opacity() const {
    const MarkTable& marks = picture_.marks;
    if (marks.isTracing() && (box_.value ? !marks.isTraced(box_.value) : tally_.traced == 0)) {
        return 0.2;
    }
    return marks.isRunning() && !box_.value && tally_.ran == 0 && !tally_.current && !tally_.failed ? paleOpacity : 1;
}

void BoxPainter::paint() {
    painter_.setOpacity(opacity());
    if (!picture_.showsDetails()) {
        paintFromAfar();
    } else if (box_.kind == Box::Kind::Node) {
        paintNode();
    } else if (box_.kind == Box::Kind::Folded) {
        paintFolded();
    } else if (box_.kind == Box::Kind::Stub) {
        paintStub();
    } else {
        paintTerminal();
    }
    painter_.setOpacity(1);
    paintRing(box_.rect, box_.node ? nodeRadius : box_.group ? groupRadius : box_.rect.height() / 2);
    if (picture_.showsTitles()) {
        paintBadges();
    }
    paintBreakpoint();
}

void BoxPainter::paintCard(const QColor& fill, const QColor& border, double radius) {
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(style_.shadow);
    painter_.drawRoundedRect(box_.rect.adjusted(-0.5, 1, 0.5, 2), radius + 1, radius + 1);
    // Two fills are quicker than an outline.
    painter_.setBrush(border);
    painter_.drawRoundedRect(box_.rect, radius, radius);
    if (fill != border) {
        painter_.setBrush(fill);
        painter_.drawRoundedRect(grown(box_.rect, -1), radius - 1, radius - 1);
    }
}

void BoxPainter::paintNode() {
    const QColor fill = boxColor(picture_, box_);
    const bool isFaint = std::abs(qGray(fill.rgb()) - qGray(style_.background.rgb())) < 50;
    const QColor edge = isFaint ? blended(fill, style_.text, 0.14) : fill;
    const QColor rowsEdge = isFaint ? edge : blended(style_.card, fill, 0.55);
    paintCard(box_.rows.empty() ? fill : style_.card, box_.rows.empty() ? edge : rowsEdge, nodeRadius);
    if (!box_.rows.empty()) {
        painter_.fillPath(isFaint ? capOf(box_.header().adjusted(1, 1, -1, 0), nodeRadius - 1)
                                  : capOf(box_.header(), nodeRadius),
                          fill);
    }
    if (box_.unresolved) {
        painter_.setPen(QPen(style_.warning, 1.4, Qt::DashLine));
        painter_.setBrush(Qt::NoBrush);
        painter_.drawRoundedRect(box_.rect, nodeRadius, nodeRadius);
    }
    // What has not run is pale, but must still be readable.
    const bool isPale = painter_.opacity() == paleOpacity;
    if (isPale) {
        painter_.setOpacity(0.8);
    }
    paintHeader(box_.rows.empty() ? 0 : box_.rect.left() + Box::padding,
                inkOn(isPale ? blended(style_.card, fill, paleOpacity * 0.8) : fill));
    paintRows();
}

/// From `left`, or centred where that is 0.
void BoxPainter::paintHeader(double left, const QColor& ink) {
    const double title = widthOf(box_.title, TextStyle::Title);
    const double caption = box_.caption.isEmpty() ? 0 : Box::spacing + widthOf(box_.caption, TextStyle::Caption);
    const QPointF start(left != 0 ? left : box_.rect.center().x() - (title + caption) / 2,
                        box_.rows.empty() ? box_.rect.center().y() : box_.header().center().y());
    paintText(painter_, start, box_.title, TextStyle::Title, ink);
    const double captionLeft = box_.rows.empty() ? start.x() + title : box_.rect.right() - Box::padding - caption;
    paintText(painter_, {captionLeft + Box::spacing, start.y() + 0.7}, box_.caption, TextStyle::Caption,
              blended(ink, boxColor(picture_, box_), 0.22));
}

void BoxPainter::paintRows() {
    for (std::size_t index = 0; index < box_.rows.size(); ++index) {
        const Box::Row& row = box_.rows[index];
        const QRectF rect = box_.rowRect(index);
        const bool isSelected = row.value && picture_.marks.isSelected(row.value);
        if (isSelected || (row.value && row.value == picture_.hoveredValue)) {
            painter_.fillRect(rect.adjusted(1, 0, -1, 0), blended(style_.card, style_.accent, isSelected ? 0.22 : 0.1));
        }
        const double y = rect.center().y();
        double right = rect.right() - Box::padding;
        if (row.graph) {
            paintChevron({right - 1, y}, false, style_.accent);
            right -= 10;
        }
        const bool isMadeUp = row.value && picture_.marks.isMadeUp(weightBehind(*picture_.scene.model, row.value));
        const QColor ink = row.value && picture_.marks.hasProblem(row.value) ? style_.error
                           : isMadeUp                                        ? style_.warning
                           : row.graph || box_.group                         ? style_.mutedText
                                                                             : style_.text;
        const QString text = isMadeUp ? u'~' + row.text : row.text;
        paintText(painter_, {rect.left() + Box::padding, y}, row.name, TextStyle::Row,
                  row.graph ? style_.accent : style_.mutedText);
        paintText(painter_, {right - widthOf(text, TextStyle::Row), y}, text, TextStyle::Row, ink);
    }
}

void BoxPainter::paintChevron(QPointF center, bool pointsDown, const QColor& color) {
    std::array<QPointF, 3> points{{{-1.6, -3.2}, {1.6, 0}, {-1.6, 3.2}}};
    for (QPointF& point : points) {
        point = center + (pointsDown ? point.transposed() : point);
    }
    painter_.setPen(QPen(color, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter_.drawPolyline(points.data(), points.size());
}

void BoxPainter::paintGroupHeader(const QColor& ink) {
    QPointF at(box_.rect.left() + Box::padding, box_.header().center().y() + 1);
    paintChevron(at + QPointF(3, 0), box_.kind == Box::Kind::Open,
                 &box_ == picture_.hoveredBox ? style_.accent : blended(ink, style_.card, 0.3));
    at.rx() += Box::chevronWidth;
    paintText(painter_, at, box_.title, TextStyle::Title, ink);
    at.rx() += widthOf(box_.title, TextStyle::Title) + Box::spacing;
    if (box_.operatorKind == OperatorKind::Movement) {
        paintText(painter_, at + QPointF(0, 0.7), box_.caption, TextStyle::Caption, ink);
    } else if (!box_.caption.isEmpty()) {
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(style_.accent);
        painter_.drawRoundedRect(QRectF(at.x(), at.y() - 8, widthOf(box_.caption, TextStyle::Caption) + 12, 16), 8, 8);
        paintText(painter_, at + QPointF(6, 0), box_.caption, TextStyle::Caption, inkOn(style_.accent));
    }
}

void BoxPainter::paintFolded() {
    if (box_.rows.empty()) {
        const QColor fill = tally_.overlay ? boxColor(picture_, box_) : style_.background;
        painter_.setPen(QPen(style_.wire, 1, Qt::DotLine));
        painter_.setBrush(fill);
        painter_.drawRoundedRect(box_.rect, groupRadius, groupRadius);
        paintGroupHeader(blended(inkOn(fill), fill, 0.35));
        return;
    }
    const QColor border = blended(style_.border, style_.mutedText, 0.25);
    painter_.setPen(QPen(border, 1));
    painter_.setBrush(style_.card);
    // A repeat is a stack of cards.
    for (int card = box_.caption.isEmpty() ? 0 : 2; card > 0; --card) {
        painter_.drawRoundedRect(box_.rect.translated(3.5 * card, 2.0 * card), groupRadius, groupRadius);
    }
    paintCard(style_.card, border, groupRadius);
    if (tally_.overlay) {
        painter_.fillPath(capOf(box_.header(), groupRadius), boxColor(picture_, box_));
    }
    paintGroupHeader(tally_.overlay ? inkOn(boxColor(picture_, box_)) : style_.text);
    paintRows();
    paintComposition(4);
}

/// A bar of the operator kinds in the group, or of how much of it has run.
void BoxPainter::paintComposition(double thickness) {
    const QRectF bar(box_.rect.left() + Box::padding, box_.rect.bottom() - 8 - thickness,
                     box_.rect.width() - 2 * Box::padding, thickness);
    const auto& kinds = (*picture_.scene.summaries)[box_.group.index].kinds;
    const double total = std::accumulate(kinds.begin(), kinds.end(), 0.0);
    const auto paintPart = [&](double left, double width, const QColor& color) {
        painter_.setBrush(color);
        painter_.drawRoundedRect(QRectF(left, bar.top(), width, bar.height()), 2, 2);
    };
    painter_.setPen(Qt::NoPen);
    if (picture_.marks.isRunning() && tally_.ran > 0 && tally_.ran < tally_.size) {
        paintPart(bar.left(), bar.width(), style_.groupBorder);
        paintPart(bar.left(), std::max(4.0, bar.width() * tally_.ran / tally_.size), style_.current);
        return;
    }
    constexpr double least = 4;
    constexpr double gap = 1.5;
    const auto parts = static_cast<double>(kinds.size() - std::ranges::count(kinds, 0U));
    double left = bar.left();
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
        if (kinds[kind] > 0) {
            const double width = least + (bar.width() + gap - parts * (least + gap)) * kinds[kind] / total;
            paintPart(left, width, style_.swatch(static_cast<OperatorKind>(kind)));
            left += width + gap;
        }
    }
}

void BoxPainter::paintTerminal() {
    const QColor fill = boxColor(picture_, box_);
    const double radius = box_.rect.height() / 2;
    if (box_.unresolved) {
        painter_.setPen(QPen(style_.error, 1.4, Qt::DashLine));
        painter_.setBrush(fill);
        painter_.drawRoundedRect(box_.rect, radius, radius);
    } else {
        paintCard(fill, style_.terminal, radius);
    }
    paintHeader(0, box_.unresolved ? style_.error : inkOn(fill));
}

void BoxPainter::paintStub() {
    const bool isLit = box_.value == picture_.hoveredValue || picture_.marks.isSelected(box_.value);
    const double radius = box_.rect.height() / 2;
    painter_.setPen(QPen(isLit ? style_.accent : style_.border, 1));
    painter_.setBrush(style_.background);
    painter_.drawRoundedRect(box_.rect, radius, radius);
    paintText(painter_, box_.rect.center() - QPointF(widthOf(box_.title, TextStyle::Label) / 2, 0), box_.title,
              TextStyle::Label, isLit ? style_.accent : style_.mutedText);
}

/// One colour, and the title as large as fits.
void BoxPainter::paintFromAfar() {
    const QColor fill = boxColor(picture_, box_);
    if (!picture_.showsCurves()) {
        const QSizeF pixel = QSizeF(1, 1) / picture_.zoom;
        painter_.fillRect(QRectF(box_.rect.topLeft(), box_.rect.size().expandedTo(pixel)), fill);
        return;
    }
    const double radius = box_.value ? box_.rect.height() / 2 : groupRadius;
    painter_.setPen(box_.node ? QPen(Qt::NoPen) : QPen(style_.wire, picture_.lineWidth(1)));
    painter_.setBrush(box_.group && !tally_.overlay ? style_.card : fill);
    if (picture_.hasManyBoxes && box_.node) {
        painter_.setRenderHint(QPainter::Antialiasing, false);
        painter_.fillRect(box_.rect, fill);
        painter_.setRenderHint(QPainter::Antialiasing);
    } else {
        painter_.drawRoundedRect(box_.rect, radius, radius);
    }
    const QString title = titleWithCount(box_);
    const double width = widthOf(title, TextStyle::Title);
    const double fitting = std::min({(box_.rect.width() - 12) / width, box_.rect.height() / 16, 0.9 / picture_.zoom});
    // Few sizes of type keep the glyph cache small.
    const double pixels = std::floor(fitting * picture_.zoom * textSize(TextStyle::Title));
    if (pixels >= (picture_.hasManyBoxes ? 7 : 5) && box_.kind != Box::Kind::Stub) {
        const double scale = pixels / picture_.zoom / textSize(TextStyle::Title);
        paintScaledTitle(painter_, box_.rect.center() - QPointF(width * scale / 2, 0), scale, title,
                         inkOn(painter_.brush().color()));
    }
    if (box_.kind == Box::Kind::Folded && !box_.rows.empty() && picture_.showsTitles()) {
        paintComposition(8);
    }
}

void BoxPainter::paintFrame(const QColor& fill, const QRectF& area) {
    // A group may be a hundred screens tall, and all but what is near the screen is left out.
    const QRectF rect = box_.rect & grown(area, 4 * groupRadius + 8 / picture_.zoom);
    const double radius = picture_.showsCurves() ? groupRadius : 0;
    const bool isRepeat = !box_.caption.isEmpty();
    const QColor border = isRepeat ? blended(style_.groupBorder, style_.accent, 0.4) : style_.groupBorder;
    painter_.setPen(QPen(&box_ == picture_.hoveredBox ? style_.wire : border, picture_.lineWidth(1)));
    painter_.setBrush(fill);
    painter_.drawRoundedRect(rect, radius, radius);
    paintRing(rect, radius);
}

void BoxPainter::paintGroupTitle(const QRectF& area, const QColor& fill) {
    if (picture_.showsDetails()) {
        if (box_.header().intersects(area)) {
            paintGroupHeader(blended(style_.text, style_.mutedText, 0.45));
            paintBadges();
        }
        return;
    }
    // From afar a large group is named as on a map, where no inner group's name is in the way.
    const QString title = titleWithCount(box_);
    const double scale = 11 / textSize(TextStyle::Title) / picture_.zoom;
    const QRectF plate(box_.rect.topLeft() + QPointF(3, 2) * scale,
                       QSizeF(widthOf(title, TextStyle::Title) + 8, 17) * scale);
    const bool isInTheWay = std::ranges::any_of(box_.panel->boxes, [&](const Box& inner) {
        return inner.rect.translated(box_.rect.topLeft()).intersects(plate.adjusted(0, 0, 0, -4 * scale));
    });
    if (box_.rect.contains(plate) && !isInTheWay && plate.intersects(area)) {
        painter_.fillRect(plate, fill);
        paintScaledTitle(painter_, {plate.left() + 4 * scale, plate.center().y()}, scale, title, style_.mutedText);
    }
}

void BoxPainter::paintRing(const QRectF& rect, double radius) {
    double offset = 0;
    const auto ring = [&](const QColor& color, double width, Qt::PenStyle dashes = Qt::SolidLine) {
        width = std::max(width, width * 0.7 / picture_.zoom);
        offset += width / 2 + 1;
        painter_.setPen(QPen(color, width, dashes));
        painter_.setBrush(Qt::NoBrush);
        painter_.drawRoundedRect(grown(rect, offset), radius + offset, radius + offset);
        offset += width / 2;
    };
    const bool isLeaf = box_.kind != Box::Kind::Open || !picture_.showsCurves();
    const std::vector<NodeMarks>& kinds = picture_.marks.markKinds();
    const auto mark =
        static_cast<std::size_t>(std::ranges::find_if(tally_.marks, std::identity{}) - tally_.marks.begin());
    if (isLeaf && mark < kinds.size()) {
        ring(kinds[mark].color, 2);
    }
    if (isLeaf && (tally_.failed || tally_.current)) {
        ring(tally_.failed ? style_.error : style_.current, 3.5);
        // It is nearly always selected too, and a second ring would cover its edge's label.
        return;
    }
    if (isInSelection_ || box_.kind == Box::Kind::Stub) {
        return;
    }
    if (box_.value ? picture_.marks.isSelected(box_.value) : tally_.selected > 0 && tally_.selected == tally_.size) {
        ring(style_.accent, 2);
    } else if (tally_.selected > 0 && box_.kind == Box::Kind::Folded) {
        ring(style_.accent, 1.5, Qt::DashLine);
    } else if (&box_ == picture_.hoveredBox && box_.kind != Box::Kind::Open) {
        ring(blended(style_.background, style_.accent, 0.45), 1.5);
    }
}

void BoxPainter::paintBadge(double& right, const QString& text, const QColor& fill) {
    const double textWidth = widthOf(text, TextStyle::Label);
    const double width = std::max(15.0, textWidth + 9);
    const QRectF rect(right - width, box_.rect.top() - 10, width, 15);
    painter_.setPen(QPen(style_.background, 1));
    painter_.setBrush(fill);
    painter_.drawRoundedRect(rect, 7.5, 7.5);
    paintText(painter_, rect.center() - QPointF(textWidth / 2, 0), text, TextStyle::Label, inkOn(fill));
    right -= width + 2;
}

void BoxPainter::paintBadges() {
    double right = box_.rect.right() + 7;
    const auto counted = [&](const QString& symbol, std::uint32_t count) {
        return box_.group || count > 1 ? symbol + u' ' + QString::number(count) : symbol;
    };
    if (tally_.overlay) {
        paintBadge(right, picture_.marks.overlayText(*tally_.overlay),
                   box_.panel ? style_.groupBorder : style_.terminal);
    }
    if (box_.panel) {
        return;
    }
    if (tally_.failed) {
        paintBadge(right, QStringLiteral("failed"), style_.error);
    }
    if (const std::uint32_t count = tally_.errors + tally_.warnings; count > 0) {
        paintBadge(right, counted(QStringLiteral("!"), count), tally_.errors > 0 ? style_.error : style_.warning);
    }
    const std::vector<NodeMarks>& kinds = picture_.marks.markKinds();
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
        if (tally_.marks[kind] > 0) {
            paintBadge(right, counted(kinds[kind].symbol, tally_.marks[kind]), kinds[kind].color);
        }
    }
    if (const NodeMarks* mark = picture_.marks.markOf(box_.value); mark && box_.kind != Box::Kind::Stub) {
        paintBadge(right, mark->symbol, mark->color);
    } else if (box_.kind == Box::Kind::Input && picture_.marks.isMadeUp(box_.value)) {
        paintBadge(right, QStringLiteral("~"), style_.warning);
    }
}

void BoxPainter::paintBreakpoint() {
    const bool isOffered =
        box_.node && &box_ == picture_.hoveredBox && picture_.offersBreakpoints && picture_.showsDetails();
    if (tally_.breakpoints == 0 && !isOffered) {
        return;
    }
    const double radius = std::max(5.5, 3 / picture_.zoom);
    painter_.setPen(QPen(tally_.breakpoints > 0 ? style_.background : style_.error, 1.2));
    painter_.setBrush(tally_.breakpoints > 0 ? QColor(0xe5372a) : style_.background);
    painter_.drawEllipse(QPointF(box_.rect.left(), box_.header().center().y()), radius, radius);
}

} // namespace graphloupe
