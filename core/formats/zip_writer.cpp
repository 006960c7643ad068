#include "core/formats/zip_writer.h"

#include "core/base/atomic_file.h"

#include <zip.h>

#include <deque>

namespace graphloupe {
namespace {

/// Shared by libzip's callbacks.
struct ZipJob {
    AtomicFile file;
    Progress& progress;
    std::uint64_t totalBytes = 0;
    std::uint64_t position = 0;
    /// An exception must not cross libzip.
    std::exception_ptr failure;

    zip_int64_t guarded(const auto& work) {
        try {
            return static_cast<zip_int64_t>(work());
        } catch (const std::exception&) {
            failure = std::current_exception();
            return -1;
        }
    }
};

struct ZipInput {
    ZipJob& job;
    const ByteRange& contents;
    std::uint64_t position = 0;
    /// What has been read ahead, since libzip asks for a few kilobytes at a time.
    Bytes ahead;

    std::size_t readInto(std::span<std::byte> out) {
        if (ahead.size() == 0) {
            job.progress.report(double(job.position), double(job.totalBytes));
            ahead = contents.read(position, 1 << 20);
            position += ahead.size();
        }
        const std::size_t count = std::min(out.size(), ahead.size());
        std::ranges::copy(ahead.span.first(count), out.begin());
        ahead = count < ahead.size() ? ahead.slice(count, ahead.size() - count) : Bytes();
        return count;
    }
};

zip_int64_t describeSource(void* data, zip_source_cmd_t command, std::uint64_t size) {
    if (command == ZIP_SOURCE_STAT) {
        auto* stat = static_cast<zip_stat_t*>(data);
        zip_stat_init(stat);
        stat->valid = ZIP_STAT_SIZE;
        stat->size = size;
        return sizeof(zip_stat_t);
    }
    if (command == ZIP_SOURCE_ERROR) {
        std::ranges::copy(std::array{ZIP_ER_WRITE, 0}, static_cast<int*>(data));
        return 2 * sizeof(int);
    }
    return 0;
}

zip_int64_t serveZipOutput(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    ZipJob& job = *static_cast<ZipJob*>(state);
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_TELL_WRITE: return static_cast<zip_int64_t>(job.position);
    case ZIP_SOURCE_SEEK_WRITE:
        job.position = zip_source_seek_compute_offset(job.position, job.file.size(), data, length, nullptr);
        return 0;
    case ZIP_SOURCE_WRITE:
        return job.guarded([&] {
            job.file.writeAt(job.position, {static_cast<const char*>(data), length});
            job.position += length;
            return length;
        });
    default: return describeSource(data, command, 0);
    }
}

zip_int64_t serveZipInput(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    ZipInput& input = *static_cast<ZipInput*>(state);
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_READ:
        return input.job.guarded([&] { return input.readInto({static_cast<std::byte*>(data), length}); });
    default: return describeSource(data, command, input.contents.size());
    }
}

/// Pads the entry's header with an extra field, as PyTorch does, and gives the offset of its end.
std::uint64_t alignEntry(zip_t* archive, zip_int64_t index, const ZipEntry& entry, std::uint64_t offset) {
    constexpr std::uint64_t alignment = 64;
    constexpr std::uint64_t headerBytes = 30 + 4;
    constexpr std::uint64_t largeSizeBytes = 20;
    constexpr zip_uint16_t paddingId = 0x4246;
    constexpr std::array<zip_uint8_t, alignment> zeros{};
    offset += headerBytes + entry.name.size() + (entry.contents.size() > UINT32_MAX ? largeSizeBytes : 0);
    const auto padding = static_cast<zip_uint16_t>(alignment - offset % alignment);
    zip_file_extra_field_set(archive, index, paddingId, ZIP_EXTRA_FIELD_NEW, zeros.data(), padding, ZIP_FL_LOCAL);
    return offset + padding + entry.contents.size();
}

} // namespace

void writeZip(const std::filesystem::path& path, std::span<const ZipEntry> entries, Progress& progress) {
    ZipJob job{AtomicFile(path), progress};
    std::deque<ZipInput> inputs;
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
        zip_open_from_source(zip_source_function_create(serveZipOutput, &job, nullptr), ZIP_TRUNCATE, nullptr),
        zip_discard);
    if (!archive) {
        throw std::bad_alloc();
    }
    const auto failToWrite = [&] {
        if (job.failure) {
            std::rethrow_exception(job.failure);
        }
        fail("cannot write {}: {}", path.string(), zip_strerror(archive.get()));
    };
    zip_set_archive_flag(archive.get(), ZIP_AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE, 1);
    for (const ZipEntry& entry : entries) {
        zip_source_t* source =
            zip_source_function(archive.get(), serveZipInput, &inputs.emplace_back(job, entry.contents));
        const zip_int64_t index = source ? zip_file_add(archive.get(), entry.name.c_str(), source, 0) : -1;
        if (index < 0) {
            zip_source_free(source);
            failToWrite();
        }
        zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0);
        job.totalBytes = alignEntry(archive.get(), index, entry, job.totalBytes);
    }
    if (zip_close(archive.get()) != 0) {
        failToWrite();
    }
    std::ignore = archive.release();
    job.file.commit();
}

} // namespace graphloupe
