#pragma once

#include "core/analysis/shapes.h"
#include "core/run/inputs.h"

namespace graphloupe::passes::precision {

/// What a model computes on its samples, node by node, so that every result is rounded to its dtype.
class SampleRuns {
public:
    /// Throws an Error where the model does not run. `shapes` gets the dtypes that only a run tells.
    SampleRuns(const Model& model, std::vector<RunSetup> samples, InferredShapes& shapes, Progress& progress);

    /// Of the value's finite elements. 0 where it was never computed.
    double largestMagnitude(ValueId value) const { return magnitudes_[value.index]; }
    /// The largest by which an output of another version is off, as a share of that output's largest magnitude.
    /// Infinite where it fails, or where a shape, an integer or a NaN differs.
    double errorOf(const Model& version) const;

private:
    void watch(const RunSetup& sample, InferredShapes& shapes);

    Snapshot model_;
    std::vector<RunSetup> samples_;
    Progress& progress_;
    std::vector<double> magnitudes_;
    /// For each sample.
    std::vector<std::vector<Datum>> outputs_;
};

} // namespace graphloupe::passes::precision
