#pragma once

#include "core/run/kernel.h"

namespace graphloupe {

/// Memory that values may share, as a tensor and its views do.
struct MemoryBlock {
    /// Tells it from all other blocks that exist at the same time.
    const void* identity = nullptr;
    std::uint64_t bytes = 0;
};
using MemoryBlocks = std::vector<MemoryBlock>;

/// A live object that knows better than its Datum which memory it uses.
class LiveMemory : public LiveObject {
public:
    /// `bytes` is the size of its value, for a list that has grown since.
    virtual MemoryBlocks blocks(std::uint64_t bytes) const = 0;
};

/// `bytes` is `bytesOf(value.datum)`. A long list is one block.
MemoryBlocks memoryBlocksOf(const RunValue& value, std::uint64_t bytes);

} // namespace graphloupe
