#include "widgets/canvas/kind_legend.h"

#include "widgets/canvas/picture_style.h"
#include "widgets/canvas/scene_painter.h"

#include <QPainter>
#include <QtMath>

#include <algorithm>
#include <array>

namespace graphloupe {

namespace {

constexpr int legendPadding = 8;
constexpr int legendLine = 16;
constexpr int legendIndent = legendPadding + 18;

QString kindTitle(OperatorKind kind) {
    constexpr std::array<const char*, operatorKindCount> titles{
        QT_TR_NOOP("Conv, matmul"), QT_TR_NOOP("Activation"),     QT_TR_NOOP("Normalisation"),
        QT_TR_NOOP("Pool, reduce"), QT_TR_NOOP("Control flow"),   QT_TR_NOOP("Quantisation"),
        QT_TR_NOOP("Arithmetic"),   QT_TR_NOOP("Reshape, slice"), QT_TR_NOOP("Constant"),
        QT_TR_NOOP("Other")};
    return QObject::tr(titles[static_cast<std::size_t>(kind)]);
}

} // namespace

KindLegend::KindLegend(QWidget* parent) : QWidget(parent) {
    setAccessibleName(tr("Colour legend"));
    setAttribute(Qt::WA_TransparentForMouseEvents);
    hide();
}

void KindLegend::describe(const std::shared_ptr<const Scene>& scene) {
    if (scene && described_.lock() == scene) {
        return;
    }
    described_ = scene;
    std::array<bool, operatorKindCount> isShown{};
    for (GroupId id{1}; scene && id.index < scene->tree->size(); ++id.index) {
        const Group& group = (*scene->tree)[id];
        if (scene->panels[group.parent.index] && !scene->open[id.index] && group.kind != Group::Kind::Shapes) {
            std::ranges::transform(isShown, (*scene->summaries)[id.index].kinds, isShown.begin(), std::logical_or{});
        }
    }
    kinds_.clear();
    QStringList titles;
    float widest = 0;
    for (std::size_t index = 0; index < isShown.size(); ++index) {
        if (isShown[index]) {
            titles << kindTitle(kinds_.emplace_back(static_cast<OperatorKind>(index)));
            widest = std::max(widest, pictureMetrics().width(titles.back(), TextStyle::Row));
        }
    }
    setAccessibleDescription(titles.join('\n'));
    resize(legendIndent + qCeil(widest) + legendPadding, static_cast<int>(kinds_.size()) * legendLine + legendPadding);
    update();
}

void KindLegend::paintEvent(QPaintEvent*) {
    const PictureStyle style = PictureStyle::of(palette());
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(style.groupBorder);
    painter.setBrush(style.card);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    double middle = (legendPadding + legendLine) / 2.0;
    for (const OperatorKind kind : kinds_) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(style.swatch(kind));
        painter.drawRoundedRect(QRectF(legendPadding, middle - 3, 12, 6), 3, 3);
        paintText(painter, {legendIndent, middle}, kindTitle(kind), TextStyle::Row, style.mutedText);
        middle += legendLine;
    }
}

} // namespace graphloupe
