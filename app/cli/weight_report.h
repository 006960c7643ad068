#pragma once

#include "core/formats/tensor_files/weight_file.h"

namespace graphloupe {

/// What `info` prints for a file of weights alone.
void printWeightFile(const WeightFile& file, bool asJson);

} // namespace graphloupe
