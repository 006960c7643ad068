#include "core/run/live_memory.h"

#include "core/ir/lookup.h"

#include <unordered_set>

namespace graphloupe {
namespace {

constexpr std::uint64_t neverFreed = UINT64_MAX;

/// One value of one frame, which is alive in the steps from `begin` to before `end`.
struct Lifetime {
    const Record* record = nullptr;
    ValueId value;
    std::int64_t iteration = -1;
    bool isWeight = false;
    bool isResult = false;
    std::uint64_t begin = 0;
    std::uint64_t end = neverFreed;
    MemoryBlocks blocks;
};

/// For each slot, the position after its last reader.
std::vector<std::uint64_t> endsOfSlots(const Frame& frame) {
    std::vector<std::uint64_t> ends(frame.slots.size(), neverFreed);
    for (std::size_t step = 0; step < frame.plan->lastRead.size(); ++step) {
        const bool isDone = step < frame.steps.size() && frame.steps[step].end != 0;
        for (const std::uint32_t slot : frame.plan->lastRead[step]) {
            ends[slot] = isDone ? frame.steps[step].end : frame.end.value_or(neverFreed);
        }
    }
    return ends;
}

class LifetimeFinder {
public:
    LifetimeFinder(const Trace& trace, std::uint64_t position)
        : trace_(trace), model_(trace.program().model()), position_(position) {}

    /// In the order in which they begin.
    std::vector<Lifetime> find() && {
        for (std::uint64_t at = trace_.first(); at < position_; ++at) {
            const Location& location = trace_.at(at);
            addWeights(model_[location.node()], at);
            for (const Frame* frame = location.frame.get(); frame && frames_.insert(frame).second;
                 frame = frame->caller.get()) {
                addValues(*frame);
            }
        }
        std::ranges::stable_sort(
            found_, {}, [](const Lifetime& each) { return std::tuple(each.begin, each.isResult, !each.isWeight); });
        return std::move(found_);
    }

private:
    void addWeights(const Node& reader, std::uint64_t at) {
        for (const ValueId input : reader.inputs) {
            if (input && trace_.program().place(input).kind == Program::Place::Kind::Weight &&
                weights_.insert(input).second) {
                const Record& weight = *trace_.weight(input);
                found_.push_back({&weight, input, -1, true, false, at, neverFreed,
                                  weight.isResident ? weight.blocks() : MemoryBlocks{{&weight, weight.bytes}}});
            }
        }
    }

    void addValues(const Frame& frame) {
        const std::vector<std::uint64_t> ends = endsOfSlots(frame);
        for (std::size_t index = 0; index < frame.slots.size(); ++index) {
            const Slot& slot = frame.slots[index];
            if (!slot.record || slot.since > position_) {
                continue;
            }
            const ValueId value = frame.plan->values[index];
            const bool isResult = bool(model_[value].producer);
            // A result needs its memory during the step that makes it.
            const std::uint64_t begin = std::max(slot.since - (isResult ? 1 : 0), trace_.first());
            if (begin < ends[index]) {
                const Record& record = *slot.record;
                const bool isModule = frame.depth == 0 && !isResult && record.value.datum.is(Datum::Kind::Object);
                const bool isWeight = record.isWeight() || isModule || constantOf(model_, value);
                found_.push_back(
                    {&record, value, frame.iteration, isWeight, isResult, begin, ends[index], record.blocks()});
            }
        }
    }

    const Trace& trace_;
    const Model& model_;
    std::uint64_t position_;
    std::unordered_set<const Frame*> frames_;
    std::unordered_set<ValueId> weights_;
    std::vector<Lifetime> found_;
};

/// Goes forwards through the steps, and knows the blocks that are in use.
class MemorySweep {
public:
    explicit MemorySweep(const std::vector<Lifetime>& lifetimes) : lifetimes_(lifetimes) {
        std::ranges::transform(lifetimes, std::back_inserter(byEnd_), [](const Lifetime& each) { return &each; });
        std::ranges::sort(byEnd_, {}, &Lifetime::end);
    }

