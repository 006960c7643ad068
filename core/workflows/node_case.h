#pragma once

#include "core/ir/model.h"

#include <span>

namespace graphloupe {

/// Writes one node as a model of its own for a bug report, laid out as ONNX's tests are: `folder/model.EXT` in the
/// model's family, and `folder/test_data_set_0/input_N.pb`. `operands` are the values of `dependencies(model, node)`.
/// `results`, one for each output slot, become `output_N.pb`; they are empty for a node that failed.
void saveNodeCase(const Model& model, NodeId node, std::span<const Datum> operands, std::span<const Datum> results,
                  const std::filesystem::path& folder);

} // namespace graphloupe
