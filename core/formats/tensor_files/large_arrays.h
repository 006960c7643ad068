#pragma once

#include "core/formats/byte_range.h"
#include "core/formats/zip_directory.h"
#include "core/ir/datum.h"

/// A large array stays in its file, which the worker maps, so that no process holds a copy. Each of these gives nothing
/// for a smaller array, and for one whose elements must be converted.
namespace graphloupe {

/// A smaller one is read at once, since its file may soon be written again, and a folder may have thousands.
inline constexpr std::uint64_t smallestLeftInFile = 16 << 20;

std::optional<Tensor> largeNpy(const ByteRange& npy);
std::optional<Tensor> largeNpzEntry(const ZipDirectory& archive, const ZipDirectory::Entry& entry);
std::optional<NamedDatum> largeTensorProto(const std::shared_ptr<const SourceFile>& file);

} // namespace graphloupe
