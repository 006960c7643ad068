#pragma once

#include "core/base/progress.h"
#include "core/formats/data_file.h"
#include "core/ir/model.h"

namespace graphloupe::onnx_format {

/// In any of ONNX's four encodings. Gives the data files that the saved model uses.
std::vector<std::filesystem::path> save(const Model& model, const SaveTarget& target, Format format,
                                        Progress& progress);
std::vector<std::string> lossesOnSave(const Model& model, Format format);

} // namespace graphloupe::onnx_format
