#include "core/run/blocking_run.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "core/ir/wire.h"
#include "core/run/client.h"

namespace graphloupe {
namespace {

constexpr int cancelCheckMilliseconds = 50;

} // namespace

BlockingRun::BlockingRun(Snapshot model, RunSetup setup, Progress& progress)
    : client_(std::make_unique<RunClient>()), progress_(progress) {
    client_->setModel(std::move(model));
    client_->setSetup(std::move(setup));
}

BlockingRun::~BlockingRun() = default;

const RunState& BlockingRun::waitUntilStopped() {
    while (!client_->wait(cancelCheckMilliseconds)) {
        if (progress_.cancelled()) {
            client_->stop();
            throw Cancelled();
        }
    }
    return client_->state();
}

template <typename T, typename Ask>
T BlockingRun::await(Ask ask) {
    Reply<T> reply{.error = "nothing has run yet"};
    QObject context;
    ask(&context, [&](Reply<T> answer) { reply = std::move(answer); });
    waitUntilStopped();
    if (!reply.error.empty()) {
        throw Error(reply.error);
    }
    return std::move(reply.value);
}

const RunState& BlockingRun::resume(std::vector<Breakpoint> breakpoints) {
    client_->setBreakpoints(std::move(breakpoints));
    client_->resume();
    return waitUntilStopped();
}

const RunState& BlockingRun::runThrough(NodeId node, std::vector<Breakpoint> breakpoints) {
    client_->setBreakpoints(std::move(breakpoints));
    client_->runToNode(node, true);
    return waitUntilStopped();
}

const RunState& BlockingRun::start() {
    client_->seek(0);
    return waitUntilStopped();
}

const RunState& BlockingRun::step() {
    client_->stepInto();
    return waitUntilStopped();
}

std::vector<ValueSummary> BlockingRun::summarize(const std::vector<ValueId>& values, bool asOutputs) {
    std::vector<ValueRef> references;
    for (const ValueId value : values) {
        references.push_back({value, -1, asOutputs});
    }
    return await<std::vector<ValueSummary>>(
        [&](QObject* context, auto done) { client_->summarize(references, context, done); });
}

Datum BlockingRun::fetch(ValueId value, bool asOutput) {
    return await<Datum>([&](QObject* context, auto done) { client_->fetch({value, -1, asOutput}, context, done); });
}

std::vector<std::pair<ValueId, Type>> BlockingRun::types() {
    return await<std::vector<std::pair<ValueId, Type>>>(
        [&](QObject* context, auto done) { client_->types(context, done); });
}

std::vector<NodeProfile> BlockingRun::profile(bool withStatistics) {
    return await<std::vector<NodeProfile>>(
        [&](QObject* context, auto done) { client_->profile(withStatistics, context, done); });
}

RunProfile BlockingRun::measure(const ProfileOptions& options) {
    return await<RunProfile>([&](QObject* context, auto done) { client_->measure(options, context, done); });
}

std::string stopText(const Model& model, const RunState& state) {
    if (!state.node) {
        return state.message;
    }
    return fmt::format("node '{}' ({}){}{}", printable(nodeLabel(model, state.node)), printable(model[state.node].op),
                       state.message.empty() ? "" : ": ", state.message);
}

std::vector<Datum> runModel(Snapshot model, RunSetup setup, Progress& progress) {
    BlockingRun run(model, std::move(setup), progress);
    if (const RunState& state = run.resume(); state.status != RunStatus::Finished) {
        fail("the run failed{}{}", state.node ? " at " : ": ", stopText(*model, state));
    }
    std::vector<Datum> outputs;
    for (const ValueId output : (*model)[model->entry].outputs) {
        outputs.push_back(output ? run.fetch(output, true) : Datum());
    }
    return outputs;
}

} // namespace graphloupe
