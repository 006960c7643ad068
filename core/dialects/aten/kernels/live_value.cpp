#include "core/dialects/aten/kernels/live_value.h"

#include "core/dialects/aten/kernels/kernels.h"
#include "core/dialects/aten/kernels/list_snapshots.h"
#include "core/dialects/aten/kernels/vmap.h"
#include "core/run/long_list.h"
#include "core/run/memory_blocks.h"

namespace graphloupe::libtorch {
namespace {

/// `seen` ends the recursion in a value that contains itself.
void addStorages(const IValue& value, MemoryBlocks& blocks, std::unordered_set<const void*>& seen) {
    if (value.isTensor()) {
        const at::Tensor tensor = withBatchAxes(value.toTensor());
        if (tensor.defined() && !tensor.is_meta()) {
            blocks.push_back({addressesOf(value)[1],
                              tensor.has_storage() ? tensor.storage().nbytes() : tensor.numel() * tensor.itemsize()});
        }
    } else if (value.isPtrType() && seen.insert(value.internalToPointer()).second) {
        anyPart(value, [&](const IValue& part) {
            addStorages(part, blocks, seen);
            return false;
        });
    }
}

class LiveValue : public LiveMemory {
public:
    explicit LiveValue(IValue value)
        : value_(std::move(value)), madeAt_(writeCount()),
          snapshots_(value_.isList() ? ListSnapshots::of(value_) : nullptr) {}

    const IValue& value() const { return value_; }
    bool changed() const override { return writtenSince(value_, madeAt_); }
    std::optional<Datum> current() const override { return snapshots_ ? snapshots_->take() : toDatum(value_); }

    MemoryBlocks blocks(std::uint64_t bytes) const override {
        // What such a list holds now does not tell what it held when this value was made.
        if (snapshots_ && (snapshots_->hasChangedLength() || value_.toListRef().size() >= shortestLongList)) {
            return {{value_.internalToPointer(), bytes}};
        }
        MemoryBlocks found;
        std::unordered_set<const void*> seen;
        addStorages(value_, found, seen);
        return found;
    }

private:
    IValue value_;
    std::uint64_t madeAt_;
    std::shared_ptr<ListSnapshots> snapshots_;
};

} // namespace

RunValue makeLive(IValue value) {
    const auto live = std::make_shared<LiveValue>(std::move(value));
    return {*live->current(), live};
}

RunValue makeLive(IValue value, Datum datum) {
    return {std::move(datum), std::make_shared<LiveValue>(std::move(value))};
}

IValue liveValueOf(const RunValue& value) {
    const auto* live = dynamic_cast<const LiveValue*>(value.live.get());
    return live ? live->value() : value.datum.is(Datum::Kind::Graph) ? IValue() : toIValue(value.datum);
}

RunValue refreshed(RunValue value) {
    if (!value.live || !value.live->changed()) {
        return value;
    }
    RunValue fresh = makeLive(liveValueOf(value));
    fresh.madeUp = value.madeUp;
    return fresh;
}

} // namespace graphloupe::libtorch
