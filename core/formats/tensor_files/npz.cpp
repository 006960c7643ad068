#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tensor_files/large_arrays.h"
#include "core/formats/tensor_files/readers.h"
#include "core/formats/zip_directory.h"
#include "core/formats/zip_writer.h"

#include <set>

namespace graphloupe {
namespace {

std::string keyText(const Datum& key) {
    return key.is(Datum::Kind::String) ? key.text() : datumText(key);
}

} // namespace

std::vector<NamedDatum> readNpz(const ByteSource& source, Progress& progress) {
    const ZipDirectory archive(source);
    std::vector<NamedDatum> arrays;
    for (const ZipDirectory::Entry& entry : archive.entries()) {
        if (entry.name.ends_with("/data.pkl") || entry.name.ends_with("/archive_format")) {
            fail(
                "it is a model's archive, and no file of tensors; save them with torch.save(model.state_dict(), FILE)");
        }
    }
    for (const ZipDirectory::Entry& entry : archive.entries()) {
        progress.report(double(entry.headerOffset), double(source.size()));
        const std::string& name = entry.name;
        if (!name.ends_with(".npy")) {
            fail("it is a zip archive but no .npz: it holds '{}'", printable(name));
        }
        if (const std::optional<Tensor> large = largeNpzEntry(archive, entry)) {
            arrays.push_back({name.substr(0, name.size() - 4), Datum::ofTensor(*large)});
            continue;
        }
        const Bytes contents = archive.verifiedContents(entry);
        try {
            arrays.push_back({name.substr(0, name.size() - 4), Datum::ofTensor(parseNpy(contents))});
        } catch (const Error& error) {
            fail("{}: {}", printable(name), error.what());
        }
    }
    return arrays;
}

// libzip reads its sources only when the archive is closed, so until then the arrays wait in a file.
struct NpzWriter::State {
    struct Entry {
        std::string name;
        std::uint64_t offset;
        std::uint64_t size;
    };

    explicit State(const std::filesystem::path& target) : path(target), waiting(target) {}

    std::filesystem::path path;
    /// Never committed.
    AtomicFile waiting;
    std::vector<Entry> entries;
    std::set<std::string> names;
};

NpzWriter::NpzWriter(const std::filesystem::path& path) : state_(std::make_unique<State>(path)) {}

NpzWriter::~NpzWriter() = default;

void NpzWriter::add(const std::string& name, const Datum& value, Progress& progress) {
    if (value.hasItems()) {
        const bool keyed = value.is(Datum::Kind::Dict) || value.is(Datum::Kind::Object);
        for (std::size_t i = 0; i < value.items().size(); ++i) {
            add(name + '.' + (keyed ? keyText(value.keys()[i]) : std::to_string(i)), value.items()[i], progress);
        }
    }
    const auto tensor = asTensor(value);
    if (!tensor) {
        return;
    }
    AtomicFile& waiting = state_->waiting;
    const std::uint64_t offset = waiting.size();
    streamNpy(*tensor, [&](std::string_view bytes) { waiting.write(bytes); }, progress);
    std::string unique = name;
    for (int repeat = 2; !state_->names.insert(unique).second; ++repeat) {
        unique = fmt::format("{}#{}", name, repeat);
    }
    state_->entries.push_back({unique + ".npy", offset, waiting.size() - offset});
}

void NpzWriter::finish() {
    const ByteRange waiting = ByteSource{.file = SourceFile::open(state_->waiting.draftPath())};
    std::vector<ZipEntry> entries;
    for (const State::Entry& entry : state_->entries) {
        entries.push_back({entry.name, waiting.part(entry.offset, entry.size)});
    }
    writeZip(state_->path, entries);
}

} // namespace graphloupe
