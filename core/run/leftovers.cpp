#include "core/run/leftovers.h"

#include "core/run/value_store.h"

namespace graphloupe {

void Leftovers::reset(std::vector<RecordPtr> records) {
    records_ = std::move(records);
    freed_ = 0;
}

void Leftovers::freeOne() {
    constexpr std::size_t stage = 3;
    if (freed_ + 3 * stage < records_.size()) {
        // Each stage reads what the one before has fetched.
        const Record& far = *records_[freed_ + 3 * stage];
        __builtin_prefetch(&far.value);
        __builtin_prefetch(&far.frame);
        __builtin_prefetch(&far.formerBlocks);
        const Tensor& middle = records_[freed_ + 2 * stage]->value.datum.tensor();
        __builtin_prefetch(&middle);
        __builtin_prefetch(&middle.residue);
        const Tensor& near = records_[freed_ + stage]->value.datum.tensor();
        __builtin_prefetch(near.sizes.data());
        if (const auto* bytes = std::get_if<Bytes>(&near.storage)) {
            __builtin_prefetch(bytes->owner.get());
            __builtin_prefetch(bytes->data());
        }
    }
    if (freed_ < records_.size()) {
        records_[freed_++].reset();
    }
}

} // namespace graphloupe
