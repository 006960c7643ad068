#pragma once

#include "core/base/progress.h"

#include <QString>

#include <functional>
#include <memory>
#include <utility>

namespace graphloupe {

/// One slot for background work. Starting new work, cancelling, or destroying the job cancels what it was doing and
/// drops that result, so the callbacks may use the job's owner. The work itself must own all that it reads.
class Job {
public:
    using Failed = std::function<void(const QString& message)>;

    Job() = default;
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job() { cancel(); }

    /// Runs `work(Progress&)` on another thread, then `done(result)` or `failed(message)` on the GUI thread.
    template <typename Work, typename Done>
    void start(Work work, Done done, Failed failed) {
        launch(
            [work = std::move(work), done = std::move(done)](Progress& progress) mutable -> Delivery {
                auto result = std::make_shared<decltype(work(progress))>(work(progress));
                return [done = std::move(done), result]() mutable { done(std::move(*result)); };
            },
            std::move(failed));
    }

    void cancel();
    bool isRunning() const;
    /// From 0 to 1, or negative where unknown.
    double fraction() const;

    /// Blocks until the work of all jobs has returned. For the end of the program.
    static void waitForAll();

private:
    using Delivery = std::function<void()>;
    void launch(std::function<Delivery(Progress&)> work, Failed failed);

    std::shared_ptr<Progress> progress_;
};

} // namespace graphloupe
