#include "widgets/document/storage.h"

#include "core/base/source_file.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/formats/stored_tensors.h"
#include "widgets/common/plain_text.h"
#include "widgets/document/document.h"

namespace graphloupe {

void Storage::restart(Origin origin) {
    const Snapshot& original = document_.history().original();
    origin_ = std::move(origin);
    const bool isRecovered = !std::exchange(origin_.copy, {}).empty();
    const bool isOnDisk = !isRecovered && !std::exchange(origin_.history, {});
    if (isOnDisk && !origin_.bytes && origin_.path.empty()) {
        origin_.path = original->path;
    }
    format_ = original->format;
    hasWritten_ = false;
    saved_ = isOnDisk ? original : nullptr;
    weightFiles_ = dataFilesOf(*original);
    filesOnDisk_.clear();
    if (isOnDisk && original->file) {
        filesOnDisk_ = weightFiles_;
        filesOnDisk_.push_back(original->file);
    }
}

bool Storage::isModified() const {
    return saved_ != document_.snapshot();
}

std::optional<std::vector<Edit>> Storage::editsSinceSave() const {
    const History& history = document_.history();
    // Reading a saved file numbers its elements afresh.
    const bool idsHold = saved_ == history.original();
    std::optional<std::vector<Edit>> edits;
    if (idsHold) {
        edits.emplace();
    }
    for (const History::Step& step : std::span(history.steps()).first(history.position())) {
        if (edits && step.effects.usesIds && !idsHold) {
            return std::nullopt;
        }
        if (edits) {
            edits->insert(edits->end(), step.edits.begin(), step.edits.end());
        } else if (step.result == saved_) {
            edits.emplace();
        }
    }
    return edits;
}

std::set<std::filesystem::path> Storage::changedFiles() const {
    std::set<std::filesystem::path> changed;
    for (const auto& file : filesOnDisk_) {
        if (!file->isCurrent()) {
            changed.insert(file->path());
        }
    }
    for (const auto& file : weightFiles_) {
        if (!filesOnDisk_.empty() && !file->isIntact()) {
            changed.insert(file->path());
        }
    }
    return changed;
}

void Storage::save(std::filesystem::path path, Format format, MaySave maySave) {
    document_.tasks().enqueue(
        Document::tr("Saving"),
        [this, path = std::move(path), format, maySave = std::move(maySave)] { review(path, format, maySave); });
}

void Storage::review(const std::filesystem::path& path, Format format, const MaySave& maySave) {
    const History& history = document_.history();
    // What the user has saved once is not asked about again.
    const std::size_t base = history.positionOf(saved_).value_or(0);
    document_.tasks().job().start(
        [format, before = history.stateAt(base), after = history.current(),
         sharesIds = history.sharesIds(base, history.position())](Progress& progress) {
            return reviewSave(*before, *after, sharesIds, format, progress);
        },
        [this, path, format, maySave, model = history.current()](const SaveReview& found) {
            if ((found.losses.empty() && !found.breaksModel) || maySave(found, *model)) {
                write(path, format);
            } else {
                document_.tasks().finishCurrent();
            }
        },
        saveFailure());
}

void Storage::write(const std::filesystem::path& path, Format format) {
    struct Written {
        std::vector<UnusedDataFile> unused;
        std::vector<std::shared_ptr<const SourceFile>> files;
    };
    const Snapshot model = document_.snapshot();
    document_.tasks().job().start(
        [path, format, model](Progress& progress) {
            Written written{saveModel(*model, path, format, progress)};
            if (!dataFilesOf(*model).empty()) {
                written.files = dataFilesOf(readModel(path));
            }
            written.files.push_back(SourceFile::open(path));
            return written;
        },
        [this, path, format, model](Written written) {
            origin_ = {.path = path, .options = {.entry = origin_.options.entry}};
            saved_ = model;
            hasWritten_ = true;
            format_ = format;
            filesOnDisk_ = std::move(written.files);
            std::erase_if(weightFiles_, [](const auto& file) { return !file->isIntact(); });
            document_.tasks().finishCurrent();
            Q_EMIT document_.notice(Document::tr("Saved %1").arg(toQString(path)), Severity::Note);
            Q_EMIT document_.saveFinished({}, written.unused);
        },
        saveFailure());
}

Job::Failed Storage::saveFailure() {
    return [this](const QString& message) {
        document_.tasks().finishCurrent();
        Q_EMIT document_.saveFinished(message, {});
    };
}

} // namespace graphloupe
