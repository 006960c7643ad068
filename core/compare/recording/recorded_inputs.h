#pragma once

#include "core/compare/recording/name_hints.h"
#include "core/compare/recording/readings.h"

namespace graphloupe {

/// A tensor of a recording that is one of the model's inputs.
struct RecordedInput {
    std::size_t tensor = 0;
    ValueId input;
    /// At least one. Only a run can tell which is right.
    std::vector<Reading> readings;
};

/// Of the inputs that `setup` does not give. A tensor that is named as an input, and does not fit it, is an Error.
std::vector<RecordedInput> recordedInputs(const Model& model, const RunSetup& setup,
                                          const std::vector<RecordedTensor>& tensors,
                                          const std::vector<NameHint>& hints);

/// In the dtype that the input declares.
Datum inputValue(const Value& input, const RecordedTensor& recorded, const Reading& reading);

} // namespace graphloupe
