#include "widgets/common/job.h"

#include <QCoreApplication>
#include <QThreadPool>

#include <mutex>

namespace graphloupe {
namespace {

// Not Qt's global pool: that has one thread per core, and a short job must not queue behind two long ones.
QThreadPool& pool() {
    static QThreadPool threads;
    threads.setMaxThreadCount(16);
    // As much as a main thread has. The default may be 512 KiB, and protobuf and Graphviz recurse.
    threads.setStackSize(8 << 20);
    return threads;
}

// Held while a closure passes through Qt to another thread. Qt orders that too, but where ThreadSanitizer cannot see.
std::mutex handOver;

void awaitHandOver() {
    const std::scoped_lock lock(handOver);
}

} // namespace

void Job::launch(std::function<Delivery(Progress&)> work, Failed failed) {
    cancel();
    progress_ = std::make_shared<Progress>();
    const std::scoped_lock starting(handOver);
    // A captured `this` would be read ahead of the first statement.
    pool().start([job = this, progress = progress_, work = std::move(work), failed = std::move(failed)] {
        awaitHandOver();
        Delivery delivery;
        try {
            progress->throwIfCancelled();
            delivery = work(*progress);
        } catch (const std::bad_alloc&) {
            delivery = [failed] { failed(QStringLiteral("there is not enough memory")); };
        } catch (const std::exception& error) {
            delivery = [failed, message = QString::fromUtf8(error.what())] { failed(message); };
        }
        const std::scoped_lock delivering(handOver);
        QMetaObject::invokeMethod(QCoreApplication::instance(), [job, progress, delivery = std::move(delivery)] {
            awaitHandOver();
            // A job that is gone has cancelled its work, so past this check it is still there.
            if (!progress->cancelled()) {
                job->progress_.reset();
                delivery();
            }
        });
    });
}

void Job::cancel() {
    if (progress_) {
        std::exchange(progress_, nullptr)->cancel();
    }
}

bool Job::isRunning() const {
    return progress_ != nullptr;
}

double Job::fraction() const {
    return progress_ ? progress_->fraction() : -1;
}

void Job::waitForAll() {
    pool().waitForDone();
}

} // namespace graphloupe
