#include "core/run/interpreter.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/ir/gaps.h"
#include "core/ir/lookup.h"
#include "core/run/reuse.h"
#include "core/run/seeds.h"
#include "core/run/warm_up.h"

#include <mutex>
#include <unordered_set>

namespace graphloupe {
namespace {

using Clock = std::chrono::steady_clock;

float secondsSince(Clock::time_point start) {
    return std::chrono::duration<float>(Clock::now() - start).count();
}

/// A copy that lasts as long as the program. Kernels have few names, and a trace has many steps.
const std::string* interned(const std::string& name) {
    static std::mutex mutex;
    static std::unordered_set<std::string> names;
    // Most runs go back and forth between two.
    thread_local std::array<const std::string*, 2> recent{};
    for (const std::string* known : recent) {
        if (known && *known == name) {
            return known;
        }
    }
    const std::scoped_lock lock(mutex);
    recent = {&*names.insert(name).first, recent[0]};
    return recent[0];
}

/// The tensors of a run push all else out of the processor's caches. Waiting for the next nodes to come back would take
/// longer than most small kernels do.
void prefetchAfter(const Model& model, const Frame& frame, std::size_t step) {
    const Plan& plan = *frame.plan;
    constexpr std::size_t near = 4;
    constexpr std::size_t far = 8;
    if (step + far < plan.order.size()) {
        __builtin_prefetch(&model[plan.order[step + far]].inputs);
        __builtin_prefetch(&model[plan.order[step + far]].graph);
        __builtin_prefetch(frame.table->kernels[step + far].get());
        __builtin_prefetch(frame.steps.data() + step + far);
        const Node& node = model[plan.order[step + near]];
        __builtin_prefetch(node.inputs.data());
        __builtin_prefetch(node.outputs.data());
        __builtin_prefetch(plan.lastRead[step + near].data());
    }
}

/// Whether one is a copy of the other, as opposed to merely equal.
bool isCopy(const RunValue& a, const RunValue& b) {
    return a.datum.isCopyOf(b.datum) && (a.datum.isTensor() || a.datum.hasItems()) && a.live == b.live &&
           a.madeUp == b.madeUp;
}

void requireResults(const Node& node, std::size_t count) {
    for (std::size_t slot = count; slot < node.outputs.size(); ++slot) {
        if (node.outputs[slot]) {
            fail("it has {} outputs, but gave {} results", node.outputs.size(), count);
        }
    }
}

[[noreturn]] void failAtGap(const Diagnostic& gap) {
    fail("the run cannot go past {}", gapText(gap));
}

/// The frame whose values a new frame of a graph with that parent may read.
Scope findOuter(GraphId parent, const Scope& start) {
    if (!parent) {
        return nullptr;
    }
    // A graph that was handed to a function as an attribute finds its parent only among the callers.
    for (const Scope* caller = &start; *caller; caller = &(*caller)->caller) {
        for (const Scope* scope = caller; *scope; scope = &(*scope)->outer) {
            if ((*scope)->graph() == parent) {
                return *scope;
            }
        }
    }
    return nullptr;
}

} // namespace

Interpreter::Interpreter(std::shared_ptr<Program> program, Options options)
    : program_(std::move(program)), model_(program_->model()), options_(std::move(options)),
      trace_(std::make_shared<Trace>(program_, options_.capacity)) {}

template <typename Work>
void Interpreter::guarded(Work work) {
    try {
        work();
    } catch (const std::bad_alloc&) {
        failure_ = {"there is not enough memory", wanted_};
    } catch (const std::exception& error) {
        failure_ = {error.what(), wanted_};
    }
    records_.clear();
    values_.clear();
}

void Interpreter::publishPosition(const Location& location, std::uint64_t position) {
    if (WorkerPosition* workerPosition = options_.workerPosition) {
        workerPosition->node.store(location.node().index, std::memory_order_relaxed);
        workerPosition->position.store(position, std::memory_order_relaxed);
        workerPosition->seconds.store(static_cast<float>(seconds_), std::memory_order_relaxed);
    }
}

void Interpreter::start(std::optional<RunValues> arguments) {
    arguments_ = std::move(arguments);
    guarded([&] {
        if (!model_.contains(model_.entry)) {
            fail("the model has no graph to run");
        }
        if (!arguments_) {
            program_->provider().startRun();
        }
        program_->startRun();
        for (const Replacement& replacement : options_.replacements) {
            if (model_.contains(replacement.value) && replacement.ordinal < 0) {
                trace_->replaceWeight(replacement.value, replacementRecord(replacement.value, replacement.data[0]));
            }
        }
        enter({model_.entry, arguments_.value_or(RunValues())}, nullptr);
        findNextStep();
    });
}

void Interpreter::advance() {
    guarded([&] {
        execute();
        findNextStep();
    });
}

void Interpreter::execute() {
    publishPosition(next_, trace_->last());
    prefetchAfter(model_, *top_, next_.index);
    program_->store().trim();
    const Node& node = model_[next_.node()];
    if (const Diagnostic* gap = program_->gapIn(node.graph); gap && follows(node, *gap)) {
        failAtGap(*gap);
    }
    if (!takeSupplied(node) && !takeEarlier(node)) {
        runKernel(node);
    }
}

bool Interpreter::takeSupplied(const Node& node) {
    for (const Replacement& supplied : options_.replacements) {
        if (supplied.node == next_.node() && supplied.ordinal == top_->ordinal) {
            requireResults(node, supplied.data.size());
            for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
                const ValueId output = node.outputs[slot];
                records_.push_back(output ? replacementRecord(output, supplied.data[slot]) : nullptr);
            }
            trace_->addStep(top_);
            endStep(next_, records_);
            return true;
        }
    }
    return false;
}

