#include "core/formats/data_file.h"

#include "core/formats/protobuf_blobs.h"
#include "core/formats/read.h"
#include "core/formats/stored_tensors.h"
#include "core/ir/error.h"

namespace graphloupe {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view dataSuffix = ".data";
constexpr std::size_t tagLength = std::string_view(".01234567").size();

/// A save goes through a link, so its data belongs where the link leads.
fs::path resolved(const fs::path& path) {
    std::error_code error;
    const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
    return error ? path : target;
}

fs::path freshPath(const fs::path& modelPath) {
    const std::string stem = resolved(modelPath).string();
    const auto isTaken = [&](const fs::path& path) {
        std::error_code error;
        return fs::exists(fs::symlink_status(path, error)) ||
               fs::exists(modelPath.parent_path() / path.filename(), error);
    };
    fs::path path = stem + std::string(dataSuffix);
    while (isTaken(path)) {
        path = fmt::format("{}.{:08x}{}", stem, std::random_device()(), dataSuffix);
    }
    return path;
}

bool isDataFileOf(std::string_view name, std::string_view modelName) {
    if (name.size() < modelName.size() + dataSuffix.size() || !name.starts_with(modelName) ||
        !name.ends_with(dataSuffix)) {
        return false;
    }
    const std::string_view tag = name.substr(modelName.size(), name.size() - modelName.size() - dataSuffix.size());
    return tag.empty() ||
           (tag.size() == tagLength && tag[0] == '.' && tag.find_first_not_of("0123456789abcdef", 1) == tag.npos);
}

/// Such as `other.onnx` or `model.onnx.bak` beside `model.onnx`.
bool mayBeModel(const std::string& name, const fs::path& modelPath) {
    const auto has = [&](const std::string& part) { return name.find(part) != std::string::npos; };
    return !name.ends_with(dataSuffix) && (has(".onnx") || has(modelPath.extension().string()));
}

/// Takes the model's data files out of `files`. False where it may have others: it, or a weight of it, cannot be read.
bool strikeDataFilesOf(const fs::path& modelPath, std::set<fs::path>& files) {
    std::set<fs::path> used;
    bool isWhole = true;
    try {
        forEachTensor(readModel(modelPath), [&](const Tensor& tensor, NodeId, ValueId) {
            isWhole = isWhole && !tensor.isMissing();
            if (const auto* stored = std::get_if<FileData>(&tensor.storage)) {
                used.insert(stored->file->path());
            }
        });
    } catch (const Error&) {
        return false;
    }
    for (const fs::path& file : used) {
        files.erase(resolved(file));
        files.erase(file);
    }
    return isWhole;
}

} // namespace

DataFile::DataFile(const fs::path& modelPath) : path_(freshPath(modelPath)), file_(path_) {}

std::uint64_t DataFile::append(const Tensor& tensor, Progress& progress) {
    // Runtimes map large tensors instead of copying them, if they begin on a page.
    const std::uint64_t alignment = storedByteCount(tensor) >= (1 << 20) ? 4096 : 16;
    const std::uint64_t offset = (file_.size() + alignment - 1) / alignment * alignment;
    if (const auto* stored = std::get_if<FileData>(&tensor.storage)) {
        const auto [entry, isNew] = offsets_.try_emplace({stored->file.get(), stored->offset, stored->length}, offset);
        if (!isNew) {
            return entry->second;
        }
    }
    file_.write(std::string(offset - file_.size(), '\0'));
    streamTensor(tensor, [&](std::string_view bytes) {
        progress.throwIfCancelled();
        file_.write(bytes);
    });
    return offset;
}

void DataFile::commitWith(AtomicFile& model) {
    file_.commit();
    try {
        model.commit();
    } catch (const Error&) {
        std::error_code ignored;
        fs::remove(path_, ignored);
        throw;
    }
}

void removeUnusedDataFiles(const fs::path& modelPath) {
    const fs::path path = resolved(modelPath);
    std::error_code error;
    std::set<fs::path> unused;
    std::deque<fs::path> models;
    for (const fs::directory_entry& entry : fs::directory_iterator(path.parent_path(), error)) {
        const std::string name = entry.path().filename().string();
        if (isDataFileOf(name, path.filename().string())) {
            unused.insert(entry.path());
        } else if (entry.path() != path && mayBeModel(name, path)) {
            models.push_back(entry.path());
        }
    }
    if (unused.empty() || !strikeDataFilesOf(path, unused)) {
        return;
    }
    for (; !unused.empty() && !models.empty(); models.pop_front()) {
        strikeDataFilesOf(models.front(), unused);
    }
    for (const fs::path& file : unused) {
        fs::remove(file, error);
    }
}

} // namespace graphloupe
