#include "app/window/disk_watcher.h"

#include "widgets/document/document.h"

#include <QTimer>

namespace graphloupe {

DiskWatcher::DiskWatcher(Document& document) : QObject(&document) {
    auto* timer = new QTimer(this);
    connect(timer, &QTimer::timeout, this, [this, &document] {
        // A save of our own replaces the file a moment before the document knows.
        if (document.activity().name.isEmpty()) {
            const bool before = std::exchange(changed_, document.hasChangedOnDisk());
            if (changed_ && !before) {
                Q_EMIT fileChanged();
            }
        }
    });
    connect(&document, &Document::modelReplaced, this, [this] { changed_ = false; });
    timer->start(std::chrono::seconds(1));
}

} // namespace graphloupe
