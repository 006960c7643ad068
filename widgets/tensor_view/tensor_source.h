#pragma once

#include "core/analysis/tensor_query.h"

#include <QString>

#include <functional>
#include <memory>

namespace graphloupe {

/// A value that may be too large to hold, or lie in another process.
class TensorSource {
public:
    using Done = std::function<void(const TensorAnswer&)>;
    using Failed = std::function<void(const QString& message)>;
    /// Dropping it withdraws the query.
    using Ticket = std::shared_ptr<void>;

    virtual ~TensorSource() = default;
    /// The callbacks come later, on the GUI thread.
    [[nodiscard]] virtual Ticket ask(TensorQuery query, Done done, Failed failed) = 0;
};

/// For a value of this process, such as a weight. Answers come from a background thread.
std::shared_ptr<TensorSource> localSource(Datum value);

/// Keeps one query under way at a time. Of those that come meanwhile only the last is asked, so scrolling builds no
/// queue.
class QueryChannel {
public:
    explicit QueryChannel(TensorSource::Failed failed) : failed_(std::move(failed)) {}

    void ask(const std::shared_ptr<TensorSource>& source, TensorQuery query, TensorSource::Done done);
    void cancel();
    bool isBusy() const { return ticket_ != nullptr; }

private:
    void askNext();

    TensorSource::Failed failed_;
    TensorSource::Ticket ticket_;
    std::function<void()> next_;
};

} // namespace graphloupe
