#include "core/run/conversation.h"

#include "core/base/error.h"
#include "core/ir/traversal.h"
#include "core/run/same_stored.h"

#include <QDeadlineTimer>

namespace graphloupe {
namespace {

constexpr int pollMilliseconds = 20;
constexpr int patienceMilliseconds = 100;

/// Reads no file, which may be huge or written over since.
bool isSameSetup(RunSetup a, RunSetup b) {
    return areSameStored(std::exchange(a.inputs, {}), std::exchange(b.inputs, {})) &&
           areSameStored(std::exchange(a.weights, {}), std::exchange(b.weights, {})) &&
           RunSetup::fields(a) == RunSetup::fields(b);
}

} // namespace

Conversation::Conversation(std::function<void()> onStateChanged) : onStateChanged_(std::move(onStateChanged)) {
    pauseTimer_.setInterval(pollMilliseconds);
    connect(&pauseTimer_, &QTimer::timeout, this, &Conversation::watchPause);
}

std::pair<NodeId, std::uint64_t> Conversation::progress() const {
    const NodeId node{worker_ ? worker_->workerPosition().node.load() : NodeId::none};
    return node ? std::pair(node, worker_->workerPosition().position.load())
                : std::pair(resting_.node, resting_.position);
}

void Conversation::setModel(Snapshot model) {
    if (model != model_) {
        model_ = std::move(model);
        isModelSent_ = false;
        applyChange();
    }
}

void Conversation::setSetup(RunSetup setup) {
    if (isSameSetup(setup, setup_)) {
        return;
    }
    // A process has one pool of threads for good.
    if (setup.threads != setup_.threads) {
        stop();
        dropWorker();
    }
    setup_ = std::move(setup);
    isSetupSent_ = false;
    applyChange();
}

void Conversation::applyChange() {
    if (state_.status == RunStatus::Idle) {
        return;
    }
    if (current_ && current_->movesTheRun()) {
        pause();
    }
    if (recovery_ && !worker_) {
        recovery_->failure.clear();
    }
    command(Message::State);
}

void Conversation::announce(Message message, std::string arguments) {
    if (worker_) {
        worker_->send(message, arguments);
    }
    announcements_[message] = std::move(arguments);
}

void Conversation::command(Message message, std::string arguments) {
    if (!model_) {
        return;
    }
    std::erase_if(queue_, [](const Request& request) { return !request.isCommand(); });
    if (current_) {
        current_->receiver = nullptr;
    }
    // Scrubbing asks for many positions, of which only the last matters.
    if (!queue_.empty() && queue_.back().message == message &&
        (message == Message::Seek || message == Message::State)) {
        queue_.pop_back();
    }
    queue_.push_back({message, std::move(arguments)});
    if (queue_.back().movesTheRun()) {
        pauseTimer_.stop();
    }
    publish();
    pump();
}

void Conversation::ask(Message message, std::string arguments, QObject* context, Receiver receiver) {
    if (state_.status == RunStatus::Idle) {
        QTimer::singleShot(0, context, [receiver = std::move(receiver)] { receiver(nullptr, "nothing has run yet"); });
        return;
    }
    queue_.push_back({message, std::move(arguments), context, std::move(receiver)});
    pump();
}

void Conversation::pause() {
    if (state_.status != RunStatus::Running) {
        return;
    }
    std::erase_if(queue_, [](const Request& request) { return request.movesTheRun(); });
    if (current_ && current_->isCommand() && current_->message != Message::Recover) {
        worker_->send(Message::Interrupt);
        sincePause_.start();
        pauseTimer_.start();
        isPauseShown_ = false;
    }
    publish();
}

void Conversation::watchPause() {
    if (!pauseTimer_.isActive() || sincePause_.elapsed() < patienceMilliseconds ||
        worker_->workerPosition().node == NodeId::none) {
        return;
    }
    // The kernel gets as long as a replay would take: either way, at most twice the time of the better choice is lost.
    const bool kills = sincePause_.elapsed() > worker_->workerPosition().seconds * 1000;
    if (kills || !std::exchange(isPauseShown_, true)) {
        restAtBeacon(RunStatus::Paused, {});
        if (kills) {
            recovery_ = {resting_.position, {}, true};
            dropWorker();
        }
        publish();
        pump();
    }
}

void Conversation::stop() {
    if (current_) {
        dropWorker();
    } else if (worker_) {
        worker_->send(Message::Stop);
    }
    queue_.clear();
    replacements_.clear();
    recovery_.reset();
    resting_ = {};
    if (state_.status != RunStatus::Idle) {
        publish();
    }
}

bool Conversation::wait(int milliseconds) {
    const QDeadlineTimer deadline(milliseconds);
    while (current_ && !deadline.hasExpired()) {
        worker_->poll(pollMilliseconds);
        watchPause();
    }
    return !current_;
}

void Conversation::publish() {
    const bool isRunning =
        (current_ && current_->isCommand() && current_->message != Message::Recover && !isPauseShown_) ||
        std::ranges::any_of(queue_, &Request::isCommand);
    if (isRunning && state_.status == RunStatus::Running) {
        return;
    }
    state_ = resting_;
    if (isRunning) {
        state_.status = RunStatus::Running;
    }
    onStateChanged_();
}

void Conversation::pump() {
    while (!current_) {
        if (!worker_ && recovery_ && (recovery_->isAwaited || !queue_.empty())) {
            current_ = {Message::Recover, encode(replacements_, recovery_->position, recovery_->failure)};
        } else if (queue_.empty()) {
            return;
        } else {
            Request request = std::move(queue_.front());
            queue_.pop_front();
            if (!request.isCommand() && (!worker_ || !request.context)) {
                answer(request, nullptr, resting_.message);
                continue;
            }
            current_ = std::move(request);
        }
        if (!worker_) {
            startWorker();
        }
        if (!worker_) {
            return;
        }
        if (!std::exchange(isSetupSent_, true)) {
            worker_->send(Message::Setup, encode(setup_));
        }
        if (!std::exchange(isModelSent_, true)) {
            worker_->send(Message::Model, encode(*model_));
        }
        // Not only once it is answered, since the worker may die in the rerun.
        if (current_->message == Message::ClearReplacements) {
            replacements_.clear();
        }
        worker_->send(current_->message, std::exchange(current_->arguments, {}));
    }
}

void Conversation::startWorker() {
    worker_ = new WorkerProcess(this);
    worker_->onMessage = [this](Message message, std::string_view body) { receive(message, body); };
    worker_->onDeath = [this](const std::string& cause) { mourn(cause); };
    isModelSent_ = isSetupSent_ = false;
    worker_->start();
    for (const auto& [message, arguments] : announcements_) {
        if (worker_) {
            worker_->send(message, arguments);
        }
    }
}

void Conversation::dropWorker() {
    if (worker_) {
        std::exchange(worker_, nullptr)->abandon();
    }
    current_.reset();
    pauseTimer_.stop();
    isPauseShown_ = false;
}

void Conversation::receive(Message message, std::string_view body) {
    WireReader reader(body);
    if (message == Message::Replacement) {
        supersede(replacements_, reader.next<Replacement>());
        return;
    }
    const Request request = *std::exchange(current_, std::nullopt);
    if (!request.isCommand()) {
        message == Message::Answer ? answer(request, &reader, {}) : answer(request, nullptr, std::string(body));
    } else if (request.message != Message::Recover || recovery_->isAwaited) {
        pauseTimer_.stop();
        isPauseShown_ = false;
        if (message == Message::Answer) {
            resting_ = reader.next<RunState>();
        } else {
            resting_.message = body;
            resting_.status = resting_.status == RunStatus::Idle ? RunStatus::Failed : resting_.status;
        }
        // What killed the last worker stays fatal only for as long as the run is there.
        if (recovery_ && (resting_.status != RunStatus::Failed || resting_.position != recovery_->position)) {
            recovery_.reset();
        }
        publish();
    }
    pump();
}

void Conversation::answer(const Request& request, WireReader* reader, const std::string& error) {
    if (request.context && request.receiver) {
        request.receiver(reader, error);
    }
}

void Conversation::mourn(const std::string& cause) {
    const std::optional<Request> request = current_;
    if (!request || !request->isCommand()) {
        // No node is to blame: the next worker goes back to the same place, unnoticed.
        if (resting_.status != RunStatus::Idle) {
            recovery_ = {resting_.position, recovery_ ? recovery_->failure : ""};
        }
        dropWorker();
        if (request) {
            answer(*request, nullptr, cause);
        }
        return pump();
    }
    const WorkerPosition& workerPosition = worker_->workerPosition();
    // Each replay must end earlier than the last, or they would never end.
    if (workerPosition.node != NodeId::none &&
        (request->message != Message::Recover || workerPosition.position < recovery_->position)) {
        restAtBeacon(RunStatus::Failed, cause);
        recovery_ = {resting_.position, cause, true};
    } else {
        resting_ = {.status = RunStatus::Failed, .message = cause};
        recovery_.reset();
    }
    dropWorker();
    std::erase_if(queue_, [](const Request& queued) { return queued.movesTheRun(); });
    publish();
    pump();
}

/// As much of the state as can be told without the worker.
void Conversation::restAtBeacon(RunStatus status, const std::string& message) {
    const NodeId node{worker_->workerPosition().node};
    const std::uint64_t position = worker_->workerPosition().position;
    resting_ = {.status = status,
                .reason = RunState::Reason::Interrupted,
                .message = message,
                .position = position,
                .last = position};
    resting_.marks.resize(model_->nodeLimit());
    if (!model_->contains(node)) {
        return;
    }
    resting_.node = node;
    resting_.stack = {{(*model_)[node].graph, node}};
    if (const NodeId outermost = ancestorIn(*model_, node, model_->entry)) {
        const std::vector<NodeId> order = executionOrder(*model_, model_->entry).sorted;
        std::for_each(order.begin(), std::ranges::find(order, outermost),
                      [&](NodeId earlier) { resting_.marks[earlier.index] = RunState::Mark::Ran; });
    }
}

} // namespace graphloupe
