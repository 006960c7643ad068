#pragma once

#include "core/formats/byte_source.h"
#include "core/formats/paste/text_format.h"

namespace graphloupe::onnx_format {

/// Protobuf text, JSON and ONNX's textual syntax.
TextFormat textFormat();

/// Reads a file that is one faultless model and nothing else without cleaning it as a paste, which might alter a
/// string of the textual syntax: those have raw line breaks and bytes. Nothing for any other file.
std::optional<Model> readVerbatimText(const ByteSource& source, Format format, Progress& progress);

} // namespace graphloupe::onnx_format
