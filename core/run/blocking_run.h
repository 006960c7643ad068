#pragma once

#include "core/base/progress.h"
#include "core/run/inputs.h"
#include "core/run/profile.h"
#include "core/run/run_state.h"

namespace graphloupe {

class RunClient;

/// A run for a subcommand or a background job: every call waits for the worker, and throws an Error where it has no
/// answer. It needs no event loop, and belongs to the thread that made it.
class BlockingRun {
public:
    /// Cancelling `progress` stops the worker, and makes the waiting call throw Cancelled.
    BlockingRun(Snapshot model, RunSetup setup, Progress& progress = Progress::unwatched());
    ~BlockingRun();

    /// To the end, a failure or a breakpoint.
    const RunState& resume(std::vector<Breakpoint> breakpoints = {});
    /// The same, or until `node` has its outputs.
    const RunState& runThrough(NodeId node, std::vector<Breakpoint> breakpoints = {});
    /// Only as far as having the inputs.
    const RunState& start();
    /// Runs one node, or enters the graph that it runs. At first it only pauses before the first node.
    const RunState& step();

    std::vector<ValueSummary> summarize(const std::vector<ValueId>& values, bool asOutputs = false);
    /// Also of inputs and weights. See ValueRef for `asOutput`.
    Datum fetch(ValueId value, bool asOutput = false);
    std::vector<std::pair<ValueId, Type>> types();
    std::vector<NodeProfile> profile(bool withStatistics);
    RunProfile measure(const ProfileOptions& options = {});

private:
    const RunState& waitUntilStopped();
    template <typename T, typename Ask>
    T await(Ask ask);

    /// By pointer, so that programs which use the library need none of Qt's headers.
    std::unique_ptr<RunClient> client_;
    Progress& progress_;
};

/// `node 'n' (Div): ` and the state's message.
std::string stopText(const Model& model, const RunState& state);

/// The entry graph's outputs. A run that does not finish is an Error that names the node.
std::vector<Datum> runModel(Snapshot model, RunSetup setup, Progress& progress = Progress::unwatched());

} // namespace graphloupe
