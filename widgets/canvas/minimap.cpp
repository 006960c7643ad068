#include "widgets/canvas/minimap.h"

#include "widgets/canvas/scene_painter.h"

#include <QMouseEvent>
#include <QPainter>

namespace graphloupe {
namespace {

constexpr double inset = 7;

QRectF atLeast(const QRectF& rect, double size) {
    QRectF grown(QPointF(), rect.size().expandedTo({size, size}));
    grown.moveCenter(rect.center());
    return grown;
}

} // namespace

Minimap::Minimap(Canvas& canvas, const SceneLayout& layout, Camera& camera, const CanvasSelection& selection,
                 const CanvasMarks& marks)
    : QWidget(&canvas), layout_(layout), camera_(camera), selection_(selection), marks_(marks) {
    setAccessibleName(Canvas::tr("Minimap"));
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_NoMousePropagation);
}

QSize Minimap::sizeHint() const {
    const QSizeF most =
        QSizeF(170, 210).boundedTo({camera_.widgetSize().width() * 0.22, camera_.widgetSize().height() * 0.4});
    return camera_.sceneBounds().size().scaled(most, Qt::KeepAspectRatio).expandedTo({76, 64}).toSize();
}

QTransform Minimap::sceneToWidget() const {
    const QRectF& bounds = camera_.sceneBounds();
    return {(width() - 2 * inset) / std::max(bounds.width(), 1.0),   0,     0,
            (height() - 2 * inset) / std::max(bounds.height(), 1.0), inset, inset};
}

void Minimap::redraw() {
    const PictureStyle style = PictureStyle::of(palette());
    picture_ = QPixmap(size() * devicePixelRatio());
    picture_.setDevicePixelRatio(devicePixelRatio());
    picture_.fill(Qt::transparent);
    QPainter painter(&picture_);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(style.groupBorder);
    painter.setBrush(blended(style.background, style.card, 0.7));
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);

    const Picture picture{*layout_.scene(), style, *marks_.table(), {}, 0};
    const QTransform transform = sceneToWidget();
    std::vector<std::tuple<const Panel*, QPointF, int>> panels{{&layout_.scene()->root(), {}, 0}};
    for (std::size_t i = 0; i < panels.size(); ++i) {
        const auto [panel, origin, depth] = panels[i];
        for (const Box& box : panel->boxes) {
            const QRectF rect = transform.mapRect(box.rect.translated(origin));
            if (box.panel && std::min(rect.width(), rect.height()) >= 1.5) {
                painter.fillRect(rect, blended(style.background, style.wire, depth % 2 == 0 ? 0.16 : 0.07));
                panels.emplace_back(box.panel.get(), origin + box.rect.topLeft(), depth + 1);
            } else {
                painter.fillRect(atLeast(rect, 0.5), boxColor(picture, box));
            }
        }
    }
}

void Minimap::paintEvent(QPaintEvent*) {
    if (!layout_.scene()) {
        return;
    }
    const MarkTable& marks = *marks_.table();
    const auto look =
        std::tuple(palette().cacheKey(), size(), devicePixelRatio(), marks.overlayTitle(), marks.overlayMost());
    if (drawnScene_.lock() != layout_.scene() || drawnLook_ != look) {
        drawnScene_ = layout_.scene();
        drawnLook_ = look;
        redraw();
    }
    const PictureStyle style = PictureStyle::of(palette());
    const QTransform transform = sceneToWidget();
    QPainter painter(this);
    painter.drawPixmap(0, 0, picture_);
    painter.setRenderHint(QPainter::Antialiasing);
    QColor wash = style.accent;
    wash.setAlpha(28);
    painter.setPen(QPen(style.accent, 1.2));
    painter.setBrush(wash);
    painter.drawRoundedRect(atLeast(transform.mapRect(camera_.visible()), 4) & QRectF(rect()).adjusted(3, 3, -3, -3), 2,
                            2);

    const RunMarks& run = marks_.run();
    const NodeId current = run.failed || run.current.empty() ? run.failed : run.current.front();
    for (const auto& [placed, color] :
         {std::pair(selection_.box(), style.accent),
          {findBox(*layout_.scene(), current), run.failed ? style.error : style.current}}) {
        if (placed) {
            painter.setPen(style.background);
            painter.setBrush(color);
            painter.drawEllipse(transform.map(placed.rect().center()), 3.5, 3.5);
        }
    }
}

void Minimap::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons().testFlag(Qt::LeftButton)) {
        camera_.centerOn(sceneToWidget().inverted().map(event->position()));
    }
}

} // namespace graphloupe
