#pragma once

#include "core/formats/file_format.h"

namespace graphloupe::onnx_format {

/// The binary encoding, and the three textual ones.
std::vector<FileFormat> formats();

} // namespace graphloupe::onnx_format
