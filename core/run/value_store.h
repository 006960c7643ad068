#pragma once

#include "core/run/leftovers.h"
#include "core/run/long_list.h"
#include "core/run/memory_blocks.h"
#include "core/run/run_state.h"

#include <deque>
#include <unordered_map>

namespace graphloupe {

class ValueStore;

/// One value of a run. Frames share it where a value is only passed on, as into a loop's body.
struct Record {
    /// What stays when the data is dropped.
    struct Digest {
        Type type;
        std::string text;
        Statistics statistics;
    };

    Record() = default;
    Record(const Record&) = delete;
    Record& operator=(const Record&) = delete;
    ~Record();

    /// Only `madeUp` is left of it while it is not resident.
    RunValue value;
    std::uint64_t bytes = 0;
    bool isResident = false;
    /// It was dropped together with a live object. What aliased that object does not alias one that is made again.
    bool lostLive = false;
    std::optional<bool> isFinite;
    /// How many frames have yet to read it.
    std::uint32_t pins = 0;

    /// Where it first appeared. For a weight, which the Program loads, the ordinal is -1.
    ValueRef origin;
    /// Set where a kernel computed it: the frame, and the step in it.
    bool isComputed = false;
    std::uint32_t step = 0;
    std::weak_ptr<Frame> frame;
    /// Where the user gave it: what it stands in for, if that was computed.
    bool isReplacement = false;
    std::shared_ptr<Record> original;

    ValueStore* store = nullptr;
    std::unique_ptr<Digest> digest;
    /// Of a long list, while it is resident.
    ListTotals* totals = nullptr;
    /// Where its data lay until it was first dropped.
    MemoryBlocks formerBlocks;

    bool isWeight() const { return origin.value && origin.ordinal < 0; }
    bool hasChanged() const { return value.live && value.live->changed(); }
    // These need the data, or an earlier digest.
    const Digest& digested();
    Type type() const;
    bool hasNonFinite();
    MemoryBlocks blocks() const;
};
using RecordPtr = std::shared_ptr<Record>;

/// For all but kernels: with a misaligned weight copied, and a long list's items its own, since whoever asked a shared
/// list for its `items` would leave a copy of them in the run.
Datum inPlainForm(const Datum& datum);
std::unique_ptr<Record::Digest> digestOf(const Datum& datum);

/// Keeps the data of a run within a budget, by dropping what has been out of use the longest. Outlives its records.
class ValueStore {
public:
    /// Without `keepsDigests`, nothing at all stays of a dropped value.
    ValueStore(std::uint64_t budget, bool keepsDigests) : budget_(budget), keepsDigests_(keepsDigests) {}

    void setBudget(std::uint64_t budget) { budget_ = budget; }
    std::uint64_t keptBytes() const { return kept_; }

    RecordPtr add(RunValue value);
    /// Gives a dropped record its data back.
    void refill(const RecordPtr& record, RunValue value);
    /// Takes one pin away.
    void release(const RecordPtr& record);
    void trim();
    /// Takes values of a run that is over, when no run is left that uses this store.
    void retire(std::vector<RecordPtr> records);

private:
    friend Record;
    /// Lists that share their items count once.
    struct SharedList {
        ListTotals totals;
        std::size_t residents = 0;
    };

    void charge(Record& record);
    void discharge(Record& record);
    void offer(const RecordPtr& record);

    std::uint64_t budget_;
    bool keepsDigests_;
    std::uint64_t kept_ = 0;
    /// By the address of the first item.
    std::unordered_map<const Datum*, SharedList> lists_;
    std::deque<std::weak_ptr<Record>> unused_;
    std::size_t sweepAt_ = 1024;
    Leftovers leftovers_;
};

} // namespace graphloupe
