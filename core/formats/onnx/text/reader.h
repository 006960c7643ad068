#pragma once

#include "core/formats/paste/text_format.h"

namespace graphloupe::onnx_format {

/// Protobuf text, JSON and ONNX's textual syntax.
TextFormat textFormat();

} // namespace graphloupe::onnx_format
