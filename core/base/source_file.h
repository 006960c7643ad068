#pragma once

#include "core/base/bytes.h"

#include <cstdint>
#include <filesystem>
#include <memory>

namespace graphloupe {

/// Differs whenever a file has been written to or replaced.
struct FileStamp {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t modifiedNanoseconds = 0;

    bool operator==(const FileStamp&) const = default;
};

/// A file that weights are read from long after it was opened. Any thread may read.
///
/// It stays open, so its contents outlive a rename over it, as by a save. Writing into it, as most exporters do,
/// makes every later read throw an Error instead of giving a mix of old and new.
class SourceFile {
public:
    static std::shared_ptr<const SourceFile> open(const std::filesystem::path& path);
    /// The file that another process holds. Should it be gone or changed, the reads throw, not this.
    static std::shared_ptr<const SourceFile> reopen(const std::filesystem::path& path,
                                                    const std::filesystem::path& sharedPath, FileStamp stamp);
    SourceFile(const SourceFile&) = delete;
    SourceFile& operator=(const SourceFile&) = delete;
    ~SourceFile();

    const std::filesystem::path& path() const { return path_; }
    /// A name under which another process reaches these same contents, even once `path` names others.
    std::filesystem::path sharedPath() const;
    FileStamp stamp() const { return stamp_; }
    std::uint64_t size() const { return stamp_.size; }

    /// Whether the contents are still those that were opened.
    bool isIntact() const;
    /// Whether they are, and `path` still names them.
    bool isCurrent() const;

    void readInto(std::uint64_t offset, std::span<std::byte> out) const;
    Bytes read(std::uint64_t offset, std::uint64_t length) const;
    /// Costs no private memory, but a file that shrinks kills whoever touches the mapping: for the worker alone.
    Bytes map(std::uint64_t offset, std::uint64_t length) const;

private:
    SourceFile(std::filesystem::path path, int descriptor, FileStamp stamp);
    void requireRange(std::uint64_t offset, std::uint64_t length) const;
    void requireIntact() const;

    std::filesystem::path path_;
    int descriptor_;
    FileStamp stamp_;
};

} // namespace graphloupe
