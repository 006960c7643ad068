#pragma once

#include "core/base/progress.h"
#include "core/formats/byte_range.h"

namespace graphloupe {

struct ZipEntry {
    std::string name;
    ByteRange contents;
};

/// Replaces the file all at once. The entries are not compressed, and are aligned so that tensors can be mapped.
void writeZip(const std::filesystem::path& path, std::span<const ZipEntry> entries,
              Progress& progress = Progress::unwatched());

} // namespace graphloupe
