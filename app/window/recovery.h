#pragma once

#include "widgets/common/job.h"
#include "widgets/document/document.h"

#include <mutex>

class QLockFile;

namespace graphloupe {

/// Keeps a document's unsaved edits in a folder of their own, which only a crash leaves behind.
class Recovery : public QObject {
public:
    explicit Recovery(Document& document);
    ~Recovery() override;

private:
    void update();
    void discard();

    Document& document_;
    Snapshot kept_;
    Snapshot keptBase_;
    QString folder_;
    std::unique_ptr<QLockFile> lock_;
    /// A write that was cancelled must not land after the one that replaced it.
    std::shared_ptr<std::mutex> writing_ = std::make_shared<std::mutex>();
    Job job_;
};

/// What a Recovery left behind.
struct LostWork {
    QString folder;
    Origin origin;
    /// To apply to what `origin` holds.
    std::vector<Edit> edits;

    /// Those that no running window looks after.
    static std::vector<LostWork> findAll();
    static QString root();
    void discard() const;
};

} // namespace graphloupe
