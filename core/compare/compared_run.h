#pragma once

#include "core/compare/numeric_request.h"

namespace graphloupe {

/// One side of a comparison in the worker: its run, and further runs of the same model with stand-ins.
class ComparedRun {
public:
    /// Runs it. It refers to `side`.
    ComparedRun(const NumericRequest::Side& side, ProviderFactory providers);
    ComparedRun(const ComparedRun&) = delete;
    ComparedRun& operator=(const ComparedRun&) = delete;

    const Model& model() const { return *model_; }
    const BackEnd& backEnd() const { return backEnd_; }
    const RunOutcome& outcome() const { return run_.outcome; }
    const RunNumbers& numbers() const { return numbers_; }
    std::vector<Datum> inputs() const;

    bool hasCodes() const { return hasCodes_; }
    /// The coarsest among its values, or Unknown where none is narrower than float32.
    DType narrowFloat() const { return narrowFloat_; }
    bool isCoarse() const { return hasCodes_ || narrowFloat_ != DType::Unknown; }
    bool isCoarserThan(const ComparedRun& other) const;

private:
    friend class Experiment;

    const NumericRequest::Side& side_;
    ProviderFactory providers_;
    Snapshot model_;
    const BackEnd& backEnd_;
    std::vector<NumberForm> forms_;
    BackEndRun run_;
    RunNumbers numbers_;
    bool hasCodes_;
    DType narrowFloat_;
};

/// Runs a side's model node by node, any number of times, with the kernels that it prepared the first time.
class Experiment {
public:
    explicit Experiment(const ComparedRun& side) : side_(side) {}

    /// The result, and `standIns`, are in use until the next run.
    const RunNumbers& run(StandIns standIns);

private:
    const ComparedRun& side_;
    std::optional<BackEndRun> run_;
    std::optional<RunNumbers> numbers_;
};

} // namespace graphloupe
