#include "widgets/canvas/canvas_chrome.h"

#include "widgets/canvas/canvas_actions.h"
#include "widgets/canvas/minimap.h"
#include "widgets/canvas/scene_painter.h"
#include "widgets/common/plain_text.h"
#include "widgets/theme/theme.h"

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

CanvasChrome::CanvasChrome(CanvasState& state) : state_(state), minimap_(new Minimap(state)) {
    minimap_->hide();
    makeButtons();
    makeProgress();
}

void CanvasChrome::makeButtons() {
    using enum Canvas::Action;
    buttons_ = makeCard(&state_.canvas, 2);
    for (const Canvas::Action which : {FoldAll, UnfoldAll, ZoomOut, ZoomIn, Fit}) {
        QAction* action = (*state_.actions)[which];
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
    progress_ = makeCard(&state_.canvas, 8);
    progressText_ = plainLabel({}, progress_);
    progressBar_ = new QProgressBar(progress_);
    progressBar_->setTextVisible(false);
    progressBar_->setFixedWidth(160);
    progressBar_->setAccessibleName(Canvas::tr("Progress"));
    auto* cancel = new QPushButton(Canvas::tr("Cancel"), progress_);
    for (QWidget* widget : std::initializer_list<QWidget*>{progressText_, progressBar_, cancel}) {
        progress_->layout()->addWidget(widget);
    }
    QObject::connect(cancel, &QPushButton::clicked, &state_.canvas, [this] {
        exportJob.cancel();
        state_.cancelLayout();
    });
    // Work that is over within this time shows no bar at all.
    progressTimer_.setInterval(250);
    QObject::connect(&progressTimer_, &QTimer::timeout, &state_.canvas, [this] { showProgress(); });
}

void CanvasChrome::showProgress() {
    const double fraction = exportJob.isRunning() ? exportJob.fraction() : state_.layoutJob.fraction();
    progressText_->setText(exportJob.isRunning() ? Canvas::tr("Exporting") : Canvas::tr("Laying out"));
    progressBar_->setRange(0, fraction < 0 ? 0 : 1000);
    progressBar_->setValue(static_cast<int>(fraction * 1000));
    progress_->adjustSize();
    progress_->show();
    update();
}

void CanvasChrome::update() {
    const QRect area = state_.canvas.rect().adjusted(margin, margin, -margin, -margin);
    if (!state_.layoutJob.isRunning() && !exportJob.isRunning()) {
        progressTimer_.stop();
        progress_->hide();
    } else if (!progressTimer_.isActive()) {
        progressTimer_.start();
    }
    progress_->move(area.center().x() - progress_->width() / 2, area.top());

    const bool hasPicture = state_.scene && !state_.scene->root().boxes.empty();
    buttons_->setVisible(hasPicture);
    buttons_->adjustSize();
    buttons_->move(area.bottomRight() - buttons_->rect().bottomRight());

    minimap_->setVisible(hasPicture && state_.actions->isChecked(Canvas::Action::Minimap) && area.width() > 360 &&
                         !state_.camera.visible().contains(state_.camera.bounds));
    minimap_->resize(minimap_->sizeHint());
    minimap_->move(area.right() + 1 - minimap_->width(), area.top());
    state_.actions->update();
}

/// The groups around the middle of the view whose headers are out of sight.
QString CanvasChrome::whereabouts() const {
    if (!state_.scene->options.grouping.only.empty()) {
        return Canvas::tr("Neighbourhood only  ·  Esc shows all");
    }
    const QRectF visible = state_.camera.visible();
    QStringList names;
    forEachPanel(*state_.scene, {visible.center(), QSizeF(1, 1)}, [&](const Panel& panel, QPointF origin) {
        if (const Group& group = (*state_.scene->tree)[panel.group]; group.parent && !visible.contains(origin)) {
            names += displayText(group.label).left(48);
        }
    });
    return names.join(QStringLiteral("  ›  "));
}

void CanvasChrome::paint(QPainter& painter, const PictureStyle& style) const {
    if (!state_.scene || state_.scene->root().boxes.empty()) {
        const bool isIdle = state_.model && !state_.layoutJob.isRunning();
        const QString text = !isIdle        ? QString()
                             : state_.scene ? Canvas::tr("This graph is empty.")
                                            : Canvas::tr("Not laid out. Click to start again.");
        painter.setPen(style.mutedText);
        painter.drawText(state_.canvas.rect(), Qt::AlignCenter, text);
        return;
    }
    if (const QString place = whereabouts(); !place.isEmpty()) {
        const QRectF plate(margin, margin, widthOf(place) + 20, 24);
        paintPlate(painter, plate, style);
        paintText(painter, {plate.left() + 10, plate.center().y()}, place, TextStyle::Row, style.mutedText);
    }
    paintLegend(painter, style);
}

void CanvasChrome::paintLegend(QPainter& painter, const PictureStyle& style) const {
    const MarkTable& marks = *state_.marks();
    QRectF plate(margin, state_.canvas.height() - margin - 28, 0, 28);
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
    if (!state_.decorations.madeUp.empty()) {
        const Model& model = *state_.model;
        const bool anyWeight = std::ranges::any_of(
            state_.decorations.madeUp, [&](ValueId value) { return model.contains(value) && model[value].constant; });
        entry(anyWeight ? Canvas::tr("~ made-up numbers") : Canvas::tr("~ generated input"), style.warning, 16, {});
    }
}

} // namespace graphloupe
