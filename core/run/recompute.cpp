// Brings back data that was dropped for the memory budget. Pure steps are simply run again; whatever involves random
// state, mutation or a loop's gathered outputs comes from a second run from the start. A profile runs pure steps again
// too, to time them warm.

#include "core/base/error.h"
#include "core/run/interpreter.h"
#include "core/run/reuse.h"
#include "core/run/warm_up.h"

#include <ranges>

namespace graphloupe {
namespace {

std::vector<RecordPtr> operandsOf(const Trace& trace, const Location& location) {
    std::vector<RecordPtr> records;
    const auto add = [&](ValueId value) { records.push_back(trace.find(*location.frame, value)); };
    std::ranges::for_each(trace.program().model()[location.node()].inputs, add);
    std::ranges::for_each(location.step().kernel->captures, add);
    return records;
}

bool isAtHand(const Record& record) {
    return record.isWeight() || (record.isResident && (record.value.live || !record.lostLive));
}

float warmSecondsOf(Kernel& kernel, const KernelCall& call) {
    const double warmUpBefore = WarmUp::seconds();
    const auto start = std::chrono::steady_clock::now();
    const Kernel::Outcome outcome = kernel.run(call);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return static_cast<float>(std::max(taken.count() - (WarmUp::seconds() - warmUpBefore), 0.0));
}

} // namespace

RunValue Interpreter::valueOf(const RecordPtr& record) {
    if (record->isResident) {
        return record->value;
    }
    if (record->isWeight()) {
        return program_->load(*record);
    }
    if (const auto steps = stepsToRepeat(record)) {
        repeat(*steps, record);
    } else {
        program_->store().trim();
        program_->store().refill(record, replayFor(*record));
    }
    return record->value;
}

/// In the order they ran. Nothing where one of them is not pure, or is forgotten.
std::optional<std::vector<Location>> Interpreter::stepsToRepeat(const RecordPtr& record) const {
    std::map<std::uint64_t, Location> steps;
    std::vector<RecordPtr> pending{record};
    while (!pending.empty()) {
        const Location location{pending.back()->frame.lock(), pending.back()->step};
        pending.pop_back();
        if (hasMutated_ || !location || !location.step().isPure) {
            return std::nullopt;
        }
        if (!steps.emplace(location.step().position, location).second) {
            continue;
        }
        for (const ValueId input : model_[location.node()].inputs) {
            if (input && program_->place(input).kind == Program::Place::Kind::Closure) {
                return std::nullopt;
            }
        }
        std::ranges::copy_if(operandsOf(*trace_, location), std::back_inserter(pending),
                             [](const RecordPtr& operand) { return operand && !isAtHand(*operand); });
    }
    const auto locations = std::views::values(steps);
    return std::vector<Location>(locations.begin(), locations.end());
}

void Interpreter::repeat(const std::vector<Location>& steps, const RecordPtr& wanted) {
    ValueStore& store = program_->store();
    // A frame of its own pins each operand until its step has run, also if a kernel throws.
    Frame pins;
    const auto pin = [&](const RecordPtr& record) {
        const bool counts = record && record->store;
        pins.slots.push_back({record, 0, counts});
        if (counts) {
            ++record->pins;
        }
    };
    std::vector<std::size_t> ends;
    for (const Location& location : steps) {
        std::ranges::for_each(operandsOf(*trace_, location), pin);
        ends.push_back(pins.slots.size());
    }
    pin(wanted);

    std::size_t slot = 0;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        store.trim();
        const Location& location = steps[index];
        RunValues inputs;
        for (; slot < ends[index]; ++slot) {
            inputs.push_back(pins.slots[slot].record ? valueOf(pins.slots[slot].record) : RunValue());
            pins.slots[slot].unpin();
        }
        feed(location, *location.step().kernel, inputs);
        RunValues results = std::get<RunValues>(location.step().kernel->run({inputs, seedOf(location)}));
        const std::vector<ValueId>& outputs = model_[location.node()].outputs;
        for (std::size_t output = 0; output < outputs.size(); ++output) {
            const RecordPtr& record = computedOutput(*trace_, *location.frame, outputs[output]);
            if (record && !isAtHand(*record)) {
                store.refill(record, std::move(results[output]));
            }
        }
    }
}

void Interpreter::timeAgain(const Location& location) {
    // Beyond this, what is left of the warm-up is a small share.
    constexpr float longestRepeated = 0.5;
    Step& step = location.step();
    const float first = step.warmSeconds();
    // A node without results is there for its effect, such as printing.
    if (!std::exchange(step.mayBeCold, false) || !step.isPure || first > longestRepeated ||
        model_[location.node()].outputs.empty()) {
        return;
    }
    const std::vector<RecordPtr> operands = operandsOf(*trace_, location);
    if (std::ranges::any_of(operands,
                            [](const RecordPtr& each) { return each && (!isAtHand(*each) || each->hasChanged()); })) {
        return;
    }
    // The operands that are closures have no record.
    const std::vector<ValueId>& reads = model_[location.node()].inputs;
    RunValues inputs;
    for (const RecordPtr& record : operands) {
        if (!record && inputs.size() < reads.size() && reads[inputs.size()]) {
            return;
        }
        inputs.push_back(record ? valueOf(record) : RunValue());
    }
    feed(location, *step.kernel, inputs);
    // Twice, since the first of them may write to memory that the system has yet to provide.
    float fastest = first;
    for (int round = 0; round < 2; ++round) {
        fastest = std::min(fastest, warmSecondsOf(*step.kernel, {inputs, seedOf(location)}));
    }
    location.addWarmUp(first - fastest);
}

RunValue Interpreter::replayFor(const Record& record) const {
    RunSetup setup = program_->engine().setup();
    setup.memory = 1;
    Engine engine(program_->engine().factory(), std::move(setup), false);
    Interpreter replay(std::make_shared<Program>(program_->snapshot(), engine, engine.store()),
                       {.seed = options_.seed, .replacements = options_.replacements, .standIns = options_.standIns});
    replay.sought_ = record.origin;
    replay.start(arguments_);
    while (!replay.found_ && replay.canAdvance()) {
        replay.advance();
    }
    if (!replay.found_) {
        fail("it was dropped to save memory, and computing it again failed: {}",
             replay.failure_ ? replay.failure_->message : "the run took a different path");
    }
    return {replay.found_->datum};
}

} // namespace graphloupe
