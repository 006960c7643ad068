#pragma once

#include "core/base/source_file.h"

#include <algorithm>

namespace graphloupe {

/// What a binary reader reads: a file, or where that is null, bytes in memory.
struct ByteSource {
    std::shared_ptr<const SourceFile> file;
    Bytes memory;

    std::uint64_t size() const { return file ? file->size() : memory.size(); }
    /// Fewer bytes where the source ends first.
    Bytes read(std::uint64_t offset, std::uint64_t length) const {
        offset = std::min(offset, size());
        length = std::min(length, size() - offset);
        return file ? file->read(offset, length) : memory.slice(offset, length);
    }
    /// Where its external data lies. Empty for memory.
    std::filesystem::path path() const { return file ? file->path() : std::filesystem::path(); }
};

} // namespace graphloupe
