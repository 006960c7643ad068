#include "app/window/disk_watcher.h"

#include "widgets/document/document.h"

#include <QFileInfo>
#include <QTimeZone>
#include <QTimer>

namespace graphloupe {

DiskWatcher::DiskWatcher(Document& document) : QObject(&document) {
    auto* timer = new QTimer(this);
    connect(timer, &QTimer::timeout, this, [this, &document] {
        // A save of our own replaces the file a moment before the document knows.
        if (document.tasks().activity().name.isEmpty()) {
            const QFileInfo file(document.storage().path());
            const auto now = document.storage().hasChangedOnDisk()
                                 ? std::optional(std::pair(file.size(), file.lastModified(QTimeZone::UTC)))
                                 : std::nullopt;
            if (std::exchange(told_, now) != now && now) {
                Q_EMIT fileChanged();
            }
        }
    });
    connect(&document, &Document::modelReplaced, this, [this] { told_.reset(); });
    timer->start(std::chrono::seconds(1));
}

} // namespace graphloupe
