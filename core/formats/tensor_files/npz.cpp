#include "core/formats/limit_checks.h"
#include "core/formats/tensor_files/readers.h"
#include "core/ir/error.h"
#include "core/ir/text.h"

#include <QTemporaryFile>

#include <zip.h>

#include <set>

namespace graphloupe {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive openArchive(const std::filesystem::path& path, int flags) {
    int code = 0;
    Archive archive(zip_open(path.string().c_str(), flags, &code), zip_discard);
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

std::vector<NamedDatum> readNpz(const std::filesystem::path& path) {
    const Archive archive = openArchive(path, ZIP_RDONLY);
    requireBoundedUnpacking(archive.get(), std::filesystem::file_size(path));
    std::vector<NamedDatum> arrays;
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
        zip_stat_t entry;
        if (zip_stat_index(archive.get(), index, 0, &entry) != 0) {
            fail("{}", zip_strerror(archive.get()));
        }
        const std::string name = entry.name;
        if (name.ends_with("/data.pkl")) {
            fail(
                "it is a PyTorch pickle, which only Python can read: save the tensors with safetensors or numpy.savez");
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
        qint64 offset;
        qint64 size;
    };

    [[noreturn]] void failToWrite(std::string_view reason) const { fail("cannot write {}: {}", path.string(), reason); }

    std::filesystem::path path;
    QTemporaryFile waiting;
    std::vector<Entry> entries;
    std::set<std::string> names;
};

NpzWriter::NpzWriter(const std::filesystem::path& path) : state_(std::make_unique<State>()) {
    state_->path = std::filesystem::absolute(path);
    state_->waiting.setFileTemplate(QString::fromStdU16String(state_->path.u16string()));
    if (!state_->waiting.open()) {
        state_->failToWrite(state_->waiting.errorString().toStdString());
    }
}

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
    QTemporaryFile& waiting = state_->waiting;
    const qint64 offset = waiting.pos();
    const auto write = [&](std::string_view bytes) {
        if (waiting.write(bytes.data(), std::ssize(bytes)) != std::ssize(bytes)) {
            state_->failToWrite(waiting.errorString().toStdString());
        }
    };
    streamNpy(*tensor, write, progress);
    std::string unique = name;
    for (int repeat = 2; !state_->names.insert(unique).second; ++repeat) {
        unique = fmt::format("{}#{}", name, repeat);
    }
    state_->entries.push_back({unique + ".npy", offset, waiting.pos() - offset});
}

void NpzWriter::finish() {
    if (!state_->waiting.flush()) {
        state_->failToWrite(state_->waiting.errorString().toStdString());
    }
    const std::string waiting = state_->waiting.filesystemFileName().string();
    Archive archive = openArchive(state_->path, ZIP_CREATE | ZIP_TRUNCATE);
    zip_set_archive_flag(archive.get(), ZIP_AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE, 1);
    for (const State::Entry& entry : state_->entries) {
        zip_source_t* source = zip_source_file(archive.get(), waiting.c_str(), entry.offset, entry.size);
        const zip_int64_t index = source ? zip_file_add(archive.get(), entry.name.c_str(), source, 0) : -1;
        if (index < 0) {
            zip_source_free(source);
            state_->failToWrite(zip_strerror(archive.get()));
        }
        zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0);
    }
    if (zip_close(archive.get()) != 0) {
        state_->failToWrite(zip_strerror(archive.get()));
    }
    std::ignore = archive.release();
}

} // namespace graphloupe
