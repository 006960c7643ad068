#include "core/formats/tensor_files/torch_save.h"

#include "core/base/text.h"
#include "core/formats/tensor_files/torch_objects.h"
#include "core/formats/zip_directory.h"

namespace graphloupe {
namespace {

/// It begins with a pickled magic number, after a frame's header in the later protocols.
bool isOldTorchSave(const ByteRange& bytes) {
    const Bytes start = bytes.read(0, 24);
    return start.view().starts_with('\x80') &&
           start.view().find("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") != std::string_view::npos;
}

/// All records lie in one folder, named after the file as it was first saved. Nothing where there is no pickle.
std::optional<std::string> recordFolder(const ZipDirectory& archive) {
    for (const ZipDirectory::Entry& entry : archive.entries()) {
        const std::size_t slash = entry.name.find('/');
        if (slash != std::string::npos && entry.name.substr(slash) == "/data.pkl") {
            return entry.name.substr(0, slash + 1);
        }
    }
    return std::nullopt;
}

Datum readZippedTorchSave(const ByteRange& bytes) {
    const ZipDirectory archive(bytes);
    const std::optional<std::string> folder = recordFolder(archive);
    if (!folder) {
        fail("it is a zip archive without the data.pkl that torch.save writes");
    }
    if (const auto* order = archive.find(*folder + "byteorder");
        order && archive.contents(*order).read(0, 3).view() == "big") {
        fail("it was saved on a big-endian machine; load and save it again with PyTorch on this one");
    }
    std::map<std::string, ByteRange> storages;
    const auto storageOf = [&](const std::string& key) {
        const auto found = storages.find(key);
        return found != storages.end() ? found->second
                                       : storages.emplace(key, archive.contents(*folder + "data/" + key)).first->second;
    };
    return torchObjectsOf(Pickle(archive.contents(*folder + "data.pkl")), storageOf, bytes.size());
}

/// Five pickles, of which the last lists the storages. Each of those follows, after the count of its elements.
Datum readOldTorchSave(const ByteRange& bytes) {
    std::uint64_t position = 0;
    const auto nextPickle = [&] {
        Pickle pickle(bytes.part(position, bytes.size() - position));
        position += pickle.byteCount();
        return pickle;
    };
    constexpr int headerPickles = 3;
    for (int i = 0; i < headerPickles; ++i) {
        nextPickle();
    }
    const Pickle saved = nextPickle();
    const Datum keys = nextPickle().value();
    const std::map<std::string, std::uint64_t> lengths = storageLengthsOf(saved);
    std::map<std::string, ByteRange> storages;
    for (const Datum& key : keys.items()) {
        const auto length = lengths.find(key.text());
        if (length == lengths.end()) {
            fail("it lists a storage '{}' that no tensor uses", printable(key.text()));
        }
        position += sizeof(std::int64_t);
        storages.emplace(key.text(), bytes.part(position, length->second));
        position += length->second;
    }
    const auto storageOf = [&](const std::string& key) {
        if (!storages.contains(key)) {
            fail("it lacks the storage '{}'", printable(key));
        }
        return storages.at(key);
    };
    return torchObjectsOf(saved, storageOf, bytes.size());
}

} // namespace

bool isTorchSave(const ByteRange& bytes) {
    if (!beginsLikeZip(bytes)) {
        return isOldTorchSave(bytes);
    }
    const ZipDirectory archive(bytes);
    const std::optional<std::string> folder = recordFolder(archive);
    return folder && !archive.find(*folder + "constants.pkl");
}

Datum readTorchSave(const ByteRange& bytes) {
    if (!beginsLikeZip(bytes) && !isOldTorchSave(bytes)) {
        fail("it is no file of torch.save");
    }
    return beginsLikeZip(bytes) ? readZippedTorchSave(bytes) : readOldTorchSave(bytes);
}

} // namespace graphloupe
