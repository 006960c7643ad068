#pragma once

#include "core/formats/protobuf_blobs.h"
#include "core/ir/format.h"

namespace onnx {
class ModelProto;
}

namespace graphloupe::onnx_format {

/// In one of the three text encodings. What the encoding has no place for is left out.
void printModel(const onnx::ModelProto& proto, Format format, const ByteSink& sink);

/// As libonnx's parser reads it, but unlike libonnx's printer with every float exact.
void printSyntax(const onnx::ModelProto& proto, const ByteSink& sink);

} // namespace graphloupe::onnx_format
