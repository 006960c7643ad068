#include "core/dialects/aten/kernels/live_value.h"

#include "core/dialects/aten/kernels/kernels.h"
#include "core/dialects/aten/kernels/vmap.h"

namespace graphloupe::libtorch {
namespace {

/// When each storage or container was last written to. An address that is used again does no harm, since all entries
/// of its last user are older than its new one.
struct Writes {
    std::uint64_t count = 0;
    std::unordered_map<const void*, std::uint64_t> last;

    bool touched(const void* address, std::uint64_t since) const {
        const auto found = last.find(address);
        return found != last.end() && found->second > since;
    }
};

Writes& writes() {
    static Writes all;
    return all;
}

const void* storageOf(const IValue& value) {
    const at::Tensor tensor = value.isTensor() ? withBatchAxes(value.toTensor()) : at::Tensor();
    return tensor.has_storage() ? tensor.storage().unsafeGetStorageImpl() : value.internalToPointer();
}

/// A value that contains itself was written to, so the recursion ends there.
bool writtenSince(const IValue& value, std::uint64_t time) {
    if (!value.isPtrType()) {
        return false;
    }
    if (writes().touched(value.internalToPointer(), time) || writes().touched(storageOf(value), time)) {
        return true;
    }
    const auto written = [time](const IValue& item) { return writtenSince(item, time); };
    if (value.isGenericDict()) {
        const c10::impl::GenericDict dict = value.toGenericDict();
        return std::any_of(dict.begin(), dict.end(), [&](const auto& entry) { return written(entry.value()); });
    }
    return (value.isList() && std::ranges::any_of(value.toListRef(), written)) ||
           (value.isTuple() && std::ranges::any_of(value.toTupleRef().elements(), written)) ||
           (value.isObject() && std::ranges::any_of(value.toObjectRef().slots(), written));
}

class LiveValue : public LiveObject {
public:
    explicit LiveValue(IValue value) : value_(std::move(value)), madeAt_(writes().count) {}

    const IValue& value() const { return value_; }
    bool changed() const override { return madeAt_ != writes().count && writtenSince(value_, madeAt_); }
    std::optional<Datum> current() const override { return toDatum(value_); }

private:
    IValue value_;
    std::uint64_t madeAt_;
};

} // namespace

RunValue makeLive(IValue value) {
    Datum datum = toDatum(value);
    return makeLive(std::move(value), std::move(datum));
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

void announceWrite(const IValue& target) {
    if (!target.isPtrType()) {
        return;
    }
    if (target.isTensor()) {
        prepareToWrite(withBatchAxes(target.toTensor()));
    }
    markAsChanged(target);
}

void markAsChanged(const IValue& target) {
    Writes& all = writes();
    all.last[target.internalToPointer()] = all.last[storageOf(target)] = ++all.count;
}

std::uint64_t writeCount() {
    return writes().count;
}

} // namespace graphloupe::libtorch
