#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/limit_checks.h"
#include "core/formats/tensor_files/readers.h"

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

/// What libzip writes an archive into.
struct ZipOutput {
    AtomicFile& file;
    std::uint64_t position = 0;
    /// An exception must not cross libzip.
    std::exception_ptr failure;
};

zip_int64_t serveZipOutput(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    ZipOutput& output = *static_cast<ZipOutput*>(state);
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT:
        zip_stat_init(static_cast<zip_stat_t*>(data));
        static_cast<zip_stat_t*>(data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_TELL_WRITE: return static_cast<zip_int64_t>(output.position);
    case ZIP_SOURCE_SEEK_WRITE:
        output.position = zip_source_seek_compute_offset(output.position, output.file.size(), data, length, nullptr);
        return 0;
    case ZIP_SOURCE_WRITE: try { output.file.writeAt(output.position, {static_cast<const char*>(data), length});
        } catch (const Error&) {
            output.failure = std::current_exception();
            return -1;
        }
        output.position += length;
        return static_cast<zip_int64_t>(length);
    case ZIP_SOURCE_ERROR:
        std::ranges::copy(std::array{ZIP_ER_WRITE, 0}, static_cast<int*>(data));
        return 2 * sizeof(int);
    default: return 0;
    }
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

    explicit State(const std::filesystem::path& target) : path(target), archive(target), waiting(target) {}

    std::filesystem::path path;
    AtomicFile archive;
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
    const std::filesystem::path waiting = state_->waiting.draftPath();
    ZipOutput output{state_->archive};
    Archive archive(
        zip_open_from_source(zip_source_function_create(serveZipOutput, &output, nullptr), ZIP_TRUNCATE, nullptr),
        zip_discard);
    if (!archive) {
        throw std::bad_alloc();
    }
    const auto failToWrite = [&] {
        if (output.failure) {
            std::rethrow_exception(output.failure);
        }
        fail("cannot write {}: {}", state_->path.string(), zip_strerror(archive.get()));
    };
    zip_set_archive_flag(archive.get(), ZIP_AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE, 1);
    for (const State::Entry& entry : state_->entries) {
        zip_source_t* source =
            zip_source_file(archive.get(), waiting.c_str(), entry.offset, static_cast<zip_int64_t>(entry.size));
        const zip_int64_t index = source ? zip_file_add(archive.get(), entry.name.c_str(), source, 0) : -1;
        if (index < 0) {
            zip_source_free(source);
            failToWrite();
        }
        zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0);
    }
    if (zip_close(archive.get()) != 0) {
        failToWrite();
    }
    std::ignore = archive.release();
    state_->archive.commit();
}

} // namespace graphloupe
