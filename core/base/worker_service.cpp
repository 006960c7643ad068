#include "core/base/worker_service.h"

#include "core/base/error.h"
#include "core/base/worker_process.h"

#include <optional>

namespace graphloupe {

std::string askWorker(std::string_view service, std::string_view request, Progress& progress) {
    constexpr int cancelCheckMilliseconds = 50;
    std::optional<std::string> answer;
    std::optional<std::string> failure;
    WorkerProcess worker;
    worker.onMessage = [&](Message message, std::string_view body) {
        (message == Message::Answer ? answer : failure) = body;
    };
    worker.onDeath = [&](const std::string& cause) { failure = failure.value_or(cause); };
    worker.start();
    worker.send(Message::Service, fmt::format("{}\n{}", service, request));
    while (!answer && !failure) {
        progress.throwIfCancelled();
        if (const float fraction = worker.workerPosition().fraction; fraction >= 0) {
            progress.report(fraction, 1);
        }
        worker.poll(cancelCheckMilliseconds);
    }
    if (!answer) {
        throw Error(*failure);
    }
    return std::move(*answer);
}

std::pair<std::string_view, std::string_view> splitServiceMessage(std::string_view body) {
    const std::size_t lineEnd = body.find('\n');
    return {body.substr(0, lineEnd), body.substr(lineEnd + 1)};
}

} // namespace graphloupe
