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
            decltype(told_) now;
            for (const std::filesystem::path& path : document.storage().changedFiles()) {
                const QFileInfo file(path);
                now.emplace_back(file.size(), file.lastModified(QTimeZone::UTC));
            }
            if (std::exchange(told_, now) != now && !now.empty()) {
                Q_EMIT fileChanged();
            }
        }
    });
    connect(&document, &Document::modelReplaced, this, [this] { told_.clear(); });
    timer->start(std::chrono::seconds(1));
}

} // namespace graphloupe
