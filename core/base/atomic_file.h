#pragma once

#include "core/base/interruptions.h"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace graphloupe {

/// A file that replaces what is at its path only on `commit`, and then all at once. Until then it has no name, where
/// the file system allows that. Failures are Errors that name the path and the cause.
class AtomicFile {
public:
    /// Writes through a symbolic link, and keeps the owner and permissions of the file that it replaces.
    explicit AtomicFile(const std::filesystem::path& path);
    /// For `commitAsNew`, in the folder of `path`. It gets the owner and permissions of `guardedLike`, if that exists.
    AtomicFile(const std::filesystem::path& path, const std::filesystem::path& guardedLike);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    void write(std::string_view bytes) { writeAt(size_, bytes); }
    void writeAt(std::uint64_t offset, std::string_view bytes);
    std::uint64_t size() const { return size_; }
    /// Where this process can read what has been written so far.
    std::filesystem::path draftPath();

    /// Puts the contents on the disk, after which little can fail. Committing does that too.
    void flush();
    void commit();
    /// Under another name in the same folder, and never over a file: false where that name is taken.
    bool commitAsNew(const std::filesystem::path& name);

private:
    void create(const std::filesystem::path& guardedLike);
    void copyPermissions(const std::filesystem::path& from) const;
    void writePending();
    void writeFully(std::uint64_t offset, std::string_view bytes) const;
    const char* temporaryName();
    void flushFolder() const;
    void require(bool succeeded) const;

    std::filesystem::path givenPath_;
    std::filesystem::path target_;
    std::optional<TemporaryName> name_;
    int descriptor_ = -1;
    std::uint64_t size_ = 0;
    /// The end of the file, gathered so that small writes cost no system call each.
    std::string pending_;
};

void writeFileAtomically(const std::filesystem::path& path, std::string_view bytes);

/// The absolute path that a write to `path` reaches, also through a link that leads to no file yet.
std::filesystem::path writeTarget(const std::filesystem::path& path);

} // namespace graphloupe
