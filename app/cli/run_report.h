#pragma once

#include "core/ir/model.h"
#include "core/run/profile.h"

/// What `graphloupe run` prints.
namespace graphloupe {

struct ReportedValue {
    ValueId value;
    /// Among those that were asked for, of which some may not exist.
    std::size_t index = 0;
    ValueSummary summary;
};

struct RunReport {
    RunState state;
    std::uint64_t seed = 0;
    /// Those that were generated.
    std::vector<ReportedValue> inputs;
    std::vector<ReportedValue> outputs;
    /// The value that the run stopped for, and with `--all` every result.
    std::vector<ReportedValue> values;
    /// Of the node at which it stopped.
    std::vector<ReportedValue> operands;
    std::optional<RunProfile> profile;
};

/// `finished`, `stopped` or `failed`.
std::string_view statusWord(const RunState& state);
void printRunText(const Model& model, const RunReport& report);
void printRunJson(const Model& model, const RunReport& report);

} // namespace graphloupe
