#pragma once

#include "core/analysis/shapes.h"
#include "core/compare/report.h"
#include "core/workflows/samples.h"
#include "widgets/common/job.h"

#include <QObject>

namespace graphloupe {

/// Two models being compared: what the views of a comparison share. All its work happens in the background.
class Comparison : public QObject {
    Q_OBJECT

public:
    struct Models {
        ComparedModel a;
        ComparedModel b;
    };

    /// `load` opens the models, and says what their runs start from.
    explicit Comparison(std::function<Models(Progress&)> load, QObject* parent = nullptr);

    /// Whether the structure has been compared. Nothing below means anything before that.
    bool isReady() const { return structure_ != nullptr; }
    const Models& models() const { return structure_->models; }
    const Model& a() const { return *models().a.model; }
    const Model& b() const { return *models().b.model; }
    const Matching& matching() const { return structure_->matching; }
    const std::vector<Change>& changes() const { return structure_->changes; }
    const std::shared_ptr<const InferredShapes>& shapes(bool ofB) const { return structure_->shapes[ofB]; }
    ComparisonReport report() const { return {a(), b(), changes(), numbers()}; }

    /// Null until they have run.
    const NumericComparison* numbers() const { return run_ ? &run_->numbers : nullptr; }
    /// With the inputs that the last run had.
    const Models& ranModels() const { return run_->models; }
    /// Those of the last run, or before one the present ones.
    const NumericOptions& ranOptions() const { return run_ ? run_->options : options; }
    const std::vector<std::string>& generatedInputs() const { return run_->generatedInputs; }
    /// How they were made, where the usual ones showed nothing.
    const std::string& inputTrial() const { return run_->trial; }
    /// The pair of one of B's values, or else of one of A's. Null where there is none.
    const ValuePair* pairOf(ValueId value, bool ofB) const;

    NumericOptions options;
    Samples samples;
    InputMapping inputMapping;
    void run();
    /// None for `ofA` leaves B's value without a partner. Runs again.
    void correctPair(ValueId ofA, ValueId ofB);

    bool isBusy() const { return job_.isRunning(); }
    double fraction() const { return job_.fraction(); }
    void cancel();

Q_SIGNALS:
    void structureReady();
    void numbersReady();
    void busyChanged();
    void failed(const QString& message);

private:
    struct Structure {
        Models models;
        Matching matching;
        std::vector<Change> changes;
        std::shared_ptr<const InferredShapes> shapes[2];
    };
    struct Run {
        Models models;
        NumericOptions options;
        std::vector<std::string> generatedInputs;
        std::string trial;
        NumericComparison numbers;
    };

    void fail(const QString& message);

    std::shared_ptr<const Structure> structure_;
    std::optional<Run> run_;
    Job job_;
};

} // namespace graphloupe
