#include "core/base/atomic_file.h"

#include "core/base/error.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace graphloupe {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostPendingBytes = 64 << 10;

} // namespace

AtomicFile::AtomicFile(const fs::path& path) : givenPath_(path), target_(writeTarget(path)) {
    std::error_code error;
    if (fs::exists(path, error)) {
        if (!fs::is_regular_file(path, error)) {
            fail("cannot write {}: it is not a regular file", path.string());
        }
        // A rename would not ask whether the file is write-protected.
        require(::access(path.c_str(), W_OK) == 0);
    }
    create(path);
}

AtomicFile::AtomicFile(const fs::path& path, const fs::path& guardedLike) : givenPath_(path), target_(path) {
    create(guardedLike);
}

void AtomicFile::create(const fs::path& guardedLike) {
    std::error_code error;
    const mode_t mode = fs::exists(guardedLike, error) ? 0600 : 0666;
    descriptor_ = ::open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (descriptor_ < 0) {
        // Network and FAT file systems have no nameless files.
        descriptor_ = ::open(name_.emplace(target_).path(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    }
    require(descriptor_ >= 0);
    copyPermissions(guardedLike);
}

AtomicFile::~AtomicFile() {
    ::close(descriptor_);
}

/// Where a call is refused, the file stays its maker's alone.
void AtomicFile::copyPermissions(const fs::path& from) const {
    struct stat status{};
    if (::stat(from.c_str(), &status) == 0) {
        const bool keepsGroup = ::fchown(descriptor_, status.st_uid, status.st_gid) == 0 ||
                                ::fchown(descriptor_, static_cast<uid_t>(-1), status.st_gid) == 0;
        ::fchmod(descriptor_, status.st_mode & (keepsGroup ? 0777 : 0707));
    }
}

void AtomicFile::writeAt(std::uint64_t offset, std::string_view bytes) {
    if (offset == size_ && pending_.size() + bytes.size() <= mostPendingBytes) {
        pending_ += bytes;
    } else {
        writePending();
        writeFully(offset, bytes);
    }
    size_ = std::max(size_, offset + bytes.size());
}

void AtomicFile::writePending() {
    writeFully(size_ - pending_.size(), pending_);
    pending_.clear();
}

void AtomicFile::writeFully(std::uint64_t offset, std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        require(count >= 0 || errno == EINTR);
        if (count > 0) {
            offset += count;
            bytes.remove_prefix(count);
        }
    }
}

fs::path AtomicFile::draftPath() {
    writePending();
    return name_ ? name_->path() : fmt::format("/proc/self/fd/{}", descriptor_);
}

void AtomicFile::flush() {
    writePending();
    require(::fsync(descriptor_) == 0);
}

const char* AtomicFile::temporaryName() {
    if (!name_) {
        const fs::path draft = draftPath();
        require(::linkat(AT_FDCWD, draft.c_str(), AT_FDCWD, name_.emplace(target_).path(), AT_SYMLINK_FOLLOW) == 0);
    }
    return name_->path();
}

void AtomicFile::commit() {
    flush();
    require(::rename(temporaryName(), target_.c_str()) == 0);
    flushFolder();
}

bool AtomicFile::commitAsNew(const fs::path& name) {
    flush();
    const fs::path path = target_.parent_path() / name;
    // FAT has no links, and NFS no rename that refuses to replace.
    const bool isNamed = ::renameat2(AT_FDCWD, temporaryName(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0 ||
                         (errno != EEXIST && ::link(name_->path(), path.c_str()) == 0);
    if (!isNamed && errno == EEXIST) {
        return false;
    }
    require(isNamed);
    name_.reset();
    flushFolder();
    return true;
}

/// A name survives a power cut only once its folder is on the disk. Some folders cannot be opened or flushed at all.
void AtomicFile::flushFolder() const {
    const int folder = ::open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int code = folder >= 0 && ::fsync(folder) != 0 ? errno : 0;
    ::close(folder);
    if (code != 0 && code != EINVAL && code != ENOTSUP) {
        fail("cannot flush the folder of {}: {}", givenPath_.string(), std::generic_category().message(code));
    }
}

void AtomicFile::require(bool succeeded) const {
    if (!succeeded) {
        const std::string cause = std::generic_category().message(errno);
        fail("cannot write {}: {}", givenPath_.string(), cause);
    }
}

void writeFileAtomically(const fs::path& path, std::string_view bytes) {
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
}

fs::path writeTarget(const fs::path& path) {
    constexpr int mostLinks = 40;
    std::error_code error;
    fs::path target = fs::absolute(path, error);
    for (int links = 0; fs::is_symlink(target, error); ++links) {
        if (links == mostLinks) {
            fail("cannot write {}: {}", path.string(), std::generic_category().message(ELOOP));
        }
        target = target.parent_path() / fs::read_symlink(target, error);
    }
    const fs::path canonical = fs::weakly_canonical(target, error);
    return error ? target : canonical;
}

} // namespace graphloupe
