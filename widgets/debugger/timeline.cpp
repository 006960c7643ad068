#include "widgets/debugger/timeline.h"

#include "widgets/common/plain_text.h"
#include "widgets/debugger/session_panel.h"
#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

#include <QtWidgets>

namespace graphloupe {
namespace {

constexpr double inset = 5;
constexpr int drawnStepLimit = 50'000;

} // namespace

Timeline::Timeline(DebugSession& session) : session_(session) {
    setAccessibleName(tr("Timeline"));
    setOrientation(Qt::Horizontal);
    setFocusPolicy(Qt::StrongFocus);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    settled_.setSingleShot(true);
    settled_.setInterval(100);
    connect(&settled_, &QTimer::timeout, this, &Timeline::fetchSteps);
    connect(&session, &DebugSession::changed, this, &Timeline::followRun);
    connect(this, &Timeline::valueChanged, this, &Timeline::seek);
    followRun();
}

void Timeline::followRun() {
    if (session_.isRunning()) {
        return;
    }
    if (std::exchange(seekAgain_, false) && session_.isActive()) {
        // Not from within the client's signal, whose other receivers have yet to see this state.
        QTimer::singleShot(0, this, &Timeline::seek);
        return;
    }
    const RunState& state = session_.state();
    const QSignalBlocker quiet(this);
    if (!session_.isActive() || first_ != state.first) {
        steps_.clear();
    }
    first_ = state.first;
    setRange(0, static_cast<int>(std::min<std::uint64_t>(state.last - first_, INT_MAX)));
    setPageStep(std::max(maximum() / 20, 1));
    if (!isSliderDown()) {
        setValue(static_cast<int>(std::min<std::uint64_t>(state.position - first_, INT_MAX)));
    }
    settled_.start();
}

void Timeline::seek() {
    seekAgain_ = session_.isRunning();
    if (session_.isAtRest()) {
        session_.command([position = first_ + value()](RunClient& client) { client.seek(position); });
    }
}

void Timeline::fetchSteps() {
    if (!session_.isAtRest() || maximum() > drawnStepLimit) {
        steps_.clear();
        return;
    }
    session_.client().timeline(first_, maximum(), {}, this, [this](Reply<std::vector<TimelineStep>> reply) {
        steps_ = std::move(reply.value);
        update();
    });
}

double Timeline::xOf(double value) const {
    return inset + value / std::max(maximum(), 1) * (width() - 2 * inset);
}

int Timeline::valueAt(double x) const {
    return qRound(std::clamp((x - inset) / (width() - 2 * inset), 0.0, 1.0) * maximum());
}

void Timeline::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const double floor = height() - 4;
    const double cursor = xOf(sliderPosition());
    QColor past = theme::color(theme::Color::Accent);
    const QColor future = theme::color(theme::Color::Border);
    painter.fillRect(QRectF(inset, floor, width() - 2 * inset, 2), future);
    painter.fillRect(QRectF(inset, floor, cursor - inset, 2), past);

    // A column of pixels shows the longest of its steps.
    std::vector<double> longest(width());
    const int gap = xOf(1) - xOf(0) > 4 ? 1 : 0;
    for (const TimelineStep& step : steps_) {
        const auto index = static_cast<double>(step.position - first_);
        const int from = qFloor(xOf(index));
        for (int x = from; x < std::min(std::max(qFloor(xOf(index + 1)) - gap, from + 1), width()); ++x) {
            longest[x] = std::max(longest[x], step.seconds);
        }
    }
    const double tallest = std::ranges::max(longest);
    past.setAlpha(110);
    for (int x = 0; x < width() && tallest > 0; ++x) {
        const double bar = std::cbrt(longest[x] / tallest) * (floor - 2);
        painter.fillRect(QRectF(x, floor - bar, 1, bar), x < cursor ? past : future);
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(
        QPen(theme::color(hasFocus() ? theme::Color::Text : theme::Color::Accent), 3, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(QPointF(cursor, 2), QPointF(cursor, height() - 2));
}

bool Timeline::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QAbstractSlider::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const int index = valueAt(help->x() - (xOf(1) - xOf(0)) / 2);
    QString text = tr("Drag to move through the run");
    if (index < std::ssize(steps_) && session_.model().contains(steps_[index].frame.node)) {
        const TimelineStep& step = steps_[index];
        text = nodeName(session_.model(), step.frame.node) + '\n' + durationText(step.seconds);
        if (step.frame.iteration >= 0) {
            text += tr(", iteration %1").arg(step.frame.iteration);
        }
    }
    QToolTip::showText(help->globalPos(), plainToolTip(text), this);
    return true;
}

void Timeline::mousePressEvent(QMouseEvent* event) {
    setSliderDown(true);
    mouseMoveEvent(event);
}

void Timeline::mouseMoveEvent(QMouseEvent* event) {
    setSliderPosition(valueAt(event->position().x()));
}

void Timeline::mouseReleaseEvent(QMouseEvent*) {
    setSliderDown(false);
}

} // namespace graphloupe
