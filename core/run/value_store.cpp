#include "core/run/value_store.h"

namespace graphloupe {
namespace {

// Below this, a digest takes more room than the data.
constexpr std::uint64_t smallestDropped = 256;

} // namespace

std::uint64_t bytesOf(const Datum& datum) {
    std::uint64_t bytes = 0;
    if (datum.hasItems()) {
        for (const Datum& item : datum.items()) {
            bytes += bytesOf(item);
        }
    } else if (!datum.isTensor()) {
        return 0;
    } else if (const auto* data = std::get_if<Bytes>(&datum.tensor().storage)) {
        bytes = data->size();
    } else if (const auto* strings = std::get_if<StringData>(&datum.tensor().storage)) {
        for (const std::string& text : **strings) {
            bytes += text.size();
        }
    }
    return bytes;
}

std::unique_ptr<Record::Digest> digestOf(const Datum& datum) {
    return std::make_unique<Record::Digest>(datum.type(), datumText(datum), computeStatistics(datum));
}

Record::~Record() {
    if (store && isResident) {
        store->kept_ -= bytes;
    }
}

const Record::Digest& Record::digested() {
    if (!digest) {
        digest = digestOf(value.datum);
    }
    return *digest;
}

Type Record::type() const {
    return digest ? digest->type : value.datum.type();
}

bool Record::hasNonFinite() {
    if (!isFinite) {
        isFinite = digest ? digest->statistics.nanCount + digest->statistics.infCount == 0
                          : !graphloupe::hasNonFinite(value.datum);
    }
    return !*isFinite;
}

RecordPtr ValueStore::add(RunValue value) {
    auto record = std::make_shared<Record>();
    record->bytes = bytesOf(value.datum);
    record->value = std::move(value);
    record->isResident = true;
    record->store = this;
    kept_ += record->bytes;
    return record;
}

void ValueStore::refill(const RecordPtr& record, RunValue value) {
    value.madeUp = record->value.madeUp;
    record->value = std::move(value);
    if (!std::exchange(record->isResident, true)) {
        kept_ += record->bytes;
        offer(record);
    }
}

void ValueStore::release(const RecordPtr& record) {
    --record->pins;
    offer(record);
}

void ValueStore::offer(const RecordPtr& record) {
    if (record->pins > 0 || record->bytes < smallestDropped) {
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

void ValueStore::trim() {
    while (kept_ > budget_ && !unused_.empty()) {
        const RecordPtr record = unused_.front().lock();
        unused_.pop_front();
        if (!record || record->pins > 0 || !record->isResident) {
            continue;
        }
        if (keepsDigests_) {
            record->digested();
        }
        record->lostLive |= bool(record->value.live);
        record->value = {.madeUp = record->value.madeUp};
        record->isResident = false;
        kept_ -= record->bytes;
    }
}

} // namespace graphloupe
