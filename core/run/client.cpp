#include "core/run/client.h"

#include "core/ir/traversal.h"
#include "core/run/conversation.h"
#include "core/run/profile.h"
#include "core/run/type_table.h"

namespace graphloupe {
namespace {

template <typename T>
Conversation::Receiver receiverOf(RunClient::Callback<T> done) {
    return [done = std::move(done)](WireReader* answer, const std::string& error) {
        Reply<T> reply{.error = error};
        try {
            if (answer) {
                (*answer)(reply.value);
            }
        } catch (const std::exception& failure) {
            reply.error = failure.what();
        }
        done(std::move(reply));
    };
}

/// The worker times a few steps at a time, so that a command need not wait for all of them.
void afterWarmUp(Conversation& conversation, QObject* context, const std::function<void()>& next) {
    const auto goOn = [&conversation, context, next](const Reply<bool>& isDone) {
        // Where a step fails the second time, its first time stands.
        isDone.value || !isDone.error.empty() ? next() : afterWarmUp(conversation, context, next);
    };
    conversation.ask(Message::TimeColdSteps, {}, context, receiverOf<bool>(goOn));
}

} // namespace

RunClient::RunClient(QObject* parent)
    : QObject(parent), conversation_(std::make_unique<Conversation>([this] { Q_EMIT stateChanged(); })) {}

RunClient::~RunClient() = default;

void RunClient::setModel(Snapshot model) {
    conversation_->setModel(std::move(model));
}

void RunClient::setSetup(RunSetup setup) {
    conversation_->setSetup(std::move(setup));
}

void RunClient::setBreakpoints(std::vector<Breakpoint> breakpoints) {
    conversation_->announce(Message::Breakpoints, encode(breakpoints));
}

void RunClient::setHiddenNodes(std::vector<NodeId> nodes) {
    conversation_->announce(Message::HiddenNodes, encode(nodes));
}

const RunState& RunClient::state() const {
    return conversation_->state();
}

std::pair<NodeId, std::uint64_t> RunClient::progress() const {
    return conversation_->progress();
}

void RunClient::resume() {
    conversation_->command(Message::Resume);
}

void RunClient::stepInto() {
    conversation_->command(Message::StepInto);
}

void RunClient::stepOver() {
    conversation_->command(Message::StepOver);
}

void RunClient::stepOut() {
    conversation_->command(Message::StepOut);
}

void RunClient::stepPast(std::vector<NodeId> nodes) {
    conversation_->command(Message::StepPast, encode(nodes));
}

void RunClient::stepBack() {
    conversation_->command(Message::StepBack);
}

void RunClient::seek(std::uint64_t position) {
    conversation_->command(Message::Seek, encode(position));
}

void RunClient::runToNode(NodeId node, bool after) {
    conversation_->command(Message::RunToNode, encode(node, after));
}

void RunClient::findFirstNan() {
    conversation_->command(Message::FindFirstNan);
}

void RunClient::pause() {
    conversation_->pause();
}

void RunClient::stop() {
    conversation_->stop();
}

void RunClient::restart(bool andResume) {
    stop();
    andResume ? resume() : stepInto();
}

void RunClient::replaceValue(ValueRef value, Datum replacement) {
    conversation_->command(Message::ReplaceValue, encode(value, replacement));
}

void RunClient::supplyResults(std::vector<Datum> results) {
    conversation_->command(Message::SupplyResults, encode(results));
}

void RunClient::clearReplacements() {
    if (state().status != RunStatus::Idle) {
        conversation_->command(Message::ClearReplacements);
    }
}

void RunClient::summarize(std::vector<ValueRef> values, QObject* context, Callback<std::vector<ValueSummary>> done) {
    conversation_->ask(Message::Summarize, encode(values), context, receiverOf(std::move(done)));
}

void RunClient::query(ValueRef value, TensorQuery query, QObject* context, Callback<TensorAnswer> done) {
    conversation_->ask(Message::Query, encode(value, query), context, receiverOf(std::move(done)));
}

void RunClient::fetch(ValueRef value, QObject* context, Callback<Datum> done) {
    conversation_->ask(Message::Fetch, encode(value), context, receiverOf(std::move(done)));
}

void RunClient::types(QObject* context, Callback<std::vector<std::pair<ValueId, Type>>> done) {
    const auto expand = [done = std::move(done)](Reply<TypeTable> table) {
        Reply<std::vector<std::pair<ValueId, Type>>> reply{.error = std::move(table.error)};
        reply.value.reserve(table.value.entries.size());
        for (const auto& [value, type] : table.value.entries) {
            reply.value.emplace_back(value, table.value.types.at(type));
        }
        done(std::move(reply));
    };
    conversation_->ask(Message::Types, {}, context, receiverOf<TypeTable>(expand));
}

void RunClient::profile(bool withStatistics, QObject* context, Callback<std::vector<NodeProfile>> done) {
    afterWarmUp(*conversation_, context, [=, this, done = std::move(done)] {
        conversation_->ask(Message::Profile, encode(withStatistics), context, receiverOf(done));
    });
}

void RunClient::measure(const ProfileOptions& options, QObject* context, Callback<RunProfile> done) {
    afterWarmUp(*conversation_, context, [=, this, done = std::move(done)] {
        conversation_->ask(Message::Measure, encode(options), context, receiverOf(done));
    });
}

void RunClient::timeline(std::uint64_t first, std::uint64_t count, NodeId node, QObject* context,
                         Callback<std::vector<TimelineStep>> done) {
    conversation_->ask(Message::Timeline, encode(first, count, node), context, receiverOf(std::move(done)));
}

void RunClient::fetchOperands(NodeId node, QObject* context, Callback<std::vector<Datum>> done) {
    conversation_->ask(Message::FetchMany, encode(dependencies(*conversation_->model(), node)), context,
                       receiverOf(std::move(done)));
}

bool RunClient::wait(int milliseconds) {
    return conversation_->wait(milliseconds);
}

} // namespace graphloupe
