#include "core/base/worker_process.h"

#include "core/base/child_process.h"
#include "core/base/installation.h"
#include "core/base/parent_pipes.h"

#include <fmt/format.h>

namespace graphloupe {

WorkerProcess::WorkerProcess(QObject* parent) : QObject(parent) {
    new (page_.data()) WorkerPosition;
    process_.setProgram(QString::fromStdU16String(workerProgram().u16string()));
    process_.setArguments({QString::number(page_.descriptor())});
    // glibc reads these only as a process starts. Huge pages for all of malloc halve a first run. The long cache keeps
    // the small blocks of one run for the next, where merging and splitting them took a quarter of a run of tiny nodes.
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=32768");
    process_.setProcessEnvironment(environment);
    process_.setProcessChannelMode(QProcess::ForwardedErrorChannel);
    shareWithChild(process_, page_);
    connect(&process_, &QProcess::readyReadStandardOutput, this, &WorkerProcess::receive);
    connect(&process_, &QProcess::finished, this, [this](int code, QProcess::ExitStatus status) {
        receive();
        die(status == QProcess::CrashExit ? "the worker process died of " + causeOfDeath(code)
                                          : fmt::format("the worker process ended with status {}", code));
    });
    connect(&process_, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
        if (error == QProcess::FailedToStart) {
            die(fmt::format("cannot start {}: {}", process_.program().toStdString(),
                            process_.errorString().toStdString()));
        }
    });
}

WorkerProcess::~WorkerProcess() {
    process_.disconnect(this);
    process_.kill();
    process_.waitForFinished(-1);
}

void WorkerProcess::start() {
    process_.start();
}

void WorkerProcess::send(Message message, std::string_view arguments) {
    if (process_.state() != QProcess::NotRunning) {
        process_.write(Header{message, arguments.size()}.bytes().data(), sizeof(Header));
        process_.write(arguments.data(), std::ssize(arguments));
    }
}

void WorkerProcess::poll(int milliseconds) {
    if (!process_.waitForReadyRead(milliseconds) && process_.error() != QProcess::Timedout) {
        process_.waitForFinished(milliseconds);
    }
}

void WorkerProcess::abandon() {
    isOver_ = true;
    if (process_.state() == QProcess::NotRunning) {
        deleteLater();
    } else {
        connect(&process_, &QProcess::finished, this, &QObject::deleteLater);
        process_.kill();
    }
}

void WorkerProcess::receive() {
    while (!isOver_) {
        if (!header_) {
            if (process_.bytesAvailable() < qint64{sizeof(Header)}) {
                return;
            }
            process_.read(reinterpret_cast<char*>(&header_.emplace()), sizeof(Header));
            body_.reserve(std::min<std::uint64_t>(header_->size, 1 << 30));
        }
        // Piece by piece, so that a large value is not held twice.
        const std::size_t had = body_.size();
        const std::size_t count = std::min<std::size_t>(header_->size - had, process_.bytesAvailable());
        body_.resize(had + count);
        process_.read(body_.data() + had, static_cast<qint64>(count));
        if (body_.size() < header_->size) {
            return;
        }
        const Message message = std::exchange(header_, std::nullopt)->message;
        const std::string body = std::exchange(body_, {});
        onMessage(message, body);
    }
}

void WorkerProcess::die(const std::string& cause) {
    if (!std::exchange(isOver_, true)) {
        onDeath(cause);
    }
}

} // namespace graphloupe
