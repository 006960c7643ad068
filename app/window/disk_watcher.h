#pragma once

#include <QObject>

namespace graphloupe {

class Document;

/// Notices when another program writes the document's file. It belongs to the document.
///
/// It asks the file system every second: change notifications end when a file is replaced, and never come from the
/// network mounts that models often live on.
class DiskWatcher : public QObject {
    Q_OBJECT

public:
    explicit DiskWatcher(Document& document);

Q_SIGNALS:
    /// Once for each time that the document and its file part ways.
    void fileChanged();

private:
    bool changed_ = false;
};

} // namespace graphloupe
