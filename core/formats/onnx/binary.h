#pragma once

#include "core/formats/protobuf_blobs.h"
#include "core/formats/read.h"

namespace graphloupe::onnx_format {

/// Whether the first fields are those of a ModelProto.
bool isBinaryOnnx(const ByteSource& source);
Model readBinaryOnnx(const ByteSource& source, const ReadOptions& options, Progress& progress);

/// From a ModelProto to the data of all its tensors.
std::span<const BlobRoute> routesToWeights();

} // namespace graphloupe::onnx_format
