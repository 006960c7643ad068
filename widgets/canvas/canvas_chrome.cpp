#include "widgets/canvas/canvas_chrome.h"

#include "widgets/canvas/kind_legend.h"
#include "widgets/canvas/minimap.h"
#include "widgets/canvas/scene_painter.h"
#include "widgets/common/plain_text.h"
#include "widgets/theme/theme.h"

#include <QAction>
#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QProgressBar>
#include <QPushButton>
#include <QToolButton>

namespace graphloupe {
namespace {

constexpr int margin = 12;

QFrame* makeCard(QWidget* parent, int padding) {
    auto* card = new QFrame(parent);
    theme::setLook(card, theme::Look::Card);
    card->setAttribute(Qt::WA_NoMousePropagation);
    card->setCursor(Qt::ArrowCursor);
    auto* row = new QHBoxLayout(card);
    row->setContentsMargins(padding, padding, padding, padding);
    row->setSpacing(padding > 2 ? padding : 0);
    card->hide();
    return card;
}

double widthOf(const QString& text) {
    return pictureMetrics().width(text, TextStyle::Row);
}

void paintPlate(QPainter& painter, const QRectF& rect, const PictureStyle& style) {
    painter.setPen(style.groupBorder);
    painter.setBrush(style.card);
    painter.drawRoundedRect(rect.toRect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
}

} // namespace

CanvasChrome::CanvasChrome(Canvas& canvas, const SceneLayout& layout, Camera& camera, const CanvasSelection& selection,
                           const CanvasMarks& marks, CanvasNavigator& navigator, CanvasExporter& exporter,
                           const CanvasActions& actions)
    : canvas_(canvas), layout_(layout), camera_(camera), marks_(marks), navigator_(navigator), exporter_(exporter),
      actions_(actions), minimap_(new Minimap(canvas, layout, camera, selection, marks)),
      legend_(new KindLegend(&canvas)) {
    minimap_->hide();
    makeButtons();
    makeProgress();
    for (const Canvas::Action which : {Canvas::Action::Minimap, Canvas::Action::Legend}) {
        QObject::connect(actions_[which], &QAction::toggled, &canvas_, [this] {
            update();
            canvas_.update();
        });
    }
}

void CanvasChrome::makeButtons() {
    using enum Canvas::Action;
    buttons_ = makeCard(&canvas_, 2);
    for (const Canvas::Action which : {FoldAll, UnfoldAll, ZoomOut, ZoomIn, Fit}) {
        QAction* action = actions_[which];
        action->setToolTip(
            QStringLiteral("%1 (%2)").arg(action->text(), action->shortcut().toString(QKeySequence::NativeText)));
        auto* button = new QToolButton(buttons_);
        button->setDefaultAction(action);
        button->setAutoRaise(true);
        button->setFocusPolicy(Qt::NoFocus);
        button->setAccessibleName(action->text());
        buttons_->layout()->addWidget(button);
    }
}

void CanvasChrome::makeProgress() {
    progress_ = makeCard(&canvas_, 8);
    progressText_ = plainLabel({}, progress_);
    progressBar_ = new QProgressBar(progress_);
    progressBar_->setTextVisible(false);
    progressBar_->setFixedWidth(160);
    progressBar_->setAccessibleName(Canvas::tr("Progress"));
    auto* cancel = new QPushButton(Canvas::tr("Cancel"), progress_);
    for (QWidget* widget : std::initializer_list<QWidget*>{progressText_, progressBar_, cancel}) {
        progress_->layout()->addWidget(widget);
    }
    QObject::connect(cancel, &QPushButton::clicked, &canvas_, [this] {
        exporter_.cancel();
        navigator_.cancelLayout();
    });
    // Work that is over within this time shows no bar at all.
    progressTimer_.setInterval(250);
    QObject::connect(&progressTimer_, &QTimer::timeout, &canvas_, [this] { showProgress(); });
}

void CanvasChrome::showProgress() {
    const double fraction = exporter_.isRunning() ? exporter_.fractionDone() : layout_.fractionDone();
    progressText_->setText(exporter_.isRunning() ? Canvas::tr("Exporting") : Canvas::tr("Laying out"));
    progressBar_->setRange(0, fraction < 0 ? 0 : 1000);
    progressBar_->setValue(static_cast<int>(fraction * 1000));
    progress_->adjustSize();
    progress_->show();
    update();
}

bool CanvasChrome::adaptToScene() {
    constexpr int narrowestForLegend = 520;
    static_cast<QBoxLayout*>(buttons_->layout())
        ->setDirection(layout_.options().horizontal ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    buttons_->adjustSize();
    legend_->describe(layout_.scene());
    return !legend_->isEmpty() && actions_.isChecked(Canvas::Action::Legend) && canvas_.width() >= narrowestForLegend;
}

QMarginsF CanvasChrome::coveredMargins(bool withMinimap) {
    const auto withMargin = [](QSize size) { return QSizeF(size + QSize(margin, margin)); };
    const QSizeF legend = adaptToScene() ? withMargin(legend_->size()) : QSizeF(0, 0);
    const QSizeF buttons = withMargin(buttons_->size());
    const QSizeF minimap =
        withMinimap && actions_.isChecked(Canvas::Action::Minimap) ? withMargin(minimap_->sizeHint()) : QSizeF(0, 0);
    if (layout_.options().horizontal) {
        return {0, minimap.height(), 0, std::max(legend.height(), buttons.height())};
    }
    return {legend.width(), 0, std::max(minimap.width(), buttons.width()), 0};
}

void CanvasChrome::update() {
    const QRect area = canvas_.rect().adjusted(margin, margin, -margin, -margin);
    if (!layout_.isRunning() && !exporter_.isRunning()) {
        progressTimer_.stop();
        progress_->hide();
    } else if (!progressTimer_.isActive()) {
        progressTimer_.start();
    }
    progress_->move(area.center().x() - progress_->width() / 2, area.top());

    const bool hasPicture = layout_.hasBoxes();
    legend_->setVisible(adaptToScene() && hasPicture);
    legend_->move(area.bottomLeft() - legend_->rect().bottomLeft());
    buttons_->setVisible(hasPicture);
    buttons_->move(area.bottomRight() - buttons_->rect().bottomRight());

    minimap_->setVisible(hasPicture && actions_.isChecked(Canvas::Action::Minimap) && area.width() > 360 &&
                         !camera_.visible().contains(camera_.sceneBounds()));
    minimap_->resize(minimap_->sizeHint());
    minimap_->move(area.right() + 1 - minimap_->width(), area.top());
}

/// The groups around the middle of the view whose headers are out of sight.
QString CanvasChrome::locationText() const {
    if (!layout_.scene()->options.grouping.only.empty()) {
        return Canvas::tr("Neighbourhood only  ·  Esc shows all");
    }
    const QRectF visible = camera_.visible();
    QStringList names;
    forEachPanel(*layout_.scene(), {visible.center(), QSizeF(1, 1)}, [&](const Panel& panel, QPointF origin) {
        if (const Group& group = (*layout_.scene()->tree)[panel.group]; group.parent && !visible.contains(origin)) {
            names += displayText(group.label).left(48);
        }
    });
    return names.join(QStringLiteral("  ›  "));
}

void CanvasChrome::paint(QPainter& painter, const PictureStyle& style) const {
    if (!layout_.hasBoxes()) {
        const bool isIdle = layout_.model() && !layout_.isRunning();
        const QString text = !isIdle           ? QString()
                             : layout_.scene() ? Canvas::tr("This graph is empty.")
                                               : Canvas::tr("Layout cancelled. Click to start again.");
        painter.setPen(style.mutedText);
        painter.drawText(canvas_.rect(), Qt::AlignCenter, text);
        return;
    }
    if (const QString place = locationText(); !place.isEmpty()) {
        const QRectF plate(margin, margin, widthOf(place) + 20, 24);
        paintPlate(painter, plate, style);
        paintText(painter, {plate.left() + 10, plate.center().y()}, place, TextStyle::Row, style.mutedText);
    }
    paintLegend(painter, style);
}

void CanvasChrome::paintLegend(QPainter& painter, const PictureStyle& style) const {
    const MarkTable& marks = *marks_.table();
    QRectF plate(margin, legend_->isVisible() ? legend_->y() - 32 : canvas_.height() - margin - 28, 0, 28);
    const auto entry = [&](const QString& title, const QBrush& swatch, double swatchWidth, const QString& after) {
        plate.setWidth(widthOf(title) + swatchWidth + widthOf(after) + (after.isEmpty() ? 28 : 36));
        paintPlate(painter, plate, style);
        const QPointF start(plate.left() + 10, plate.center().y());
        const QRectF bar(start.x() + widthOf(title) + 8, start.y() - 4, swatchWidth, 8);
        paintText(painter, start, title, TextStyle::Row, style.text);
        painter.setPen(Qt::NoPen);
        painter.setBrush(swatch);
        painter.drawRoundedRect(bar, 4, 4);
        paintText(painter, {bar.right() + 8, start.y()}, after, TextStyle::Row, style.mutedText);
        plate.translate(0, -32);
    };
    if (marks.hasOverlay()) {
        QLinearGradient ramp(0, 0, 1, 0);
        ramp.setCoordinateMode(QGradient::ObjectMode);
        for (const double level : {0.0, 0.25, 0.5, 0.75, 1.0}) {
            ramp.setColorAt(level, style.heat(level));
        }
        entry(marks.overlayTitle(), ramp, 80, marks.overlayText(marks.overlayMost()));
    }
    for (std::size_t kind = marks.markKinds().size(); kind-- > 0;) {
        if (const std::uint32_t count = marks.of(GroupTree::root).marks[kind]; count > 0) {
            const NodeMarks& mark = marks.markKinds()[kind];
            entry(mark.symbol + u' ' + mark.title, mark.color, 16, QString::number(count));
        }
    }
    if (!marks_.madeUp().empty()) {
        const Model& model = *layout_.model();
        const bool anyWeight = std::ranges::any_of(
            marks_.madeUp(), [&](ValueId value) { return model.contains(value) && model[value].constant; });
        entry(anyWeight ? Canvas::tr("~ random weights") : Canvas::tr("~ generated input"), style.warning, 16, {});
    }
}

} // namespace graphloupe
