#pragma once

#include "core/run/breakpoints.h"
#include "core/run/interpreter.h"
#include "core/run/profile.h"
#include "core/run/type_table.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <unordered_set>

namespace graphloupe {

/// A debugger for one model: a run, and a position in it that moves both ways. RunClient describes the commands; here
/// each returns when it is done, and leaves its outcome in `state()`.
class Session {
public:
    explicit Session(ProviderFactory factory, WorkerPosition* workerPosition = nullptr);
    ~Session();

    void setModel(Snapshot model);
    void setSetup(RunSetup setup);
    void setHiddenNodes(const std::vector<NodeId>& nodes) { hidden_ = {nodes.begin(), nodes.end()}; }
    /// For the runs that begin from now on.
    void setStandIns(StandIns standIns) { standIns_ = std::move(standIns); }
    /// How many steps the timeline keeps; at least twice the model's nodes unless set.
    void setTimelineCapacity(std::size_t steps) { capacity_ = steps; }

    // Any thread may call these.
    void setBreakpoints(std::vector<Breakpoint> breakpoints);
    /// While set, every command pauses after one step.
    void setInterrupted(bool interrupted) { interrupted_ = interrupted; }

    void resume();
    void stepInto();
    void stepOver();
    void stepOut();
    void stepPast(const std::vector<NodeId>& nodes);
    void stepBack();
    void seek(std::uint64_t position);
    void runToNode(NodeId node, bool after = false);
    void findFirstNan();
    void stop();
    /// Brings a new session to where a dead worker was. A `failure` is what killed it, which is not tried again.
    void recover(std::vector<Replacement> replacements, std::uint64_t position, const std::string& failure);

    /// These two only say what is meant, in terms that hold in any run; `replace` carries it out.
    Replacement replacementOf(ValueRef value, Datum datum) const;
    Replacement resultsOfCurrentNode(std::vector<Datum> results) const;
    void replace(Replacement replacement);
    void clearReplacements();

    RunState state() const;
    ValueSummary summarize(ValueRef value);
    bool has(ValueRef value) const { return find(value) != nullptr; }
    /// Throws an Error where it does not exist at the current position.
    Datum fetch(ValueRef value);
    TypeTable types() const;
    /// Throws an Error where a mapped file has been written to, so that what was read from it may mix old and new.
    void requireIntactFiles() const;
    /// Takes the warm-up out of the times that the next two give. False where `patience` ran out first.
    bool timeColdSteps(std::chrono::milliseconds patience);
    std::vector<NodeProfile> profile(bool withStatistics) const;
    RunProfile measure(ProfileOptions options) const;
    std::vector<TimelineStep> timeline(std::uint64_t first, std::uint64_t count, NodeId node = {}) const;

private:
    /// Says whether the position is the one that was asked for, and if so where to stop.
    using Goal = std::function<Location()>;
    /// A position in terms that outlast an edit.
    struct Bookmark {
        NodeId node;
        std::int64_t ordinal = 0;
        bool isAfter = false;
        /// The entry graph's nodes that were still to come.
        std::unordered_set<NodeId> ahead;
        bool isAtStart = false;
    };

    const Trace& trace() const { return *interpreter_->trace(); }
    bool isAtEnd() const { return state_.position == trace().last() && !interpreter_->canAdvance(); }
    const Location& locationAt(std::uint64_t position) const;
    bool begin(std::shared_ptr<const Trace> earlier = nullptr);
    void moveForwards(const Goal& goal, RunState::Reason reason, const BreakpointSet* breakpoints);
    void advanceUntil(const Goal& goal, RunState::Reason reason, const BreakpointSet* breakpoints);
    bool meetsCondition(const BreakpointSet& breakpoints);
    void refreshBreakpoints();
    void stopAt(RunStatus status, Location location, RunState::Reason reason = RunState::Reason::Step);
    void stopAtEnd();
    void failIfFilesChanged();
    void moveTo(std::uint64_t position, RunState::Reason reason);
    void stepUntil(const std::function<bool(const Location&)>& isTarget);
    Location justEnded(const std::function<bool(const Location&)>& wanted) const;
    bool goBackTo(NodeId node, bool after);
    Bookmark bookmark() const;
    void rerun(const Bookmark& bookmark, bool reuses);
    void forgetRun();

    // In session_views.cpp.
    const Frame* visibleFrame(GraphId graph) const;
    RecordPtr find(ValueRef value) const;
    RecordPtr findShown(ValueRef value) const;
    std::vector<RunState::Mark> marks() const;

    ProviderFactory factory_;
    WorkerPosition* workerPosition_;
    Snapshot model_;
    RunSetup setup_;
    std::unordered_set<NodeId> hidden_;
    std::size_t capacity_ = 0;
    std::vector<Replacement> replacements_;
    StandIns standIns_;

    std::mutex breakpointsMutex_;
    std::vector<Breakpoint> breakpointList_;
    std::atomic<bool> breakpointsChanged_ = false;
    std::atomic<bool> interrupted_ = false;
    BreakpointSet breakpoints_;

    // Each of these refers to those before it.
    std::unique_ptr<Engine> engine_;
    std::shared_ptr<Program> program_;
    bool isProgramCurrent_ = false;
    std::unique_ptr<Interpreter> interpreter_;
    /// The step that the state speaks of.
    Location view_;

    /// All but what `state()` works out when asked.
    RunState state_;
    /// Whether the user has yet to be shown the node that is next, so that a breakpoint or a step may stop at it.
    bool isNextUnseen_ = false;
};

} // namespace graphloupe
