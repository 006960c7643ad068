#include "core/run/value_store.h"

#include <unordered_set>

namespace graphloupe {
namespace {

// Below this, a digest takes more room than the data.
constexpr std::uint64_t smallestDropped = 256;

} // namespace

Datum inPlainForm(const Datum& datum) {
    if (isLongList(datum)) {
        const std::span<const Datum> items = datum.itemsInPlace();
        return Datum::ofList({items.begin(), items.end()}, datum.itemType());
    }
    const Bytes* bytes = datum.isTensor() ? std::get_if<Bytes>(&datum.tensor().storage) : nullptr;
    const int alignment = bytes ? std::clamp(bitsPerElement(datum.tensor().dtype) / 8, 1, 8) : 1;
    if (!bytes || reinterpret_cast<std::uintptr_t>(bytes->data()) % alignment == 0) {
        return datum;
    }
    Tensor copy = datum.tensor();
    copy.storage =
        Bytes::build(bytes->size(), [&](std::span<std::byte> out) { std::ranges::copy(bytes->span, out.data()); });
    return Datum::ofTensor(std::move(copy));
}

std::unique_ptr<Record::Digest> digestOf(const Datum& datum) {
    return std::make_unique<Record::Digest>(datum.type(), datumText(datum), computeStatistics(datum));
}

Record::~Record() {
    if (store && isResident) {
        store->discharge(*this);
    }
}

const Record::Digest& Record::digested() {
    if (!digest) {
        const Datum& datum = value.datum;
        digest = totals ? std::make_unique<Digest>(datum.type(), datumText(datum), totals->statisticsOf(datum))
                        : digestOf(datum);
    }
    return *digest;
}

Type Record::type() const {
    return digest ? digest->type : value.datum.type();
}

bool Record::hasNonFinite() {
    if (!isFinite) {
        const Statistics* known = digest ? &digest->statistics : totals ? &totals->statisticsOf(value.datum) : nullptr;
        isFinite = known ? known->nanCount + known->infCount == 0 : !graphloupe::hasNonFinite(value.datum);
    }
    return !*isFinite;
}

MemoryBlocks Record::blocks() const {
    return isResident && formerBlocks.empty() ? memoryBlocksOf(value, bytes) : formerBlocks;
}

void ValueStore::charge(Record& record) {
    const Datum& datum = record.value.datum;
    record.isResident = true;
    if (!isLongList(datum)) {
        kept_ += record.bytes = bytesOf(datum);
        return;
    }
    SharedList& list = lists_[datum.itemsInPlace().data()];
    ++list.residents;
    record.totals = &list.totals;
    kept_ -= list.totals.heldBytes();
    record.bytes = list.totals.bytesOf(datum);
    kept_ += list.totals.heldBytes();
}

void ValueStore::discharge(Record& record) {
    record.isResident = false;
    if (!std::exchange(record.totals, nullptr)) {
        kept_ -= record.bytes;
    } else if (const auto list = lists_.find(record.value.datum.itemsInPlace().data()); --list->second.residents == 0) {
        kept_ -= list->second.totals.heldBytes();
        lists_.erase(list);
    }
}

RecordPtr ValueStore::add(RunValue value) {
    leftovers_.freeOne();
    auto record = std::make_shared<Record>();
    record->value = std::move(value);
    record->store = this;
    charge(*record);
    return record;
}

void ValueStore::refill(const RecordPtr& record, RunValue value) {
    value.madeUp = record->value.madeUp;
    const bool wasResident = record->isResident;
    if (wasResident) {
        discharge(*record);
    }
    record->value = std::move(value);
    charge(*record);
    if (!wasResident) {
        offer(record);
    }
}

void ValueStore::release(const RecordPtr& record) {
    --record->pins;
    offer(record);
}

void ValueStore::offer(const RecordPtr& record) {
    if (record->pins > 0 || (record->bytes < smallestDropped && !record->totals)) {
        return;
    }
    unused_.push_back(record);
    if (unused_.size() >= sweepAt_) {
        // A value that a loop only passes on is offered in every iteration.
        std::unordered_set<const Record*> seen;
        std::erase_if(unused_, [&](const std::weak_ptr<Record>& entry) {
            const RecordPtr held = entry.lock();
            return !held || !seen.insert(held.get()).second;
        });
        sweepAt_ = std::max<std::size_t>(1 << 16, unused_.size() * 2);
    }
}

void ValueStore::retire(std::vector<RecordPtr> records) {
    // A larger tensor may be mapped from a file, which must not be held on to.
    constexpr std::uint64_t largestLeftover = 48 << 10;
    unused_.clear();
    std::erase_if(records, [&](const RecordPtr& record) {
        if (!record || record->store != this || !record->isResident || record->bytes > largestLeftover ||
            record->value.live || !record->value.datum.isTensor()) {
            return true;
        }
        discharge(*record);
        return false;
    });
    leftovers_.reset(std::move(records));
}

void ValueStore::trim() {
    while (kept_ > budget_ && !unused_.empty()) {
        const RecordPtr record = unused_.front().lock();
        unused_.pop_front();
        if (!record || record->pins > 0 || !record->isResident) {
            continue;
        }
        if (keepsDigests_) {
            record->digested();
            record->formerBlocks = record->blocks();
        }
        discharge(*record);
        record->lostLive |= bool(record->value.live);
        record->value = {.madeUp = record->value.madeUp};
    }
}

} // namespace graphloupe
