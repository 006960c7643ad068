#include "widgets/tensor_view/tensor_source.h"

#include "widgets/common/job.h"

namespace graphloupe {
namespace {

class LocalSource : public TensorSource {
public:
    explicit LocalSource(Datum value) : value_(std::move(value)) {}

    Ticket ask(TensorQuery query, Done done, Failed failed) override {
        auto job = std::make_shared<Job>();
        job->start([value = value_, query](Progress& progress) { return answerQuery(value, query, progress); },
                   std::move(done), std::move(failed));
        return job;
    }

private:
    Datum value_;
};

} // namespace

std::shared_ptr<TensorSource> localSource(Datum value) {
    return std::make_shared<LocalSource>(std::move(value));
}

void QueryChannel::ask(const std::shared_ptr<TensorSource>& source, TensorQuery query, TensorSource::Done done) {
    next_ = [this, source, query = std::move(query), done = std::move(done)] {
        ticket_ = source->ask(
            query,
            [this, done](const TensorAnswer& answer) {
                askNext();
                done(answer);
            },
            [this](const QString& message) {
                askNext();
                if (!message.isEmpty()) {
                    failed_(message);
                }
            });
    };
    if (!isBusy()) {
        askNext();
    }
}

void QueryChannel::cancel() {
    ticket_.reset();
    next_ = nullptr;
}

void QueryChannel::askNext() {
    ticket_.reset();
    if (const auto next = std::exchange(next_, nullptr)) {
        next();
    }
}

} // namespace graphloupe
