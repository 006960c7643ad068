#pragma once

#include "core/ir/model.h"
#include "core/run/run_state.h"

namespace graphloupe {

/// `the generated input 'x' may be the cause`, where the run has failed or made a NaN at a node that
/// generated inputs reach. Empty otherwise.
std::string suspectInputsText(const Model& model, const RunState& state);

} // namespace graphloupe
