#pragma once

#include "core/ir/model.h"

namespace graphloupe {

/// The inputs of the entry graph that a run has to be given: those without a default.
inline std::vector<ValueId> requiredInputs(const Model& model) {
    std::vector<ValueId> inputs = model[model.entry].inputs;
    std::erase_if(inputs, [&](ValueId input) { return model[input].constant.has_value(); });
    return inputs;
}

} // namespace graphloupe
