#pragma once

#include "core/passes/dimension/planning.h"

namespace graphloupe::passes::dimension {

/// Runs a model at other sizes of an axis, on inputs that are joined from parts of the size that it was made for.
class SizeRuns {
public:
    static constexpr std::int64_t partCount = 3;

    SizeRuns(const Model& source, Opening opening, RunSetup setup, Progress& progress);

    /// With all inputs, at the old size.
    const RunSetup& sample() const { return parts_.front(); }
    /// Why the source does not run, so that nothing can be checked. Empty where it does.
    const std::string& obstacle() const { return obstacle_; }

    /// Throws an Error that names the node which fails.
    std::vector<Datum> run(const Model& opened, std::int64_t size) const;
    /// Whether the outputs for all parts at once are those that the source gives for each alone, as for a batch.
    bool arePartsJoined(const std::vector<Datum>& outputs) const;
    /// The outputs that have an axis of the old size, and the same shape at another.
    std::vector<std::size_t> outputsLeftBehind(const std::vector<Datum>& outputs) const;

private:
    void addPart(const Snapshot& source, RunSetup setup, bool variesMasks);

    Opening opening_;
    Progress& progress_;
    std::vector<RunSetup> parts_;
    /// For each part.
    std::vector<std::vector<Datum>> outputs_;
    std::string obstacle_;
    /// In some input, so that their outputs prove nothing.
    bool hasAlikeParts_ = false;
};

} // namespace graphloupe::passes::dimension
