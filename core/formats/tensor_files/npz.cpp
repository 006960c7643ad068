#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/limit_checks.h"
#include "core/formats/tensor_files/readers.h"
#include "core/formats/zip_writer.h"

#include <zip.h>

#include <set>

namespace graphloupe {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive openArchive(const std::filesystem::path& path) {
    int code = 0;
    Archive archive(zip_open(path.string().c_str(), ZIP_RDONLY, &code), zip_discard);
    if (!archive) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        const std::string reason = zip_error_strerror(&error);
        zip_error_fini(&error);
        fail("the archive cannot be opened: {}", reason);
    }
    return archive;
}

Bytes readEntry(zip_t* archive, const zip_stat_t& entry) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, entry.index, 0), zip_fclose);
    if (!file) {
        fail("{}", zip_strerror(archive));
    }
    return Bytes::build(entry.size, [&](std::span<std::byte> out) {
        // Only a read past the end has the checksum compared.
        char extra = 0;
        if (zip_fread(file.get(), out.data(), out.size()) != std::ssize(out) || zip_fread(file.get(), &extra, 1) != 0) {
            fail("the array is damaged: {}", zip_file_strerror(file.get()));
        }
    });
}

std::string keyText(const Datum& key) {
    return key.is(Datum::Kind::String) ? key.text() : datumText(key);
}

} // namespace

std::vector<NamedDatum> readNpz(const std::filesystem::path& path, Progress& progress) {
    const Archive archive = openArchive(path);
    requireBoundedUnpacking(archive.get(), std::filesystem::file_size(path));
    std::vector<NamedDatum> arrays;
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
        zip_stat_t entry;
        if (zip_stat_index(archive.get(), index, 0, &entry) != 0) {
            fail("{}", zip_strerror(archive.get()));
        }
        const std::string name = entry.name;
        progress.report(double(index), double(zip_get_num_entries(archive.get(), 0)));
        if (name.ends_with("/data.pkl")) {
            fail(
                "it is a model's archive, and no file of tensors; save them with torch.save(model.state_dict(), FILE)");
        }
        if (!name.ends_with(".npy")) {
            fail("it is a zip archive but no .npz: it holds '{}'", printable(name));
        }
        try {
            arrays.push_back(
                {name.substr(0, name.size() - 4), Datum::ofTensor(parseNpy(readEntry(archive.get(), entry)))});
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