bool Interpreter::takeEarlier(const Node& node) {
    const Location old = options_.earlier ? findReusableStep(*options_.earlier, *trace_, next_) : Location();
    if (!old) {
        return false;
    }
    for (const ValueId output : node.outputs) {
        records_.push_back(computedOutput(*options_.earlier, *old.frame, output));
        if (output) {
            Record& record = *records_.back();
            record.frame = top_;
            record.step = next_.index;
            if (!record.formerBlocks.empty()) {
                // A value of this run may lie where it once did.
                record.formerBlocks = {{&record, record.bytes}};
            }
        }
    }
    Step& step = trace_->addStep(top_);
    step.seconds = step.totalSeconds = old.step().seconds;
    step.kernel = old.step().kernel;
    step.kernelName = old.step().kernelName;
    step.isPure = true;
    step.mayBeCold = old.step().mayBeCold;
    next_.addWarmUp(old.step().warmUp);
    seconds_ += step.seconds;
    ++reusedSteps_;
    endStep(next_, records_);
    return true;
}

void Interpreter::runKernel(const Node& node) {
    std::shared_ptr<Kernel>& kernel = top_->table->kernels[next_.index];
    const bool isFirstOfNode = !kernel || top_->ordinal == 0;
    if (!kernel) {
        kernel = program_->prepare(next_.node(), top_->table->bindings);
    }
    bool madeUp = false;
    const auto gather = [&](ValueId value) {
        records_.push_back(operand(top_, value));
        values_.push_back(operandValue(records_.back(), value));
        madeUp |= values_.back().madeUp;
    };
    std::ranges::for_each(node.inputs, gather);
    std::ranges::for_each(kernel->captures, gather);
    feed(next_, *kernel, values_);

    const double warmUpBefore = WarmUp::seconds();
    const Clock::time_point start = Clock::now();
    Kernel::Outcome outcome = kernel->run({values_, seedOf(next_)});
    const float seconds = secondsSince(start);
    values_.clear();
    hasMutated_ |= kernel->mutates;
    hasDrawnRandom_ |= kernel->isRandom;
    RunValues* outputs = std::get_if<RunValues>(&outcome);
    if (outputs) {
        requireResults(node, outputs->size());
    }

    Step& step = trace_->addStep(top_);
    step.seconds = step.totalSeconds = seconds;
    step.kernel = kernel;
    step.kernelName = interned(kernel->name);
    step.isPure = outputs && !kernel->isRandom && !kernel->mutates;
    step.mayBeCold = isFirstOfNode;
    if (const double warmUp = WarmUp::seconds() - warmUpBefore; warmUp > 0) {
        next_.addWarmUp(std::min(static_cast<float>(warmUp), seconds));
    }
    if (!outputs) {
        calls_.push_back({next_, std::get<1>(std::move(outcome)), std::move(records_), {}, madeUp, madeUp, seconds_});
        seconds_ += seconds;
        return;
    }
    seconds_ += seconds;
    ++computedSteps_;
    records_.assign(node.outputs.size(), nullptr);
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
        if (node.outputs[slot]) {
            (*outputs)[slot].madeUp |= madeUp;
            Record& record = *(records_[slot] = program_->store().add(std::move((*outputs)[slot])));
            record.isComputed = true;
            record.frame = top_;
            record.step = next_.index;
        }
    }
    endStep(next_, records_);
}

