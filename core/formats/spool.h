#pragma once

#include "core/base/progress.h"
#include "core/base/source_file.h"

namespace graphloupe {

/// For an archive from a pipe: the worker, later saves and the weights all need a file. It has no name.
std::shared_ptr<const SourceFile> spoolToFile(const Bytes& bytes);
/// Replaces what is at `path` with these very bytes, all at once.
void saveCopy(const SourceFile& source, const std::filesystem::path& path, Progress& progress);

} // namespace graphloupe
