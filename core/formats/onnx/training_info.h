#pragma once

#include "core/formats/onnx/tensor_codec.h"

/// `training_info`, as the model's Annex. Its graphs go on from the main graph, and name that one's values.
namespace graphloupe::onnx_format {

/// Takes it out of the message, once the model has its graphs.
Annex takeTrainingInfo(onnx::ModelProto& proto, const Model& model, TensorDecoder& tensors);
/// `rename` turns the name that a value of the main graph had in the file into its present one.
void putTrainingInfo(const Annex& annex, const TensorPlacer& placer, const std::function<void(std::string&)>& rename,
                     onnx::ModelProto& proto);

/// The operators of the default domain that it uses.
std::vector<std::string> trainingOperators(const Annex& annex);

} // namespace graphloupe::onnx_format
