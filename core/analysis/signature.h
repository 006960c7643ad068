#pragma once

#include "core/ir/model.h"

namespace graphloupe {

/// The inputs of the entry graph that a run has to be given: those without a default.
inline std::vector<ValueId> requiredInputs(const Model& model) {
    std::vector<ValueId> inputs = model[model.entry].inputs;
    std::erase_if(inputs, [&](ValueId input) { return model[input].constant.has_value(); });
    return inputs;
}

/// Without those that a format fills by itself, such as a method's `self`.
inline std::vector<ValueId> dataInputs(const Model& model) {
    std::vector<ValueId> inputs = requiredInputs(model);
    std::erase_if(inputs, [&](ValueId input) { return model[input].type.kind == Type::Kind::Other; });
    return inputs;
}

} // namespace graphloupe
