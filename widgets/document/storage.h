#pragma once

#include "core/edit/edit.h"
#include "core/workflows/save_review.h"
#include "widgets/common/job.h"
#include "widgets/document/origin.h"

#include <set>

namespace graphloupe {

class Document;

/// How a document stands to its file: where that is, which state it holds, and saving to it.
class Storage {
public:
    /// Is asked where the review has found anything that the user should decide on.
    using MaySave = std::function<bool(const SaveReview&, const Model&)>;

    explicit Storage(Document& document) : document_(document) {}

    /// After a save, the file that was saved.
    const Origin& origin() const { return origin_; }
    /// Where Save writes. Empty for a paste, an extracted part or the example.
    const std::filesystem::path& path() const { return origin_.path; }
    Format format() const { return format_; }
    /// The state that origin() holds. Null for a model that was recovered whole, or extracted.
    const Snapshot& saved() const { return saved_; }
    bool isModified() const;
    /// Whether origin() is a file that this document has saved.
    bool hasWritten() const { return hasWritten_; }
    /// Nothing where no edits lead from the file to the model: undoing has gone back past the save, or an edit names
    /// an element by an id that the file does not keep.
    std::optional<std::vector<Edit>> editsSinceSave() const;
    /// Those of path() and the model's data files that now hold something that was neither read nor written here.
    std::set<std::filesystem::path> changedFiles() const;
    bool hasChangedOnDisk() const { return !changedFiles().empty(); }

    /// In the background, after the edits that are queued.
    void save(std::filesystem::path path, Format format, MaySave maySave);
    /// The document's history has begun anew, with what `origin` holds.
    void restart(Origin origin);

private:
    void review(const std::filesystem::path& path, Format format, const MaySave& maySave);
    void write(const std::filesystem::path& path, Format format);
    Job::Failed saveFailure();

    Document& document_;
    Origin origin_;
    Format format_{};
    Snapshot saved_;
    bool hasWritten_ = false;
    /// The model at path(), with the data files that it names.
    std::vector<std::shared_ptr<const SourceFile>> filesOnDisk_;
    /// Those that the model was read from, which it goes on reading after a save.
    std::vector<std::shared_ptr<const SourceFile>> weightFiles_;
};

} // namespace graphloupe
