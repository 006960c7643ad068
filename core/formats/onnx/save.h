#pragma once

#include "core/ir/model.h"
#include "core/ir/progress.h"

namespace graphloupe::onnx_format {

/// In any of ONNX's four encodings.
void save(const Model& model, const std::filesystem::path& path, Format format, Progress& progress);
std::vector<std::string> lossesOnSave(const Model& model, Format format);

} // namespace graphloupe::onnx_format
