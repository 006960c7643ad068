#pragma once

#include "core/compare/numeric.h"
#include "core/compare/recording/name_hints.h"
#include "core/compare/recording/readings.h"

namespace graphloupe {

/// Which value of a run a recorded tensor is.
struct Placement {
    std::size_t tensor = 0;
    ValueId value;
    Evidence evidence = Evidence::Name;
    /// Nothing where it has the value's name and another shape, which is a finding.
    std::optional<Reading> reading;
    /// As between Glimpses.
    double distance = 1;
    /// Whether the value depends on the elements of the inputs.
    bool carriesData = false;

    static auto fields(auto& self) {
        return std::tie(self.tensor, self.value, self.evidence, self.reading, self.distance, self.carriesData);
    }
};

struct Placements {
    /// In the order of the run, after the inputs.
    std::vector<Placement> placed;
    /// The tensors that are named as a value of the run and cannot be read as it, each with that value's type.
    std::vector<std::pair<std::size_t, Type>> misfits;
    RunOutcome outcome;

    static auto fields(auto& self) { return std::tie(self.placed, self.misfits, self.outcome); }
};

/// Runs the model in a worker, and finds the tensors among its values: by name, then by content, then by their order.
/// Blocks, on any thread.
Placements placeTensors(const ComparedModel& model, const std::vector<RecordedTensor>& tensors,
                        const std::vector<NameHint>& hints, Progress& progress);

/// The worker's half of placeTensors.
constexpr std::string_view placementService = "place";
std::string servePlacement(std::string_view request, const ProviderFactory& providers);

} // namespace graphloupe
