#pragma once

#include "core/formats/flat_map.h"
#include "core/formats/onnx/tensor_codec.h"

namespace graphloupe::onnx_format {

/// Where in a text each graph, node and value was read, by the address of its message.
using SpanTable = FlatMap<const void*, SourceSpan>;

/// Fills a model that has no graphs yet, and uses up the message. `mainNodes` are from `splitOffNodes`.
void decodeModel(onnx::ModelProto& proto, Model& model, TensorDecoder& tensors, const SpanTable& spans,
                 Progress& progress, std::span<const std::string_view> mainNodes = {});

} // namespace graphloupe::onnx_format
