#include "core/formats/save.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/source_file.h"
#include "core/formats/file_format.h"
#include "core/formats/losses.h"
#include "core/formats/read.h"
#include "core/formats/stored_tensors.h"

#include <QFile>
#include <QString>

#include <fmt/ranges.h>

#include <set>

namespace graphloupe {
namespace {

namespace fs = std::filesystem;

bool canWrite(const FileFormat& writer, const Model& model) {
    return writer.save && writer.info.dialect == &model.dialect() && (!writer.takes || writer.takes(model));
}

const FileFormat& writerFor(const Model& model, Format format) {
    const FileFormat& writer = allFileFormats()[static_cast<std::size_t>(format)];
    if (!canWrite(writer, model)) {
        fail("a model read as {} cannot be saved as {}", formatInfo(model.format).title, writer.info.title);
    }
    return writer;
}

/// What the source had and the model does not, and so no format gets.
std::vector<std::string> lossesOfReading(const Model& model) {
    Losses losses;
    for (const Diagnostic& diagnostic : model.diagnostics) {
        if (diagnostic.kind == Diagnostic::Kind::Unread) {
            losses.add("Statements that could not be read are left out", fmt::format("line {}", diagnostic.span.line));
        }
    }
    // An archive of several programs keeps the others.
    for (std::size_t index = 0; model.sourceText && index < model.dumps.size(); ++index) {
        if (index != model.dumpIndex) {
            losses.add("The other dumps of the text are left out", model.dumps[index]);
        }
    }
    return losses.sentences();
}

std::set<fs::path> dataPathsOf(const Model& model) {
    std::set<fs::path> paths;
    for (const auto& file : dataFilesOf(model)) {
        paths.insert(writeTarget(file->path()));
    }
    return paths;
}

/// The data files that a model on disk names.
struct DataUse {
    std::set<fs::path> dataFiles;
    bool lacksData = false;
};

DataUse dataUseOf(const fs::path& path, Progress& progress) {
    DataUse use;
    // By a link and by its own name, a model finds its data in different folders.
    for (const fs::path& name : std::set{fs::absolute(path), writeTarget(path)}) {
        try {
            const Model model = readModel(name, {}, progress);
            use.lacksData = use.lacksData || hasMissingTensor(model);
            use.dataFiles.merge(dataPathsOf(model));
        } catch (const Error&) {
            // What is absent, or no model, names no data file.
            continue;
        }
    }
    return use;
}

} // namespace

std::vector<Format> saveFormats(const Model& model) {
    std::vector<Format> formats;
    for (const FileFormat& writer : allFileFormats()) {
        if (canWrite(writer, model)) {
            formats.insert(writer.info.format == model.format ? formats.begin() : formats.end(), writer.info.format);
        }
    }
    return formats;
}

std::optional<Format> saveFormatFor(const Model& model, const std::filesystem::path& path) {
    const std::string extension = QString::fromStdString(path.extension().string()).toLower().toStdString();
    for (const Format format : saveFormats(model)) {
        const FormatInfo& info = formatInfo(format);
        if (info.extension == extension || std::ranges::count(info.otherExtensions, extension) > 0) {
            return format;
        }
    }
    return std::nullopt;
}

std::vector<std::string> lossesOnSave(const Model& model, Format format) {
    const FileFormat& writer = writerFor(model, format);
    std::vector<std::string> losses = writer.losses ? writer.losses(model, format) : std::vector<std::string>();
    std::ranges::move(lossesOfReading(model), std::back_inserter(losses));
    return losses;
}

void requireSourceSurvives(const Model& model, const fs::path& path) {
    const std::vector<std::string> losses = lossesOfReading(model);
    if (std::error_code absent; !losses.empty() && fs::equivalent(model.path, path, absent)) {
        fail("saving over {} would lose a part of it, so save under another name. {}", model.path.string(),
             fmt::join(losses, " "));
    }
}

std::vector<std::string> editsLostOnSave(const Model& original, const Model& edited, Format format) {
    return describeDroppedEdits(original, edited, writerFor(edited, format).drops);
}

std::vector<UnusedDataFile> saveModel(const Model& model, const fs::path& path, Format format, Progress& progress) {
    const FileFormat& writer = writerFor(model, format);
    const std::set<fs::path> ofSource = dataPathsOf(model);
    if (ofSource.contains(writeTarget(path))) {
        fail("cannot write {}: it holds the weights of the model", path.string());
    }
    DataUse replaced = writer.hasDataFiles ? dataUseOf(path, progress) : DataUse();
    const bool mayUsePlainName = replaced.dataFiles.empty() && !replaced.lacksData && !hasMissingTensor(model);
    for (const fs::path& used : writer.save(model, {path, mayUsePlainName}, format, progress)) {
        replaced.dataFiles.erase(writeTarget(used));
    }
    std::error_code error;
    const bool keepsSource = !model.path.empty() && !fs::equivalent(model.path, path, error);
    const std::set<fs::path> ofKeptSource = keepsSource && !replaced.dataFiles.empty()
                                                ? dataUseOf(model.path, Progress::unwatched()).dataFiles
                                                : std::set<fs::path>();
    std::vector<UnusedDataFile> unused;
    for (const fs::path& file : replaced.dataFiles) {
        if (const std::uint64_t size = fs::file_size(file, error); !error && file != writeTarget(path)) {
            unused.push_back({file, size, ofKeptSource.contains(file)});
        }
    }
    return unused;
}

void moveToTrash(const UnusedDataFile& unused, const fs::path& savedPath) {
    const fs::path& path = unused.path;
    if (dataUseOf(savedPath, Progress::unwatched()).dataFiles.contains(path)) {
        fail("{} stays, since {} uses it again", path.string(), savedPath.string());
    }
    if (QFile file(path); !file.moveToTrash()) {
        fail("cannot move {} to the trash: {}", path.string(), file.errorString().toStdString());
    }
}

} // namespace graphloupe
