#include "widgets/debugger/debug_session.h"

#include "core/analysis/dependents.h"
#include "widgets/common/plain_text.h"

#include <QPointer>

namespace graphloupe {
namespace {

class WorkerSource : public TensorSource {
public:
    WorkerSource(RunClient& client, ValueRef value) : client_(&client), value_(value) {
        QObject::connect(client_, &RunClient::stateChanged, &listener_, [outdated = isOutdated_] { *outdated = true; });
    }

    Ticket ask(TensorQuery query, Done done, Failed failed) override {
        auto context = std::make_shared<QObject>();
        const bool isExport = query.kind == TensorQuery::Kind::Whole;
        if (client_ && isExport) {
            // Views ask again by themselves when the run moves on, but an export would be lost without a word.
            QObject::connect(
                client_, &RunClient::stateChanged, context.get(),
                [failed] { failed(DebugSession::tr("The run moved on before the value could be fetched.")); },
                Qt::QueuedConnection);
        }
        if (client_) {
            client_->query(value_, std::move(query), context.get(),
                           [done, failed, outdated = isOutdated_, isExport](const Reply<TensorAnswer>& reply) {
                               // That a value is gone once the run has moved on is no news.
                               reply.error.empty()
                                   ? done(reply.value)
                                   : failed(*outdated && !isExport ? QString() : displayText(reply.error));
                           });
        }
        return context;
    }

private:
    QPointer<RunClient> client_;
    ValueRef value_;
    std::shared_ptr<bool> isOutdated_ = std::make_shared<bool>(false);
    QObject listener_;
};

} // namespace

DebugSession::DebugSession(Document& document) : document_(document) {
    connect(&client_, &RunClient::stateChanged, this, &DebugSession::noteState);
    connect(&document, &Document::modelChanged, this, &DebugSession::followEdit);
    connect(&document, &Document::modelReplaced, this, &DebugSession::startAfresh);
    startAfresh();
}

void DebugSession::startAfresh() {
    preparing_.cancel();
    stop();
    client_.setModel(document_.snapshot());
    choices_ = RunChoices::load(model());
    errors_.clear();
    watches_.clear();
    // Those that name no node serve the new model too.
    std::erase_if(breakpoints_,
                  [](const ListedBreakpoint& listed) { return static_cast<bool>(listed.breakpoint.node); });
    setBreakpoints(breakpoints_);
    Q_EMIT watchesChanged();
    Q_EMIT choicesChanged();
}

void DebugSession::followEdit(const Snapshot& before) {
    RunChoices next = choices_;
    bool inputsChanged = (*before)[before->entry].inputs != model()[model().entry].inputs;
    for (const ValueId input : model()[model().entry].inputs) {
        if (!before->contains(input)) {
            continue;
        }
        const Value& old = (*before)[input];
        inputsChanged |= old.name != model()[input].name || old.type != model()[input].type;
        if (choices_.inputs.contains(old.name)) {
            next.inputs[model()[input].name] = choices_.inputs.at(old.name);
        }
    }
    client_.setModel(document_.snapshot());
    setBreakpoints(breakpoints_);
    setReplaced(replaced_);
    if (inputsChanged) {
        choices_ = std::move(next);
        prepare();
        Q_EMIT choicesChanged();
    }
    Q_EMIT changed();
}

void DebugSession::noteState() {
    frame_ = 0;
    Q_EMIT changed();
    if (isAtRest() && std::exchange(following_, false)) {
        Q_EMIT runStopped();
    }
}

void DebugSession::command(std::function<void(RunClient&)> action, bool follow) {
    following_ = follow;
    if (!isActive()) {
        prepare();
    }
    if (!preparing_.isRunning()) {
        action(client_);
        return;
    }
    waiting_.push_back(std::move(action));
    Q_EMIT changed();
}

void DebugSession::restart(bool andResume) {
    setReplaced({});
    waiting_.clear();
    client_.stop();
    command([andResume](RunClient& client) { client.restart(andResume); });
}

void DebugSession::pause() {
    following_ = true;
    waiting_.clear();
    client_.pause();
    Q_EMIT changed();
}

void DebugSession::stop() {
    following_ = false;
    waiting_.clear();
    setReplaced({});
    client_.stop();
    Q_EMIT changed();
}

void DebugSession::prepare() {
    preparing_.start(
        [model = document_.snapshot(), choices = choices_](Progress&) { return prepareSetup(*model, choices); },
        [this](PreparedSetup prepared) { usePrepared(std::move(prepared)); },
        [this](const QString& error) { usePrepared({.errors = {{{}, error.toStdString()}}}); });
}

void DebugSession::usePrepared(PreparedSetup prepared) {
    errors_ = std::move(prepared.errors);
    const auto commands = std::exchange(waiting_, {});
    if (errors_.empty()) {
        const bool follow = std::exchange(following_, false);
        client_.setSetup(std::move(prepared.setup));
        following_ = follow;
        for (const auto& action : commands) {
            action(client_);
        }
    } else if (!commands.empty()) {
        const auto& [input, error] = *errors_.begin();
        tell(tr("Cannot use %1: %2")
                 .arg(input ? displayText(model()[input].name) : tr("the weights"), displayText(error)),
             Severity::Error);
        Q_EMIT changed();
    }
    Q_EMIT choicesChecked(!errors_.empty() && !commands.empty());
}

void DebugSession::setChoices(RunChoices choices) {
    if (choices != choices_) {
        choices_ = std::move(choices);
        choices_.store(model());
        prepare();
        Q_EMIT choicesChanged();
    }
}

QString DebugSession::errorOf(ValueId input) const {
    return errors_.contains(input) ? displayText(errors_.at(input)) : QString();
}

void DebugSession::setBreakpoints(std::vector<ListedBreakpoint> breakpoints) {
    breakpoints_ = std::move(breakpoints);
    std::vector<Breakpoint> armed;
    for (const auto& [breakpoint, enabled] : breakpoints_) {
        // One on a deleted node is kept, for an undo to bring back.
        if (enabled && (!breakpoint.node || model().contains(breakpoint.node))) {
            armed.push_back(breakpoint);
        }
    }
    client_.setBreakpoints(std::move(armed));
    Q_EMIT breakpointsChanged();
}

void DebugSession::toggleBreakpoint(NodeId node) {
    const Breakpoint wanted{Breakpoint::Kind::Node, node};
    auto next = breakpoints_;
    const auto found = std::ranges::find(next, wanted, &ListedBreakpoint::breakpoint);
    if (found == next.end()) {
        next.push_back({wanted});
    } else if (found->enabled) {
        next.erase(found);
    } else {
        found->enabled = true;
    }
    setBreakpoints(std::move(next));
}

void DebugSession::setWatched(ValueId value, bool watched) {
    std::erase(watches_, value);
    if (watched) {
        watches_.push_back(value);
    }
    Q_EMIT watchesChanged();
}

void DebugSession::selectFrame(std::size_t index) {
    if (std::exchange(frame_, index) != index) {
        Q_EMIT changed();
    }
}

ValueRef DebugSession::refer(ValueId value, bool asReturned) const {
    const std::vector<StackFrame>& stack = state().stack;
    const bool inOuterFrame = frame_ > 0 && frame_ < stack.size() && stack[frame_].graph == model()[value].graph;
    return {value, inOuterFrame ? stack[frame_].ordinal : -1, asReturned};
}

bool DebugSession::hasValue(ValueId value) const {
    if (!isAtRest() || !model().contains(value)) {
        return false;
    }
    const Value& defined = model()[value];
    const auto hasRun = [&](NodeId node) {
        return node.index < state().marks.size() && state().marks[node.index] != RunState::Mark::NotRun;
    };
    if (defined.role != Value::Role::Input) {
        return defined.role == Value::Role::Constant || hasRun(defined.producer);
    }
    return defined.graph == model().entry || std::ranges::count(state().stack, defined.graph, &StackFrame::graph) > 0 ||
           std::ranges::any_of(model()[defined.graph].nodes, hasRun);
}

bool DebugSession::isGenerated(ValueId value) const {
    return std::ranges::count(state().generatedInputs, value) > 0;
}

std::shared_ptr<TensorSource> DebugSession::sourceOf(ValueRef value) {
    return std::make_shared<WorkerSource>(client_, value);
}

void DebugSession::setReplaced(std::set<ValueId> values) {
    if (values.empty() && replaced_.empty()) {
        return;
    }
    replaced_ = std::move(values);
    std::vector<ValueId> existing;
    std::ranges::copy_if(replaced_, std::back_inserter(existing),
                         [&](ValueId value) { return model().contains(value); });
    derived_ = dependentValues(model(), existing);
    Q_EMIT replacementsChanged();
}

void DebugSession::supplyResults(std::vector<Datum> results) {
    std::set<ValueId> replaced = replaced_;
    if (model().contains(state().node)) {
        replaced.insert(model()[state().node].outputs.begin(), model()[state().node].outputs.end());
        replaced.erase(ValueId());
    }
    setReplaced(std::move(replaced));
    command([results = std::move(results)](RunClient& client) { client.supplyResults(results); });
}

void DebugSession::replaceValue(ValueRef value, Datum replacement) {
    std::set<ValueId> replaced = replaced_;
    replaced.insert(value.value);
    setReplaced(std::move(replaced));
    command([=](RunClient& client) { client.replaceValue(value, replacement); }, false);
}

void DebugSession::clearReplacements() {
    setReplaced({});
    command(&RunClient::clearReplacements, false);
}

void DebugSession::tell(const QString& message, Severity severity) const {
    Q_EMIT document_.notice(message, severity);
}

} // namespace graphloupe
