#pragma once

#include "core/base/memory.h"
#include "core/base/worker_position.h"
#include "core/base/worker_protocol.h"

#include <QProcess>

#include <functional>

namespace graphloupe {

/// One worker, from its start to its death. Destroying this kills it.
class WorkerProcess : public QObject {
public:
    explicit WorkerProcess(QObject* parent = nullptr);
    ~WorkerProcess() override;

    std::function<void(Message, std::string_view)> onMessage;
    /// With a sentence on why. Also where it could not be started.
    std::function<void(const std::string&)> onDeath;

    void start();
    void send(Message message, std::string_view arguments = {});
    /// Does an event loop's work, until something arrives or the time is up.
    void poll(int milliseconds);
    /// Kills it without waiting. No callback follows, and this object deletes itself.
    void abandon();
    WorkerPosition& workerPosition() const { return *static_cast<WorkerPosition*>(page_.data()); }

private:
    void receive();
    void die(const std::string& cause);

    SharedPage page_;
    QProcess process_;
    bool isOver_ = false;
    std::optional<Header> header_;
    std::string body_;
};

} // namespace graphloupe
