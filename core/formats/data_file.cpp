#include "core/formats/data_file.h"

#include "core/base/error.h"
#include "core/base/source_file.h"
#include "core/formats/protobuf_blobs.h"

#include <zlib.h>

namespace graphloupe {
namespace {

namespace fs = std::filesystem;

/// ONNX refuses a data file that is a link, of either kind.
bool canStandFor(const fs::path& existing, AtomicFile& draft, Progress& progress) {
    constexpr std::uint64_t piece = 8 << 20;
    std::error_code error;
    if (fs::is_symlink(existing, error) || fs::hard_link_count(existing, error) != 1 ||
        fs::file_size(existing, error) != draft.size()) {
        return false;
    }
    try {
        const auto theirs = SourceFile::open(existing);
        const auto ours = SourceFile::open(draft.draftPath());
        for (std::uint64_t offset = 0; offset < draft.size(); offset += piece) {
            progress.throwIfCancelled();
            const std::uint64_t length = std::min(piece, draft.size() - offset);
            if (theirs->read(offset, length).view() != ours->read(offset, length).view()) {
                return false;
            }
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

} // namespace

DataFile::Copy::Copy(const fs::path& place, const fs::path& model)
    : folder(place), file(place / model.filename(), model) {}

DataFile::DataFile(SaveTarget target) : target_(std::move(target)) {
    copies_.emplace_back(writeTarget(target_.path).parent_path(), target_.path);
    const fs::path folderOfLink = writeTarget(fs::absolute(target_.path).parent_path());
    if (std::error_code error; !fs::equivalent(folderOfLink, copies_.front().folder, error)) {
        copies_.emplace_back(folderOfLink, target_.path);
    }
}

void DataFile::write(std::string_view bytes) {
    checksum_ = ::crc32_z(checksum_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    for (Copy& copy : copies_) {
        copy.file.write(bytes);
    }
}

std::uint64_t DataFile::append(const Tensor& tensor, Progress& progress) {
    // Runtimes map large tensors instead of copying them, if they begin on a page.
    const std::uint64_t alignment = storedByteCount(tensor) >= (1 << 20) ? 4096 : 16;
    const std::uint64_t size = copies_.front().file.size();
    const std::uint64_t offset = (size + alignment - 1) / alignment * alignment;
    if (const auto* stored = std::get_if<FileData>(&tensor.storage)) {
        const auto [entry, isNew] = offsets_.try_emplace({stored->file.get(), stored->offset, stored->length}, offset);
        if (!isNew) {
            return entry->second;
        }
    }
    write(std::string(offset - size, '\0'));
    streamTensor(tensor, [&](std::string_view bytes) {
        progress.throwIfCancelled();
        if (!bytes.empty()) {
            write(bytes);
        }
    });
    return offset;
}

std::string DataFile::candidateName(std::uint32_t attempt) const {
    const std::string stem = writeTarget(target_.path).filename().string();
    return attempt == 0 ? stem + ".data" : fmt::format("{}.{:08x}.data", stem, checksum_ + attempt - 1);
}

bool DataFile::tryName(const std::string& name, bool mayBeNew, const ModelWriter& writeModel, Progress& progress) {
    std::vector<Copy*> toAdd;
    for (Copy& copy : copies_) {
        std::error_code error;
        const bool isTaken = fs::exists(fs::symlink_status(copy.folder / name, error));
        if (isTaken ? !canStandFor(copy.folder / name, copy.file, progress) : !mayBeNew) {
            return false;
        }
        if (!isTaken) {
            toAdd.push_back(&copy);
        }
    }
    // All that is likely to fail comes before any file has its name.
    AtomicFile model(target_.path);
    writeModel(name, model);
    model.flush();
    for (Copy* copy : toAdd) {
        copy->file.flush();
    }
    for (Copy* copy : toAdd) {
        // Another save may have taken the name meanwhile.
        if (!copy->file.commitAsNew(name) && !canStandFor(copy->folder / name, copy->file, progress)) {
            if (copy != toAdd.front()) {
                fail("cannot write {}: another program has just made that file", (copy->folder / name).string());
            }
            return false;
        }
    }
    model.commit();
    return true;
}

std::vector<fs::path> DataFile::commitWith(const ModelWriter& writeModel, Progress& progress) {
    std::uint32_t attempt = 0;
    while (!tryName(candidateName(attempt), attempt > 0 || target_.mayUsePlainName, writeModel, progress)) {
        ++attempt;
    }
    std::vector<fs::path> paths;
    for (const Copy& copy : copies_) {
        paths.push_back(copy.folder / candidateName(attempt));
    }
    return paths;
}

} // namespace graphloupe
