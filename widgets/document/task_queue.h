#pragma once

#include "core/ir/model.h"
#include "widgets/common/job.h"

#include <QString>

#include <deque>

namespace graphloupe {

class Document;

/// A document's edits, saves and reloads. They take turns, so that each sees what the one before it left.
class TaskQueue {
public:
    /// `name` is empty when nothing is under way.
    struct Activity {
        QString name;
        /// Negative where unknown.
        double fraction = -1;
    };

    struct Outcome {
        QString message;
        Severity severity = Severity::Note;
    };

    explicit TaskQueue(Document& document) : document_(document) {}

    /// Queues background work that only reads the model, such as an export.
    void run(QString name, std::function<Outcome(const Snapshot&, Progress&)> work);
    Activity activity() const;
    /// Whether an edit or a reload is under way, or waiting.
    bool isChanging() const;
    void cancelAll();

    /// `start` is called when its turn comes. It does its work on `job`, and must lead to `finishCurrent`.
    void enqueue(QString name, std::function<void()> start, bool changesModel = false);
    Job& job() { return job_; }
    void finishCurrent();
    /// Finishes the task, and tells the user why it failed.
    Job::Failed failure(const QString& prefix = {});
    /// For a task that replaces the model: what waits behind it was meant for the old one's ids.
    void dropWaitingChanges();

private:
    struct Task {
        QString name;
        std::function<void()> start;
        bool changesModel = false;
    };

    Document& document_;
    std::deque<Task> tasks_;
    Job job_;
};

} // namespace graphloupe
