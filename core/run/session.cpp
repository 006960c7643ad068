#include "core/run/session.h"

#include "core/base/error.h"
#include "core/ir/traversal.h"

namespace graphloupe {
namespace {

using Reason = RunState::Reason;

/// A remembered step takes about a kilobyte beside its data, and all of them at most a quarter as much as the budget.
std::size_t timelineCapacity(const Model& model, std::uint64_t budget) {
    return std::max<std::size_t>(std::clamp<std::uint64_t>(budget / 4096, 10'000, 250'000), 2 * nodeCount(model));
}

} // namespace

Session::Session(ProviderFactory factory, WorkerPosition* workerPosition)
    : factory_(std::move(factory)), workerPosition_(workerPosition) {}

Session::~Session() = default;

void Session::setModel(Snapshot model) {
    const Bookmark place = bookmark();
    model_ = std::move(model);
    isProgramCurrent_ = false;
    breakpointsChanged_ = true;
    if (state_.status != RunStatus::Idle) {
        // Widened results depend on which values are outputs, which is no property of a node.
        rerun(place, !setup_.widen);
    }
}

void Session::setSetup(RunSetup setup) {
    const Bookmark place = bookmark();
    const bool wasActive = state_.status != RunStatus::Idle;
    setup_ = std::move(setup);
    isProgramCurrent_ = false;
    if (engine_ && engine_->canServe(setup_)) {
        engine_->setSetup(setup_);
    } else {
        forgetRun();
        program_.reset();
        engine_.reset();
    }
    if (wasActive) {
        rerun(place, true);
    }
}

void Session::setBreakpoints(std::vector<Breakpoint> breakpoints) {
    const std::scoped_lock lock(breakpointsMutex_);
    breakpointList_ = std::move(breakpoints);
    breakpointsChanged_ = true;
}

void Session::refreshBreakpoints() {
    const std::scoped_lock lock(breakpointsMutex_);
    breakpointsChanged_ = false;
    breakpoints_ = BreakpointSet(*model_, breakpointList_);
}

void Session::forgetRun() {
    view_ = {};
    interpreter_.reset();
    state_ = {};
}

void Session::stop() {
    std::vector<RecordPtr> values;
    if (const Scope entry = interpreter_ ? trace().frame(program_->model().entry, 0) : nullptr) {
        for (Slot& slot : entry->slots) {
            slot.unpin();
            values.push_back(std::move(slot.record));
        }
    }
    forgetRun();
    if (engine_) {
        engine_->store().retire(std::move(values));
    }
    replacements_.clear();
}

/// Starts a run unless there is one, and says whether there is one now.
bool Session::begin(std::shared_ptr<const Trace> earlier) {
    try {
        if (!engine_) {
            engine_ = std::make_unique<Engine>(factory_, setup_);
        }
        if (!isProgramCurrent_) {
            auto program = std::make_shared<Program>(model_, *engine_, engine_->store());
            if (program_) {
                program->inheritWeights(*program_);
            }
            program_ = std::move(program);
            isProgramCurrent_ = true;
        }
        // The earlier run may be all that still maps the file, as when an input was written again and chosen anew.
        if (earlier && engine_->changedFile()) {
            earlier.reset();
        }
        engine_->requireIntactFiles();
    } catch (const Error& error) {
        forgetRun();
        state_ = {.status = RunStatus::Failed, .message = error.what()};
        return false;
    }
    if (!interpreter_) {
        const std::size_t capacity = capacity_ > 0 ? capacity_ : timelineCapacity(*model_, engine_->budget());
        interpreter_ =
            std::make_unique<Interpreter>(program_, Interpreter::Options{setup_.seed, replacements_, std::move(earlier),
                                                                         capacity, workerPosition_, standIns_});
        interpreter_->start();
        state_ = {};
        isNextUnseen_ = true;
    }
    return true;
}

const Location& Session::locationAt(std::uint64_t position) const {
    return position < trace().last() ? trace().at(position) : interpreter_->next();
}

void Session::stopAt(RunStatus status, Location location, Reason reason) {
    view_ = std::move(location);
    const bool isAfter = status == RunStatus::Paused && view_.hasBegun() && view_.step().isDoneAt(state_.position);
    state_ = {.status = status, .reason = reason, .isAfterNode = isAfter, .position = state_.position};
    isNextUnseen_ = isAfter;
    engine_->store().trim();
}

void Session::stopAtEnd() {
    const auto& failure = interpreter_->failure();
    stopAt(failure ? RunStatus::Failed : RunStatus::Finished, interpreter_->next());
    if (failure) {
        state_.message = failure->message;
        state_.value = failure->value;
    }
}

void Session::moveTo(std::uint64_t position, Reason reason) {
    state_.position = position;
    if (isAtEnd()) {
        stopAtEnd();
    } else {
        stopAt(RunStatus::Paused, locationAt(position), reason);
    }
}

/// Among the steps that ended at this position, from the innermost outwards.
Location Session::justEnded(const std::function<bool(const Location&)>& wanted) const {
    if (state_.position <= trace().first()) {
        return {};
    }
    for (Location at = trace().at(state_.position - 1); at && at.step().end == state_.position; at = at.caller()) {
        if (wanted(at)) {
            return at;
        }
    }
    return {};
}

bool Session::meetsCondition(const BreakpointSet& breakpoints) {
    std::optional<BreakpointSet::Hit> hit;
    const Location location = justEnded([&](const Location& at) { return bool(hit = breakpoints.after(trace(), at)); });
    if (!hit) {
        return false;
    }
    stopAt(RunStatus::Paused, location, Reason::Breakpoint);
    state_.breakpoint = &breakpoints == &breakpoints_ ? hit->breakpoint : -1;
    state_.value = hit->value;
    state_.message = std::move(hit->message);
    return true;
}

void Session::moveForwards(const Goal& goal, Reason reason, const BreakpointSet* breakpoints) {
    advanceUntil(goal, reason, breakpoints);
    failIfFilesChanged();
}

/// The steps may have read some of the old contents and some of the new, so none of their results is kept.
void Session::failIfFilesChanged() {
    try {
        requireIntactFiles();
    } catch (const Error& error) {
        forgetRun();
        state_ = {.status = RunStatus::Failed, .message = error.what()};
    }
}

/// Through what is remembered, and then by running.
void Session::advanceUntil(const Goal& goal, Reason reason, const BreakpointSet* breakpoints) {
    // The node that the user is looking at must not stop the run again.
    bool mayStopAtNext = isNextUnseen_;
    bool hasMoved = false;
    while (true) {
        if (breakpointsChanged_) {
            refreshBreakpoints();
        }
        if (hasMoved && breakpoints && breakpoints->hasConditions() && meetsCondition(*breakpoints)) {
            return;
        }
        const bool isAtFront = state_.position == trace().last();
        if (Location reached = mayStopAtNext && goal ? goal() : Location()) {
            return stopAt(RunStatus::Paused, std::move(reached), reason);
        }
        if (isAtEnd()) {
            return stopAtEnd();
        }
        const Location& next = locationAt(state_.position);
        if (const int hit = mayStopAtNext && breakpoints ? breakpoints->before(next.node()) : -1; hit >= 0) {
            stopAt(RunStatus::Paused, next, Reason::Breakpoint);
            state_.breakpoint = hit;
            return;
        }
        if (hasMoved && interrupted_) {
            return stopAt(RunStatus::Paused, next, Reason::Interrupted);
        }
        if (isAtFront) {
            interpreter_->advance();
        }
        if (state_.position == trace().last()) {
            return stopAtEnd();
        }
        ++state_.position;
        hasMoved = true;
        mayStopAtNext = true;
    }
}

void Session::resume() {
    if (begin()) {
        moveForwards(nullptr, Reason::Step, &breakpoints_);
    }
}

void Session::stepUntil(const std::function<bool(const Location&)>& isTarget) {
    const auto goal = [&] {
        const Location& next = locationAt(state_.position);
        return !isAtEnd() && !hidden_.contains(next.node()) && isTarget(next) ? next : Location();
    };
    if (begin()) {
        moveForwards(goal, Reason::Step, &breakpoints_);
    }
}

void Session::stepInto() {
    stepUntil([](const Location&) { return true; });
}

void Session::stepOver() {
    const std::uint32_t depth = view_ ? view_.frame->depth : 0;
    stepUntil([&](const Location& next) { return next.frame->depth <= depth; });
}

void Session::stepOut() {
    const std::uint32_t depth = view_ ? view_.frame->depth : 1;
    stepUntil([&](const Location& next) { return next.frame->depth < depth; });
}

void Session::stepPast(const std::vector<NodeId>& nodes) {
    for (Scope frame = view_.frame; frame; frame = frame->caller) {
        std::optional<std::uint32_t> last;
        for (const NodeId node : nodes) {
            if (model_->contains(node) && (*model_)[node].graph == frame->graph()) {
                last = std::max(last.value_or(0), program_->stepOf(node));
            }
        }
        if (last) {
            const Location end{frame, *last};
            return stepUntil([&](const Location&) { return end.hasBegun() && end.step().isDoneAt(state_.position); });
        }
    }
    stepOver();
}

void Session::stepBack() {
    if (!interpreter_) {
        return stepInto();
    }
    const std::uint32_t depth = view_ ? view_.frame->depth : 0;
    for (std::uint64_t position = state_.position; position-- > trace().first();) {
        const Location& earlier = trace().at(position);
        if (earlier.frame->depth <= depth && !hidden_.contains(earlier.node())) {
            return moveTo(position, Reason::Step);
        }
    }
}

void Session::seek(std::uint64_t position) {
    if (!begin()) {
        return;
    }
    moveTo(std::clamp(position, trace().first(), trace().last()), Reason::Target);
    if (position > state_.position) {
        const auto goal = [&] {
            return state_.position == position && interpreter_->canAdvance() ? interpreter_->next() : Location();
        };
        moveForwards(goal, Reason::Target, nullptr);
    }
}

bool Session::goBackTo(NodeId node, bool after) {
    for (std::uint64_t position = state_.position; position-- > trace().first();) {
        const Location& earlier = trace().at(position);
        if (earlier.node() == node) {
            state_.position = after && earlier.step().end != 0 ? earlier.step().end : position;
            stopAt(RunStatus::Paused, earlier, Reason::Target);
            return true;
        }
    }
    return false;
}

void Session::runToNode(NodeId node, bool after) {
    if (!begin() || !model_->contains(node)) {
        return;
    }
    if (const NodeId holder = ancestorIn(*model_, node, model_->entry)) {
        const Location outermost{trace().frame(model_->entry, 0), program_->stepOf(holder)};
        if (outermost && outermost.hasBegun() && outermost.step().isDoneAt(state_.position) && goBackTo(node, after)) {
            return;
        }
    }
    const std::uint64_t start = state_.position;
    const auto goal = [&] {
        if (after) {
            return state_.position > start ? justEnded([&](const Location& at) { return at.node() == node; })
                                           : Location();
        }
        const Location& next = locationAt(state_.position);
        return !isAtEnd() && next.node() == node ? next : Location();
    };
    moveForwards(goal, Reason::Target, &breakpoints_);
    if (state_.status == RunStatus::Finished) {
        goBackTo(node, after);
    }
}

void Session::findFirstNan() {
    if (interpreter_ && trace().first() > 0) {
        forgetRun();
    }
    if (begin()) {
        state_.position = 0;
        const BreakpointSet nan(*model_, {{Breakpoint::Kind::Nan}});
        moveForwards(nullptr, Reason::Step, &nan);
    }
}

void Session::recover(std::vector<Replacement> replacements, std::uint64_t position, const std::string& failure) {
    forgetRun();
    replacements_ = std::move(replacements);
    seek(position);
    if (state_.status != RunStatus::Paused) {
        return;
    }
    state_.reason = Reason::Interrupted;
    if (!failure.empty() && state_.position == position) {
        interpreter_->refuse(failure);
        stopAtEnd();
    }
}

Replacement Session::replacementOf(ValueRef value, Datum datum) const {
    if (!find(value)) {
        fail("only a value that exists at this point of the run can be replaced");
    }
    const Program::Place& place = program_->place(value.value);
    const std::int64_t ordinal = place.kind == Program::Place::Kind::Weight ? -1
                                 : value.ordinal >= 0                       ? value.ordinal
                                                                            : visibleFrame(place.graph)->ordinal;
    return {value.value, {}, ordinal, {std::move(datum)}};
}

Replacement Session::resultsOfCurrentNode(std::vector<Datum> results) const {
    if (!view_) {
        fail("the run is not paused at a node");
    }
    return {{}, view_.node(), view_.frame->ordinal, std::move(results)};
}

void Session::replace(Replacement replacement) {
    Bookmark place = bookmark();
    place.isAfter |= bool(replacement.node);
    supersede(replacements_, std::move(replacement));
    rerun(place, true);
}

void Session::clearReplacements() {
    if (!std::exchange(replacements_, {}).empty() && interpreter_) {
        rerun(bookmark(), true);
    }
}

Session::Bookmark Session::bookmark() const {
    if (!view_) {
        // A run that could not start goes to its first node, and any other to its end.
        const bool hasNotStarted = state_.status == RunStatus::Failed && state_.position == 0;
        return {.isAtStart = hasNotStarted};
    }
    Location outermost = view_;
    while (outermost.frame->caller) {
        outermost = outermost.caller();
    }
    const std::vector<NodeId>& order = outermost.frame->plan->order;
    return {view_.node(), view_.frame->ordinal, state_.isAfterNode, {order.begin() + outermost.index + 1, order.end()}};
}

void Session::rerun(const Bookmark& place, bool reuses) {
    std::shared_ptr<Trace> earlier = interpreter_ && reuses ? interpreter_->trace() : nullptr;
    if (earlier) {
        earlier->unpinAll();
        // Its program must keep the weights that were written to, or what read them would seem to hold still.
        isProgramCurrent_ = isProgramCurrent_ && !interpreter_->hasMutated();
    }
    forgetRun();
    if (!begin(std::move(earlier))) {
        return;
    }
    const auto isMarked = [&](const Location& at) {
        return at.node() == place.node && at.frame->ordinal == place.ordinal;
    };
    // Where the node is gone or its branch is not taken, the first node that was still to come stands in.
    const bool staysInEntry = model_->contains(place.node) && (*model_)[place.node].graph == model_->entry;
    const auto goal = [&] {
        if (Location ended = place.isAfter ? justEnded(isMarked) : Location()) {
            return ended;
        }
        const Location& next = interpreter_->next();
        const bool isTarget = interpreter_->canAdvance() &&
                              (place.isAtStart || (!place.isAfter && isMarked(next)) ||
                               (!staysInEntry && next.frame->depth == 0 && place.ahead.contains(next.node())));
        return isTarget ? next : Location();
    };
    moveForwards(goal, Reason::Target, nullptr);
}

} // namespace graphloupe
