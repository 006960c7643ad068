#pragma once

#include "core/formats/tensor_files/pickle.h"

#include <map>

/// What the calls and persistent ids in PyTorch's pickles mean.
namespace graphloupe {

/// Gives the bytes of the storage with this key.
using StorageFinder = std::function<ByteRange(const std::string&)>;

Datum torchObjectsOf(const Pickle& pickle, const StorageFinder& storageOf, std::uint64_t fileBytes);
/// In bytes, by key.
std::map<std::string, std::uint64_t> storageLengthsOf(const Pickle& pickle);

} // namespace graphloupe
