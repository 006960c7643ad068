#include "widgets/controls/parts.h"

#include "widgets/common/plain_text.h"

#include <QAbstractSpinBox>
#include <QApplication>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QProgressBar>
#include <QTimer>
#include <QToolButton>
#include <QVBoxLayout>

namespace graphloupe {

QLabel* paragraph(const QString& text, std::optional<theme::Look> look) {
    QLabel* label = plainLabel(text);
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setFocusPolicy(Qt::NoFocus);
    if (look) {
        theme::setLook(label, *look);
    }
    return label;
}

QLineEdit* searchField(const QString& placeholder) {
    auto* field = new QLineEdit;
    field->setPlaceholderText(placeholder);
    field->setAccessibleName(placeholder);
    field->addAction(theme::icon("search", theme::Color::MutedText), QLineEdit::LeadingPosition);
    return field;
}

QToolButton* iconButton(const QString& icon, const QString& name) {
    auto* button = new QToolButton;
    button->setIcon(theme::icon(icon, theme::Color::MutedText));
    button->setIconSize({16, 16});
    button->setFixedSize(24, 24);
    button->setToolTip(plainToolTip(name));
    button->setAccessibleName(name);
    return button;
}

QBoxLayout* tightColumn(QWidget* owner) {
    auto* layout = new QVBoxLayout(owner);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    return layout;
}

QBoxLayout* centeredColumn(QWidget* owner, int width) {
    auto* column = new QVBoxLayout;
    auto* grid = new QGridLayout(owner);
    grid->addLayout(column, 1, 1);
    grid->setColumnMinimumWidth(1, width);
    grid->setColumnStretch(0, 1);
    grid->setColumnStretch(2, 1);
    grid->setRowStretch(0, 4);
    grid->setRowStretch(2, 5);
    return column;
}

QProgressBar* progressBar(std::function<double()> fraction) {
    auto* bar = new QProgressBar;
    bar->setAccessibleName(QProgressBar::tr("Progress"));
    bar->setTextVisible(false);
    auto* timer = new QTimer(bar);
    QObject::connect(timer, &QTimer::timeout, bar, [bar, fraction = std::move(fraction)] {
        if (bar->isVisible()) {
            const double done = fraction();
            bar->setMaximum(done < 0 ? 0 : 1000);
            bar->setValue(qRound(done * 1000));
        }
    });
    timer->start(std::chrono::milliseconds(150));
    return bar;
}

void clearLayout(QLayout* layout) {
    while (const std::unique_ptr<QLayoutItem> item{layout->takeAt(0)}) {
        if (QWidget* widget = item->widget()) {
            widget->hide();
            widget->deleteLater();
        }
    }
}

void finishTyping() {
    QWidget* field = QApplication::focusWidget();
    if (qobject_cast<QLineEdit*>(field) || qobject_cast<QAbstractSpinBox*>(field)) {
        field->clearFocus();
        field->setFocus();
    }
}

void ignoreWheel(QWidget* control) {
    struct Filter : QObject {
        using QObject::QObject;
        bool eventFilter(QObject*, QEvent* event) override {
            if (event->type() != QEvent::Wheel) {
                return false;
            }
            event->ignore();
            return true;
        }
    };
    control->setFocusPolicy(Qt::StrongFocus);
    control->installEventFilter(new Filter(control));
}

QIcon severityIcon(Severity severity) {
    switch (severity) {
    case Severity::Error: return theme::icon("error", theme::Color::Error);
    case Severity::Warning: return theme::icon("warning", theme::Color::Warning);
    default: return theme::icon("note", theme::Color::Accent);
    }
}

QString counted(std::size_t count, const QString& singular) {
    return QLocale(QLocale::English).toString(static_cast<qulonglong>(count)) + ' ' + singular +
           (count == 1 ? "" : "s");
}

LinkButton::LinkButton(Row row, QWidget* parent) : QAbstractButton(parent), row_(std::move(row)) {
    setAccessibleName(row_.text);
    setAccessibleDescription(row_.detail);
    setToolTip(plainToolTip(row_.plainText()));
    setCursor(Qt::PointingHandCursor);
    setFocusPolicy(Qt::TabFocus);
    setAttribute(Qt::WA_Hover);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
}

QSize LinkButton::sizeHint() const {
    const int extras = 12 + (row_.icon.isNull() ? 0 : 22) + (row_.detail.isEmpty() ? 0 : 14);
    return {fontMetrics().horizontalAdvance(row_.text + row_.detail) + extras, rowHeight(fontMetrics())};
}

QSize LinkButton::minimumSizeHint() const {
    return {std::min(40, sizeHint().width()), rowHeight(fontMetrics())};
}

void LinkButton::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    if (isEnabled() && (underMouse() || hasFocus())) {
        painter.setPen(hasFocus() ? QPen(theme::color(theme::Color::Accent)) : QPen(Qt::NoPen));
        painter.setBrush(theme::color(theme::Color::Hover));
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
    }
    row_.paint(painter, rect().adjusted(5, 0, -5, 0),
               theme::color(isEnabled() ? theme::Color::Accent : theme::Color::Text));
}

void LinkButton::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        click();
    } else {
        QAbstractButton::keyPressEvent(event);
    }
}

} // namespace graphloupe
