#include "widgets/controls/banner.h"

#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

namespace graphloupe {

Banner::Banner(QWidget* parent) : QFrame(parent), row_(new QHBoxLayout(this)) {
    theme::setLook(this, theme::Look::Bar);
    row_->setContentsMargins(36, 6, 6, 6);
    hide();
}

void Banner::showMessage(const QString& text, Severity severity) {
    constexpr qsizetype longest = 420;
    clearLayout(row_);
    text_ = text;
    severity_ = severity;
    const QString line = text.simplified();
    QLabel* label = paragraph(line.size() > longest ? line.left(longest) + "…" : line);
    label->setToolTip(line.size() > longest ? plainToolTip(text) : QString());
    row_->addWidget(label, 1);
    QToolButton* dismiss = iconButton("close", tr("Dismiss"));
    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);
    row_->addWidget(dismiss);
    setAccessibleName(text);
    show();
    update();
}

void Banner::addButton(const QString& text, std::function<void()> run) {
    auto* button = new QPushButton(text);
    connect(button, &QPushButton::clicked, this, [this, run = std::move(run)] {
        hide();
        run();
    });
    row_->insertWidget(row_->count() - 1, button);
}

void Banner::paintEvent(QPaintEvent*) {
    using theme::Color;
    QColor wash = theme::color(severity_ == Severity::Error     ? Color::Error
                               : severity_ == Severity::Warning ? Color::Warning
                                                                : Color::Accent);
    wash.setAlpha(26);
    QPainter painter(this);
    painter.fillRect(contentsRect(), theme::color(Color::Panel));
    painter.fillRect(contentsRect(), wash);
    severityIcon(severity_).paint(&painter, QRect(11, (height() - 18) / 2, 18, 18));
}

} // namespace graphloupe
