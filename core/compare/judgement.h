#pragma once

#include "core/compare/isolation.h"

namespace graphloupe {

/// Says which share of a comparison's work is done.
using ReportShare = std::function<void(double)>;

struct Judging {
    const ComparedRun& a;
    /// The coarser of the two, where they are not alike.
    const ComparedRun& b;
    const Isolation& isolation;
    /// What even float32 is allowed.
    Tolerance floor;
    /// One model on two back ends.
    bool isSameModel = false;
    ReportShare report;
};

/// Lets those pairs be within their tolerance whose error is rounding, the node's own or carried in by its inputs, and
/// names the fault of the rest.
void judgeByPrecision(const Judging& judging, std::vector<ValuePair>& occurrences);

/// Pairs that passed diverge after all where they are off because of an earlier fault, or where rounding alone has
/// ruined an output.
void followFaults(const RunPair& runs, std::vector<ValuePair>& occurrences);

} // namespace graphloupe
