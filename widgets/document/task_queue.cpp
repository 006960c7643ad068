#include "widgets/document/task_queue.h"

#include "widgets/document/document.h"

namespace graphloupe {

void TaskQueue::run(QString name, std::function<Outcome(const Snapshot&, Progress&)> work) {
    enqueue(std::move(name), [this, work = std::move(work)] {
        job_.start([work, model = document_.snapshot()](Progress& progress) { return work(model, progress); },
                   [this](const Outcome& outcome) {
                       finishCurrent();
                       Q_EMIT document_.taskFinished(outcome.message, outcome.severity);
                   },
                   failure());
    });
}

TaskQueue::Activity TaskQueue::activity() const {
    return tasks_.empty() ? Activity{} : Activity{tasks_.front().name, job_.fraction()};
}

bool TaskQueue::isChanging() const {
    return std::ranges::any_of(tasks_, &Task::changesModel);
}

void TaskQueue::cancelAll() {
    job_.cancel();
    tasks_.clear();
    Q_EMIT document_.stateChanged();
}

void TaskQueue::enqueue(QString name, std::function<void()> start, bool changesModel) {
    tasks_.push_back({std::move(name), std::move(start), changesModel});
    if (tasks_.size() == 1) {
        tasks_.front().start();
    }
    Q_EMIT document_.stateChanged();
}

void TaskQueue::finishCurrent() {
    tasks_.pop_front();
    if (!tasks_.empty()) {
        tasks_.front().start();
    }
    Q_EMIT document_.stateChanged();
}

Job::Failed TaskQueue::failure(const QString& prefix) {
    return [this, prefix](const QString& message) {
        finishCurrent();
        Q_EMIT document_.notice(prefix + message, Severity::Error);
    };
}

void TaskQueue::dropWaitingChanges() {
    const auto dropped = std::ranges::remove_if(tasks_.begin() + 1, tasks_.end(), &Task::changesModel);
    if (!dropped.empty()) {
        tasks_.erase(dropped.begin(), dropped.end());
        Q_EMIT document_.notice(
            Document::tr("The model was replaced in the meantime, so your last change was not made."),
            Severity::Warning);
    }
}

} // namespace graphloupe
