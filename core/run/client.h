#pragma once

#include "core/analysis/tensor_query.h"
#include "core/ir/model.h"
#include "core/run/inputs.h"
#include "core/run/run_state.h"

#include <QObject>

#include <functional>
#include <memory>

namespace graphloupe {

class Conversation;
struct ProfileOptions;
struct RunProfile;

/// An answer from the worker. Where `error` is not empty, `value` means nothing.
template <typename T>
struct Reply {
    T value{};
    std::string error;
};

/// A debug session in a worker process, which it starts when first needed and replaces when it dies.
///
/// No call blocks. A command makes the state Running at once, and `stateChanged` comes again when the run has stopped.
/// One that arrives while Running is carried out afterwards, except for pause, stop and restart.
class RunClient : public QObject {
    Q_OBJECT

public:
    /// Never called once the request's `context` is destroyed, nor where a later command has made the answer stale:
    /// ask again on `stateChanged`. Answers come in the order of the requests, and wait while the state is Running.
    template <typename T>
    using Callback = std::function<void(Reply<T>)>;

    explicit RunClient(QObject* parent = nullptr);
    ~RunClient() override;

    /// For the first model and after each edit; ids must mean the same throughout, so `stop` before another model. A
    /// run that is under way returns to its place, and computes again only what the change affects.
    void setModel(Snapshot model);
    /// Likewise.
    void setSetup(RunSetup setup);
    /// Also takes effect while Running.
    void setBreakpoints(std::vector<Breakpoint> breakpoints);
    /// Stepping never rests on these: constants and the like that are drawn inside their users.
    void setHiddenNodes(std::vector<NodeId> nodes);
    const RunState& state() const;
    /// While Running: the node that the worker is at this moment, and its position. Cheap enough to poll.
    std::pair<NodeId, std::uint64_t> progress() const;

    // From Idle, stepping pauses before the first node, and the other commands begin a run.
    void resume();
    void stepInto();
    void stepOver();
    void stepOut();
    /// Until all of `nodes` that are in the current graph have run: over a folded group, or out of an open one.
    void stepPast(std::vector<NodeId> nodes);
    /// To the previous node of this frame, or else to the node that called it.
    void stepBack();
    /// Passes breakpoints by.
    void seek(std::uint64_t position);
    /// Pauses before the node's next step, or with `after` once it has its outputs. If the node has only earlier steps,
    /// goes back to the last of them.
    void runToNode(NodeId node, bool after = false);
    /// From the start, passing breakpoints by. Finishes if there is none.
    void findFirstNan();
    /// A kernel that does not return soon is killed, and the run replayed to just before it.
    void pause();
    /// Forgets the run and the replaced values.
    void stop();
    /// Stops, and begins again: paused before the first node, or with `andResume` running on.
    void restart(bool andResume = false);

    /// The run returns to its place with the value replaced. The replacement holds until `stop` or `clearReplacements`.
    void replaceValue(ValueRef value, Datum replacement);
    /// Takes these for the outputs of the current or failed node, one for each slot, and pauses after it.
    void supplyResults(std::vector<Datum> results);
    void clearReplacements();

    void summarize(std::vector<ValueRef> values, QObject* context, Callback<std::vector<ValueSummary>> done);
    void query(ValueRef value, TensorQuery query, QObject* context, Callback<TensorAnswer> done);
    void fetch(ValueRef value, QObject* context, Callback<Datum> done);
    /// The real type of every input and result that exists at the current position.
    void types(QObject* context, Callback<std::vector<std::pair<ValueId, Type>>> done);
    /// Of the nodes that have run. Statistics take a pass over every value the first time, so they are optional. To
    /// leave out warm-up, the first step of each node is timed again, and later requests may be answered meanwhile.
    void profile(bool withStatistics, QObject* context, Callback<std::vector<NodeProfile>> done);
    /// The same, with the totals and the memory; see core/run/profile.h.
    void measure(const ProfileOptions& options, QObject* context, Callback<RunProfile> done);
    /// At most `count` steps from `first`, also beyond the current position; with a `node`, only that node's.
    void timeline(std::uint64_t first, std::uint64_t count, NodeId node, QObject* context,
                  Callback<std::vector<TimelineStep>> done);
    /// The values of `dependencies(model, node)`, as saveNodeCase wants them.
    void fetchOperands(NodeId node, QObject* context, Callback<std::vector<Datum>> done);

    /// For programs without an event loop: handles the worker's messages until nothing is running or unanswered.
    /// Gives false where `milliseconds` have passed first.
    bool wait(int milliseconds = -1);

Q_SIGNALS:
    void stateChanged();

private:
    std::unique_ptr<Conversation> conversation_;
};

} // namespace graphloupe
