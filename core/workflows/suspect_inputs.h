#pragma once

#include "core/run/inputs.h"
#include "core/run/run_state.h"

namespace graphloupe {

/// `the generated input 'x' may be the cause`, where the run has failed or made a NaN at a node that
/// generated inputs reach. Empty otherwise.
std::string suspectInputsText(const Model& model, const RunState& state);
/// The failure of a run with this setup, followed by the same doubt where it applies.
std::string withSuspectInputs(const std::string& failure, const Model& model, const RunSetup& setup);

} // namespace graphloupe