void Interpreter::endStep(const Location& location, std::span<RecordPtr> outputs) {
    Frame& frame = *location.frame;
    const Node& node = model_[location.node()];
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
        if (node.outputs[slot]) {
            bind(frame, node.outputs[slot], std::move(outputs[slot]));
        }
    }
    location.step().end = trace_->last();
    for (const std::uint32_t slot : frame.plan->lastRead[location.index]) {
        frame.slots[slot].unpin();
    }
}

/// Enters and leaves frames until a node is next, or the run is over.
void Interpreter::findNextStep() {
    RunValues results;
    while (true) {
        if (!calls_.empty() && calls_.back().location.frame == top_) {
            resumeCall(std::exchange(results, {}));
        } else if (top_->steps.size() < top_->plan->order.size()) {
            next_.index = top_->steps.size();
            if (next_.frame != top_) {
                next_.frame = top_;
            }
            return;
        } else if (const Diagnostic* gap = program_->gapIn(top_->graph());
                   gap && (gap->kind == Diagnostic::Kind::Unread || !calls_.empty())) {
            // Where the entry graph is merely cut off, nothing has been passed over.
            next_ = calls_.empty() ? Location() : calls_.back().location;
            failAtGap(*gap);
        } else if (!calls_.empty()) {
            results = leave();
        } else {
            next_ = {};
            for (const ValueId output : model_[model_.entry].outputs) {
                operand(top_, output);
            }
            finished_ = true;
            options_.earlier.reset();
            return;
        }
    }
}

void Interpreter::resumeCall(RunValues results) {
    Call& call = calls_.back();
    next_ = call.location;
    publishPosition(next_, next_.step().position);
    Activation::Next next = call.activation->resume(std::move(results));
    if (const auto* request = std::get_if<GraphCall>(&next)) {
        enter(*request, &call);
        return;
    }
    RunValues& outputs = std::get<RunValues>(next);
    requireResults(model_[next_.node()], outputs.size());
    std::vector<RecordPtr> records;
    for (RunValue& output : outputs) {
        output.madeUp |= call.hasMadeUpOperand;
        records.push_back(passOn(call, std::move(output)));
    }
    trace_->endCall(next_, seconds_ - call.secondsAtStart);
    endStep(next_, records);
    calls_.pop_back();
}

void Interpreter::enter(const GraphCall& request, Call* call) {
    if (!model_.contains(request.graph)) {
        fail("it runs a graph that the model does not have");
    }
    const Graph& graph = model_[request.graph];
    if (request.arguments.size() > graph.inputs.size()) {
        fail("graph '{}' has {} inputs, but is given {} values", printable(graphLabel(model_, request.graph)),
             graph.inputs.size(), request.arguments.size());
    }
    if (top_ && top_->depth >= limits::callNesting) {
        fail("calls are nested {} deep: the recursion seems to be infinite", limits::callNesting);
    }
    const auto frame = std::make_shared<Frame>();
    frame->plan = &program_->plan(request.graph);
    frame->iteration = request.iteration;
    frame->outer = findOuter(graph.parent, request.scope ? request.scope : top_);
    const bool inherits = frame->outer && !request.bindings;
    frame->table = &program_->kernels(request.graph, inherits ? frame->outer->table->bindings : request.bindings);
    frame->caller = top_;
    frame->callerStep = call ? call->location.index : 0;
    frame->depth = top_ ? top_->depth + 1 : 0;
    frame->begin = trace_->last();
    frame->slots.resize(frame->plan->values.size());
    frame->steps.reserve(frame->plan->order.size());
    trace_->addFrame(frame);
    for (std::size_t slot = 0; slot < graph.inputs.size(); ++slot) {
        const ValueId input = wanted_ = graph.inputs[slot];
        std::optional<RunValue> value;
        if (slot < request.arguments.size()) {
            value = request.arguments[slot];
        } else if (!call && !arguments_) {
            value = program_->entryInput(input);
            if (value && options_.earlier) {
                reuseLiveInput(*options_.earlier, model_, input, *value);
            }
        }
        if (!value && model_[input].constant) {
            bind(*frame, input, program_->weight(input));
        } else {
            RunValue given = std::move(value).value_or(RunValue());
            bind(*frame, input, call ? passOn(*call, std::move(given)) : program_->store().add(std::move(given)));
        }
    }
    wanted_ = {};
    top_ = frame;
}

