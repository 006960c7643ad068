#pragma once

#include "core/run/client.h"
#include "widgets/compare/comparison.h"

#include <QTabWidget>

namespace graphloupe {

class TensorView;

/// The two tensors of a pair, and their difference. A comparison keeps no tensors, so they come from runs of their own,
/// which start when the first pair is asked for.
class PairTensors : public QTabWidget {
    Q_OBJECT

public:
    enum Page : std::uint8_t { Difference, OfA, OfB };

    explicit PairTensors(const Comparison& comparison);
    ~PairTensors() override;

    void showPair(const ValuePair& pair);
    /// Of the pair that is shown, once it has been computed.
    const std::optional<Tensor>& difference() const { return difference_; }

Q_SIGNALS:
    /// A finished export, or a failed one.
    void notice(const QString& message, bool isError);

private:
    void forgetRuns();
    void fetch(bool ofB, ValueRef value);
    void take(bool ofB, ValueId value, ValueId part, const Reply<Datum>& reply);
    void showDifference();

    const Comparison& comparison_;
    TensorView* views_[3];
    std::unique_ptr<RunClient> clients_[2];
    /// Replacing it withdraws the requests for the previous pair.
    std::unique_ptr<QObject> requests_;
    ValuePair pair_;
    std::vector<NumberForm> forms_[2];
    /// The value, and its scale and zero point; nothing for those that are still to come.
    std::map<ValueId, std::optional<Datum>> parts_[2];
    std::optional<StoredNumbers> fetched_[2];
    std::optional<Tensor> difference_;
    /// In place of a client, for a back end that gives only outputs.
    std::array<Job, 2> wholeRuns_;
    Job subtraction_;
};

} // namespace graphloupe
