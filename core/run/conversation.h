#pragma once

#include "core/base/worker_process.h"
#include "core/ir/wire.h"
#include "core/run/inputs.h"
#include "core/run/replacement.h"
#include "core/run/run_state.h"

#include <QElapsedTimer>
#include <QPointer>
#include <QTimer>

#include <deque>

namespace graphloupe {

/// A RunClient's side of the protocol: one request at a time, and all that a new worker needs to take over from a dead
/// one. Runs are deterministic, so that is only the model, the setup, the replacements and a position.
class Conversation : public QObject {
public:
    /// Gets the answer, or null and an error.
    using Receiver = std::function<void(WireReader* answer, const std::string& error)>;

    explicit Conversation(std::function<void()> onStateChanged);

    const RunState& state() const { return state_; }
    const Snapshot& model() const { return model_; }
    std::pair<NodeId, std::uint64_t> progress() const;

    void setModel(Snapshot model);
    void setSetup(RunSetup setup);
    /// Tells this worker and all later ones.
    void announce(Message message, std::string arguments);

    void command(Message message, std::string arguments = {});
    void ask(Message message, std::string arguments, QObject* context, Receiver receiver);
    void pause();
    void stop();
    bool wait(int milliseconds);

private:
    struct Request {
        Message message;
        std::string arguments;
        QPointer<QObject> context;
        Receiver receiver;

        bool isCommand() const { return message >= Message::State && message < Message::Summarize; }
        /// As opposed to bringing the run up to date with a change.
        bool movesTheRun() const { return message >= Message::Resume && message <= Message::FindFirstNan; }
    };
    struct Recovery {
        std::uint64_t position = 0;
        std::string failure;
        /// The state that is shown is only a sketch until then.
        bool isAwaited = false;
    };

    void applyChange();
    void pump();
    void startWorker();
    void dropWorker();
    void receive(Message message, std::string_view body);
    void answer(const Request& request, WireReader* reader, const std::string& error);
    void mourn(const std::string& cause);
    void watchPause();
    void restAtBeacon(RunStatus status, const std::string& message);
    void publish();

    std::function<void()> onStateChanged_;
    RunState state_;
    /// What `state_` is once no command is pending.
    RunState resting_;

    Snapshot model_;
    RunSetup setup_;
    bool isModelSent_ = false;
    bool isSetupSent_ = false;
    std::map<Message, std::string> announcements_;
    std::vector<Replacement> replacements_;
    /// Where the next worker must get to first.
    std::optional<Recovery> recovery_;

    WorkerProcess* worker_ = nullptr;
    std::deque<Request> queue_;
    std::optional<Request> current_;

    QTimer pauseTimer_;
    QElapsedTimer sincePause_;
    /// The pause is shown although the kernel has yet to return.
    bool isPauseShown_ = false;
};

} // namespace graphloupe