RunValues Interpreter::leave() {
    Call& call = calls_.back();
    next_ = call.location;
    call.results.clear();
    RunValues results;
    for (const ValueId output : model_[top_->graph()].outputs) {
        call.results.push_back(operand(top_, output));
        results.push_back(operandValue(call.results.back(), output));
        call.hasSeenMadeUp |= results.back().madeUp;
    }
    for (const std::uint32_t slot : top_->plan->lastRead.back()) {
        top_->slots[slot].unpin();
    }
    top_->end = trace_->last();
    top_ = call.location.frame;
    return results;
}

RunValues Interpreter::outputs() {
    RunValues results;
    for (const ValueId output : model_[model_.entry].outputs) {
        results.push_back(operandValue(operand(top_, output), output));
    }
    return results;
}

/// Null for an omitted one.
RecordPtr Interpreter::operand(const Scope& frame, ValueId value) {
    if (const RecordPtr& record = trace_->find(*frame, value); record || !value) {
        return record;
    }
    const Program::Place& place = program_->place(value);
    if (place.kind == Program::Place::Kind::Closure) {
        auto closure = std::make_shared<Closure>();
        closure->scope = frame;
        trace_->noteCaptured(frame);
        return program_->store().add({*model_[value].constant, std::move(closure)});
    }
    wanted_ = value;
    const std::string name = printable(model_[value].name);
    if (place.kind == Program::Place::Kind::Nowhere) {
        fail("'{}' is never defined", name);
    }
    if (!frame->enclosing(place.graph)) {
        fail("'{}' belongs to graph '{}', which is not running here", name, printable(graphLabel(model_, place.graph)));
    }
    fail("'{}' has not been computed yet: the graph has a cycle", name);
}

RunValue Interpreter::operandValue(const RecordPtr& record, ValueId value) {
    if (!record || record->isResident) {
        return record ? record->value : RunValue();
    }
    try {
        return valueOf(record);
    } catch (const Error& error) {
        wanted_ = value;
        fail("'{}' is not available: {}", printable(model_[value].name), error.what());
    }
}

/// Puts the stand-ins, if there are any, in place of the step's operands.
void Interpreter::feed(const Location& location, const Kernel& kernel, RunValues& operands) {
    const std::vector<ValueId>& inputs = model_[location.node()].inputs;
    for (std::size_t slot = 0; options_.standIns && slot < operands.size(); ++slot) {
        const ValueId value = slot < inputs.size() ? inputs[slot] : kernel.captures[slot - inputs.size()];
        const RecordPtr record = trace_->find(*location.frame, value);
        if (!record) {
            continue;
        }
        const Program::Place& place = program_->place(value);
        const std::int64_t ordinal =
            place.kind == Program::Place::Kind::Slot ? location.frame->enclosing(place.graph)->ordinal : -1;
        const OperandRead read{location.node(), slot, {value, ordinal}, record->origin};
        if (const std::optional<Datum> other = options_.standIns(read, inPlainForm(operands[slot].datum))) {
            operands[slot] = program_->adopt(value, *other);
        }
    }
}

/// The record for a value that an activation gives: the one it came from, so that it is stored and checked once.
RecordPtr Interpreter::passOn(Call& call, RunValue value) {
    for (const std::vector<RecordPtr>* known : {&call.results, &call.operands}) {
        for (const RecordPtr& record : *known) {
            if (record && record->isResident && isCopy(record->value, value)) {
                return record;
            }
        }
    }
    value.madeUp |= call.hasSeenMadeUp;
    return program_->store().add(std::move(value));
}

void Interpreter::bind(Frame& frame, ValueId value, RecordPtr record) {
    for (const Replacement& replacement : options_.replacements) {
        if (replacement.value == value && replacement.ordinal == frame.ordinal) {
            RecordPtr original = std::exchange(record, replacementRecord(value, replacement.data[0]));
            record->original = original->isComputed && original->frame.lock().get() == &frame ? original : nullptr;
        }
    }
    if (!record->origin.value) {
        record->origin = {value, frame.ordinal};
    }
    if (value == sought_.value && frame.ordinal == sought_.ordinal) {
        found_ = valueOf(record);
    }
    const bool pins = record->store != nullptr;
    record->pins += pins;
    frame.slots[program_->place(value).slot] = {std::move(record), trace_->last(), pins};
}

RecordPtr Interpreter::replacementRecord(ValueId value, const Datum& datum) {
    RecordPtr record = program_->store().add(program_->adopt(value, datum));
    record->isReplacement = true;
    // The user's data is held anyway, so dropping it would free nothing.
    record->pins = 1;
    return record;
}

std::uint64_t Interpreter::seedOf(const Location& location) const {
    return mixSeed(mixSeed(options_.seed, location.node().index), location.frame->ordinal);
}

} // namespace graphloupe
