#include "core/run/memory_blocks.h"

#include "core/run/long_list.h"

namespace graphloupe {
namespace {

void addBlocks(const Datum& datum, MemoryBlocks& blocks) {
    if (datum.hasItems()) {
        for (const Datum& item : datum.itemsInPlace()) {
            addBlocks(item, blocks);
        }
    } else if (const std::uint64_t bytes = bytesOf(datum); bytes > 0) {
        const Tensor& tensor = datum.tensor();
        const void* owner = tensor.dtype == DType::String ? &tensor.strings() : tensor.bytes().owner.get();
        blocks.push_back({owner, bytes});
    }
}

} // namespace

MemoryBlocks memoryBlocksOf(const RunValue& value, std::uint64_t bytes) {
    if (const auto* live = dynamic_cast<const LiveMemory*>(value.live.get())) {
        return live->blocks(bytes);
    }
    MemoryBlocks blocks;
    if (!isLongList(value.datum)) {
        addBlocks(value.datum, blocks);
    } else if (bytes > 0) {
        // All versions of a list that grows begin with the same item, and so count once.
        addBlocks(value.datum.itemsInPlace()[0], blocks);
        blocks = {{blocks.empty() ? value.datum.itemsInPlace().data() : blocks[0].identity, bytes}};
    }
    return blocks;
}

} // namespace graphloupe
