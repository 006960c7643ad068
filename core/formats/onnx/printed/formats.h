#pragma once

#include "core/formats/file_format.h"

namespace graphloupe::onnx_format {

/// What `print(model)` of onnx_ir and `onnx.helper.printable_graph` give. Both are only read.
std::vector<FileFormat> printedFormats();
TextFormat printedTextFormat();

} // namespace graphloupe::onnx_format
