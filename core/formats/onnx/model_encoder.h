#pragma once

#include "core/formats/onnx/tensor_codec.h"

namespace graphloupe::onnx_format {

/// The message to save. Nodes are in a valid order, except that a model which nobody has changed keeps its file's.
/// The tensor messages that `placer` is given stay where they are in `proto`.
void encodeModel(const Model& model, onnx::ModelProto& proto, const TensorPlacer& placer, Progress& progress);

/// Whether the file's nodes were in no valid order, and nothing has been edited since.
bool isUnsortedOriginal(const Model& model);
/// Differs after any edit that a save would show. No weight is read from its file.
std::uint64_t contentDigest(const Model& model);

} // namespace graphloupe::onnx_format
