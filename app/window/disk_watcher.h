#pragma once

#include <QDateTime>
#include <QObject>

#include <vector>

namespace graphloupe {

class Document;

/// Notices when another program writes the document's file, or one of its data files. It belongs to the document.
///
/// It asks the file system every second: change notifications end when a file is replaced, and never come from the
/// network mounts that models often live on.
class DiskWatcher : public QObject {
    Q_OBJECT

public:
    explicit DiskWatcher(Document& document);

Q_SIGNALS:
    /// Once for each new state of the file that is not the document's.
    void fileChanged();

private:
    /// The size and time of each file that was last found changed.
    std::vector<std::pair<qint64, QDateTime>> told_;
};

} // namespace graphloupe