    /// Must be given each position in turn.
    void moveTo(std::uint64_t position) {
        // An input takes over what its caller hands on. A result is new, even where a dropped value once lay.
        beginWhile([&](const Lifetime& next) { return next.begin <= position && !next.isResult; });
        for (; ended_ < byEnd_.size() && byEnd_[ended_]->end <= position; ++ended_) {
            end(*byEnd_[ended_]);
        }
        beginWhile([&](const Lifetime& next) { return next.begin <= position; });
    }

    std::uint64_t liveBytes() const { return liveBytes_; }
    std::uint64_t weightBytes() const { return weightBytes_; }

    /// `position` is the one that it was last moved to.
    std::vector<AliveValue> aliveValues(std::uint64_t position) const {
        std::vector<AliveValue> values;
        std::unordered_set<const void*> counted;
        for (const Lifetime& lifetime : std::span(lifetimes_).first(begun_)) {
            std::uint64_t bytes = 0;
            for (const MemoryBlock& block : lifetime.blocks) {
                if (lifetime.end > position && counted.insert(block.identity).second) {
                    const Use& use = inUse_.at(block.identity);
                    bytes += use.isWeight ? 0 : use.bytes;
                }
            }
            if (bytes > 0) {
                values.push_back({lifetime.value, lifetime.iteration, lifetime.record->type(), bytes});
            }
        }
        std::ranges::stable_sort(values, std::greater(), &AliveValue::bytes);
        return values;
    }

private:
    struct Use {
        bool isWeight = false;
        std::uint64_t bytes = 0;
        std::size_t holders = 0;
    };

    void beginWhile(const auto& isDue) {
        for (; begun_ < lifetimes_.size() && isDue(lifetimes_[begun_]); ++begun_) {
            begin(lifetimes_[begun_]);
        }
    }

    void begin(const Lifetime& lifetime) {
        // A constant in a loop is made in each iteration.
        const bool isNewWeight = lifetime.isWeight && weights_.insert(lifetime.value).second;
        for (const MemoryBlock& block : lifetime.blocks) {
            Use& use = inUse_.try_emplace(block.identity, Use{lifetime.isWeight}).first->second;
            const std::uint64_t growth = block.bytes - std::min(block.bytes, use.bytes);
            use.bytes += growth;
            ++use.holders;
            liveBytes_ += use.isWeight ? 0 : growth;
            weightBytes_ += use.isWeight && isNewWeight ? growth : 0;
        }
    }

    void end(const Lifetime& lifetime) {
        for (const MemoryBlock& block : lifetime.blocks) {
            if (const auto use = inUse_.find(block.identity); --use->second.holders == 0) {
                liveBytes_ -= use->second.isWeight ? 0 : use->second.bytes;
                inUse_.erase(use);
            }
        }
    }

    const std::vector<Lifetime>& lifetimes_;
    std::vector<const Lifetime*> byEnd_;
    std::size_t begun_ = 0;
    std::size_t ended_ = 0;
    std::unordered_map<const void*, Use> inUse_;
    std::unordered_set<ValueId> weights_;
    std::uint64_t liveBytes_ = 0;
    std::uint64_t weightBytes_ = 0;
};

} // namespace

MemoryOverTime memoryOverTime(const Trace& trace, std::uint64_t position) {
    const std::vector<Lifetime> lifetimes = LifetimeFinder(trace, position).find();
    MemoryOverTime memory;
    MemorySweep sweep(lifetimes);
    for (std::uint64_t at = trace.first(); at < position; ++at) {
        sweep.moveTo(at);
        memory.liveBytes.push_back(sweep.liveBytes());
        if (!memory.peak.node || sweep.liveBytes() > memory.peak.bytes) {
            memory.peak = {sweep.liveBytes(), trace.at(at).node(), at};
        }
    }
    memory.weightBytes = sweep.weightBytes();
    if (memory.peak.node) {
        MemorySweep toPeak(lifetimes);
        for (std::uint64_t at = trace.first(); at <= memory.peak.position; ++at) {
            toPeak.moveTo(at);
        }
        memory.peak.values = toPeak.aliveValues(memory.peak.position);
    }
    return memory;
}

} // namespace graphloupe
