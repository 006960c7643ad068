#include "core/base/source_file.h"

#include "core/base/error.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace graphloupe {
namespace {

FileStamp stampOf(const struct stat& status) {
#ifdef __APPLE__
    const timespec modified = status.st_mtimespec;
#else
    const timespec modified = status.st_mtim;
#endif
    return {static_cast<std::uint64_t>(status.st_dev), status.st_ino, static_cast<std::uint64_t>(status.st_size),
            modified.tv_sec * 1'000'000'000 + modified.tv_nsec};
}

[[noreturn]] void failToRead(const std::filesystem::path& path, int code) {
    fail("cannot read {}: {}", path.string(), std::generic_category().message(code));
}

int openForReading(const std::filesystem::path& path) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

} // namespace

SourceFile::SourceFile(std::filesystem::path path, int descriptor, FileStamp stamp)
    : path_(std::move(path)), descriptor_(descriptor), stamp_(stamp) {}

SourceFile::~SourceFile() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

std::shared_ptr<const SourceFile> SourceFile::open(const std::filesystem::path& path) {
    const int descriptor = openForReading(path);
    struct stat status{};
    if (descriptor < 0 || ::fstat(descriptor, &status) != 0) {
        failToRead(path, errno);
    }
    std::shared_ptr<const SourceFile> file(
        new SourceFile(std::filesystem::absolute(path), descriptor, stampOf(status)));
    if (!S_ISREG(status.st_mode)) {
        fail("cannot read {}: it is {}", path.string(), S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    }
    return file;
}

std::shared_ptr<const SourceFile> SourceFile::reopen(const std::filesystem::path& path,
                                                     const std::filesystem::path& sharedPath, FileStamp stamp) {
    std::shared_ptr<const SourceFile> file(new SourceFile(path, openForReading(path), stamp));
    if (!file->isIntact()) {
        file.reset(new SourceFile(path, openForReading(sharedPath), stamp));
    }
    return file;
}

std::filesystem::path SourceFile::sharedPath() const {
#ifdef __linux__
    return fmt::format("/proc/{}/fd/{}", ::getpid(), descriptor_);
#else
    return path_;
#endif
}

bool SourceFile::isIntact() const {
    struct stat status{};
    return ::fstat(descriptor_, &status) == 0 && stampOf(status) == stamp_;
}

bool SourceFile::isCurrent() const {
    struct stat status{};
    return ::stat(path_.c_str(), &status) == 0 && stampOf(status) == stamp_;
}

void SourceFile::requireRange(std::uint64_t offset, std::uint64_t length) const {
    if (offset > size() || length > size() - offset) {
        fail("{} has {} bytes, too few for {} bytes at offset {}", path_.string(), size(), length, offset);
    }
}

void SourceFile::requireIntact() const {
    if (!isIntact()) {
        fail("{} has changed on disk since it was opened; reload it", path_.string());
    }
}

void SourceFile::readInto(std::uint64_t offset, std::span<std::byte> out) const {
    requireRange(offset, out.size());
    while (!out.empty()) {
        const ssize_t count = ::pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
        if (count < 0 && errno == EINTR) {
            continue;
        }
        if (count <= 0) {
            const int code = count == 0 ? EIO : errno;
            requireIntact();
            failToRead(path_, code);
        }
        offset += count;
        out = out.subspan(count);
    }
    // Afterwards, so that a write during the read is noticed too.
    requireIntact();
}

Bytes SourceFile::read(std::uint64_t offset, std::uint64_t length) const {
    requireRange(offset, length);
    return Bytes::build(length, [&](std::span<std::byte> out) { readInto(offset, out); });
}

Bytes SourceFile::map(std::uint64_t offset, std::uint64_t length) const {
    requireRange(offset, length);
    requireIntact();
    if (length == 0) {
        return {};
    }
    const std::uint64_t lead = offset % static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
    const std::size_t size = lead + length;
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor_, static_cast<off_t>(offset - lead));
    if (start == MAP_FAILED) {
        failToRead(path_, errno);
    }
    return {std::shared_ptr<void>(start, [size](void* mapping) { ::munmap(mapping, size); }),
            {static_cast<const std::byte*>(start) + lead, length}};
}

} // namespace graphloupe
