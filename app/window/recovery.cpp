#include "app/window/recovery.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text_file.h"
#include "core/formats/save.h"
#include "widgets/common/plain_text.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLockFile>
#include <QStandardPaths>
#include <QUuid>

namespace graphloupe {
namespace {

constexpr int version = 1;

std::unique_ptr<QLockFile> tryToLock(const QString& folder) {
    auto lock = std::make_unique<QLockFile>(folder + "/lock");
    // Stale only once its process is gone, however long that has held it.
    lock->setStaleLockTime(0);
    return lock->tryLock() ? std::move(lock) : nullptr;
}

void write(const std::filesystem::path& folder, const Origin& origin, const Model& model,
           const std::optional<std::vector<Edit>>& edits, Progress& progress) {
    QJsonObject record{{"version", version},
                       {"path", origin.path.empty() ? QString() : toQString(std::filesystem::absolute(origin.path))},
                       {"name", origin.name}};
    if (edits) {
        record["dump"] = static_cast<qint64>(origin.options.dumpIndex);
        record["entry"] = QString::fromStdString(origin.options.entry);
        record["script"] = QString::fromStdString(editScriptText(*edits));
        record["pasted"] = origin.bytes != nullptr;
        if (origin.bytes) {
            writeFileAtomically(folder / "pasted", *origin.bytes);
        }
    } else {
        // The folder is this document's alone, so no other model can use its data.
        for (const UnusedDataFile& file : saveModel(model, folder / "model", saveFormats(model).at(0), progress)) {
            if (file.path.parent_path() == writeTarget(folder)) {
                QFile::remove(file.path);
            }
        }
    }
    writeFileAtomically(folder / "recovery.json", QJsonDocument(record).toJson().toStdString());
}

/// None where applying them again, with nothing but the file, could give another model.
std::optional<std::vector<Edit>> repeatableEdits(const Document& document) {
    const History& history = document.history();
    const bool usesSamples = std::ranges::any_of(std::span(history.steps()).first(history.position()),
                                                 [](const History::Step& step) { return step.effects.usesSamples; });
    return usesSamples ? std::nullopt : document.storage().editsSinceSave();
}

LostWork read(const QString& folder) {
    const QJsonObject record =
        QJsonDocument::fromJson(QByteArray::fromStdString(readTextFile(toPath(folder) / "recovery.json"))).object();
    if (record["version"].toInt() != version) {
        fail("not a recovery file of version {}", version);
    }
    LostWork work{folder, {.path = toPath(record["path"].toString()), .name = record["name"].toString()}};
    if (!record.contains("script")) {
        work.origin.copy = toPath(folder) / "model";
        return work;
    }
    work.origin.options = {static_cast<std::size_t>(record["dump"].toInteger()),
                           record["entry"].toString().toStdString()};
    work.edits = parseEditScript(record["script"].toString().toStdString());
    if (QFile pasted(folder + "/pasted"); record["pasted"].toBool() && pasted.open(QIODevice::ReadOnly)) {
        work.origin.bytes = std::make_shared<const std::string>(pasted.readAll().toStdString());
    }
    return work;
}

} // namespace

Recovery::Recovery(Document& document) : document_(document) {
    connect(&document, &Document::stateChanged, this, &Recovery::update);
    update();
}

Recovery::~Recovery() {
    // An exception that ends the program is a crash too, though it destroys the window on its way.
    if (std::uncaught_exceptions() == 0) {
        discard();
    }
}

void Recovery::update() {
    if (!document_.storage().isModified()) {
        discard();
        return;
    }
    if (kept_ == document_.snapshot() && keptBase_ == document_.storage().saved()) {
        return;
    }
    kept_ = document_.snapshot();
    keptBase_ = document_.storage().saved();
    if (folder_.isEmpty()) {
        folder_ = LostWork::root() + '/' + QUuid::createUuid().toString(QUuid::Id128);
        QDir().mkpath(folder_);
        lock_ = tryToLock(folder_);
    }
    job_.start(
        [folder = toPath(folder_), origin = document_.storage().origin(), model = kept_,
         edits = repeatableEdits(document_), writing = writing_](Progress& progress) {
            const std::scoped_lock lock(*writing);
            progress.throwIfCancelled();
            write(folder, origin, *model, edits, progress);
            return true;
        },
        [](bool) {},
        [this](const QString& message) {
            Q_EMIT document_.notice(tr("These edits would not survive a crash: %1").arg(message), Severity::Note);
        });
}

void Recovery::discard() {
    job_.cancel();
    kept_.reset();
    keptBase_.reset();
    if (!folder_.isEmpty()) {
        const std::scoped_lock lock(*writing_);
        lock_.reset();
        QDir(std::exchange(folder_, {})).removeRecursively();
    }
}

QString LostWork::root() {
    return QStandardPaths::writableLocation(QStandardPaths::StateLocation) + "/recovery";
}

std::vector<LostWork> LostWork::findAll() {
    std::vector<LostWork> found;
    for (const QFileInfo& folder : QDir(root()).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot, QDir::Time)) {
        try {
            if (tryToLock(folder.filePath())) {
                found.push_back(read(folder.filePath()));
            }
        } catch (const Error&) {
            // It was cut off before its first record, or is another version's to offer.
            continue;
        }
    }
    return found;
}

void LostWork::discard() const {
    QDir(folder).removeRecursively();
}

} // namespace graphloupe
