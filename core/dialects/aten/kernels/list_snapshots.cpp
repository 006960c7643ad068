#include "core/dialects/aten/kernels/list_snapshots.h"

#include "core/dialects/aten/kernels/writes.h"
#include "core/run/long_list.h"

namespace graphloupe::libtorch {
namespace {

std::unordered_map<const void*, std::weak_ptr<ListSnapshots>>& snapshotsByList() {
    // Never destroyed, since values may outlive anything static.
    static auto* const all = new std::unordered_map<const void*, std::weak_ptr<ListSnapshots>>;
    return *all;
}

} // namespace

std::shared_ptr<ListSnapshots> ListSnapshots::of(const IValue& list) {
    std::weak_ptr<ListSnapshots>& entry = snapshotsByList()[list.internalToPointer()];
    std::shared_ptr<ListSnapshots> snapshots = entry.lock();
    if (!snapshots) {
        entry = snapshots = std::make_shared<ListSnapshots>(list);
    }
    return snapshots;
}

ListSnapshots::~ListSnapshots() {
    snapshotsByList().erase(list_.internalToPointer());
}

Datum ListSnapshots::take() {
    const c10::ArrayRef<IValue> items = list_.toListRef();
    const bool extendsLast = !last_.isNone() && items.size() >= lastLength_ && hasOnlyGrown();
    Datum snapshot = extendsLast ? last_ : toDatum(list_);
    for (const IValue& item : items.slice(snapshot.itemsInPlace().size())) {
        snapshot = snapshot.appended(toDatum(item));
    }
    if (!extendsLast) {
        watched_.clear();
        watchedItems_ = 0;
    }
    last_ = isLongList(snapshot) ? snapshot : Datum();
    hasChangedLength_ |= lastLength_.value_or(items.size()) != items.size();
    lastLength_ = items.size();
    takenAt_ = writeCount();
    return snapshot;
}

/// Goes through the writes since the last snapshot, which in a loop are far fewer than the items.
bool ListSnapshots::hasOnlyGrown() {
    for (std::uint64_t time = takenAt_; time < writeCount(); ++time) {
        const Write* write = writeAt(time);
        if (!write) {
            return false;
        }
        const auto [own, storage] = write->addresses;
        if (own == list_.internalToPointer() ? !write->onlyAppends : holds(own) || holds(storage)) {
            return false;
        }
    }
    return true;
}

/// Within the items of the last snapshot.
bool ListSnapshots::holds(const void* address) {
    for (; watchedItems_ < last_.itemsInPlace().size(); ++watchedItems_) {
        watch(list_.toListRef()[watchedItems_]);
    }
    return watched_.contains(address);
}

void ListSnapshots::watch(const IValue& value) {
    if (value.isPtrType() && watched_.insert(value.internalToPointer()).second) {
        watched_.insert(addressesOf(value)[1]);
        anyPart(value, [this](const IValue& part) {
            watch(part);
            return false;
        });
    }
}

} // namespace graphloupe::libtorch
