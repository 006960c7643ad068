#include "widgets/controls/refresher.h"

#include <QEvent>
#include <QWidget>

namespace graphloupe {

Refresher::Refresher(QWidget* widget, std::function<void()> refresh) : QObject(widget), refresh_(std::move(refresh)) {
    widget->installEventFilter(this);
}

void Refresher::request() {
    if (!std::exchange(due_, true)) {
        QMetaObject::invokeMethod(this, &Refresher::flush, Qt::QueuedConnection);
    }
}

bool Refresher::eventFilter(QObject*, QEvent* event) {
    if (event->type() == QEvent::Show) {
        flush();
    }
    return false;
}

void Refresher::flush() {
    if (static_cast<QWidget*>(parent())->isVisible() && std::exchange(due_, false)) {
        refresh_();
    }
}

} // namespace graphloupe
